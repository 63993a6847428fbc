import cv2
import numpy as np
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from agrisim.errors import AgrisimError
from agrisim.io.recordings import is_recording, open_recording
from agrisim.io.shots import DamagedRecording

RGB = np.broadcast_to(np.uint8([200, 120, 40]), (8, 12, 3))
GREY = np.arange(96, dtype=np.uint8).reshape(8, 12)
DEEP = GREY * np.uint16(601)


def raw(pixels, encoding, padding=0):
    rows = np.pad(
        np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1), ((0, 0), (0, padding))
    )
    layout = {"height": len(pixels), "width": pixels.shape[1], "step": rows.shape[1]}
    return layout | {
        "encoding": encoding,
        "is_bigendian": pixels.dtype.byteorder == ">",
        "data": rows.ravel(),
    }


def compressed(pixels, suffix, described):
    return {"format": described, "data": cv2.imencode(suffix, np.ascontiguousarray(pixels))[1].ravel()}


def mosaic(pattern):
    return np.tile(RGB[0, 0, ["rgb".index(colour) for colour in pattern]].reshape(2, 2), (4, 6))


def record(folder, kind, messages, compression=None):
    """Write (topic, seconds, fields) with the library's own writers."""
    ros1 = kind == "bag"
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
    path = folder / ("run 1.bag" if ros1 else "run 1")
    if ros1:
        writer = rosbag1.Writer(path)
        writer.chunk_threshold = 20_000
        if compression:
            writer.set_compression(writer.CompressionFormat.LZ4)
    else:
        writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[kind.upper()])
        if compression:
            writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    with writer:
        writer.add_connection("/status", "std_msgs/msg/String", typestore=store)
        connections = {}
        for order, (topic, seconds, fields) in enumerate(messages):
            name = "sensor_msgs/msg/" + ("Image" if "encoding" in fields else "CompressedImage")
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, name, typestore=store)
            stamp = store.types["builtin_interfaces/msg/Time"](*divmod(round(seconds * 1e9), 10**9))
            header = store.types["std_msgs/msg/Header"](*[order] * ros1, stamp, "camera")
            message = store.types[name](header=header, **fields)
            content = (store.serialize_ros1 if ros1 else store.serialize_cdr)(message, name)
            writer.write(connections[topic], 10**12 + order * 10**6, content)
    return path


def noise(count):
    frames = np.random.default_rng(0).integers(0, 255, (count, 48, 64, 3), np.uint8)
    return frames, [("/camera", 5 + n / 10, raw(frame, "rgb8")) for n, frame in enumerate(frames)]


def data_file(path):
    return next(path.glob("run*")) if path.is_dir() else path


@pytest.mark.parametrize(
    ("kind", "compression"), [("bag", None), ("bag", "lz4"), ("sqlite3", "FILE"), ("mcap", "MESSAGE")]
)
def test_the_only_image_topic_is_read(tmp_path, kind, compression):
    frames, messages = noise(3)
    bag = open_recording(record(tmp_path, kind, messages, compression))
    shots = list(bag.shots())
    assert [(shot.number, shot.time) for shot in shots] == [(0, 5), (1, 5.1), (2, 5.2)]
    assert np.array_equal([shot.bands["rgb"] for shot in shots], frames)
    assert (bag.bands, bag.length, round(bag.rate), bag.notes) == (("rgb",), 3, 10, [])


@pytest.mark.parametrize("kind", ["bag", "sqlite3", "mcap"])
@pytest.mark.parametrize("rename", [str, str.upper])
def test_a_bare_file_is_read_in_any_letter_case(tmp_path, kind, rename):
    file = data_file(record(tmp_path, kind, noise(3)[1]))
    bag = open_recording(file.rename(tmp_path / rename(file.name)))
    assert len(list(bag.shots())) == 3 and not bag.notes
    assert not is_recording(tmp_path)


def test_the_usual_encodings_give_the_same_colours(tmp_path):
    bgr, opaque = RGB[..., ::-1], np.full((8, 12), 255, np.uint8)
    y, u, v = 133, 81, 166  # BT.601, as cameras send it
    cases = [
        (raw(RGB, "rgb8", padding=5), RGB),
        (raw(bgr, "bgr8"), RGB),
        (raw(bgr, "8UC3"), RGB),
        (raw(np.dstack([RGB, opaque]), "rgba8"), RGB),
        (raw(np.dstack([bgr, opaque]), "bgra8"), RGB),
        (raw((bgr * np.uint16(256)).astype(">u2"), "bgr16", padding=3), RGB * np.uint16(256)),
        *((raw(mosaic(p), f"bayer_{p}8"), RGB) for p in ("rggb", "bggr", "grbg", "gbrg")),
        (raw(mosaic("grbg") * np.uint16(16), "bayer_grbg16"), RGB * np.uint16(16)),
        (raw(np.tile(np.uint8([[u, y], [v, y]]), (8, 6, 1)), "yuv422"), RGB),
        (raw(np.tile(np.uint8([[y, u], [y, v]]), (8, 6, 1)), "yuv422_yuy2"), RGB),
        (raw(GREY, "mono8", padding=4), GREY),
        (raw(DEEP, "mono16"), DEEP),
        (raw(DEEP.astype(">u2"), "mono16"), DEEP),
        (compressed(bgr, ".jpg", "jpeg"), RGB),
        (compressed(bgr, ".png", "rgb8; png compressed bgr8"), RGB),
        (compressed(DEEP, ".png", "mono16; png compressed "), DEEP),
        (compressed(mosaic("gbrg"), ".png", "bayer_gbrg8; png compressed "), RGB),
    ]
    path = record(tmp_path, "bag", [(f"/t{n}", 1, fields) for n, (fields, _) in enumerate(cases)])
    for n, (fields, expected) in enumerate(cases):
        ((band, pixels),) = next(open_recording(path, f"t{n}").shots()).bands.items()
        assert (band, pixels.dtype) == ("rgb" if expected.ndim == 3 else "nir", expected.dtype), fields
        assert np.allclose(pixels, expected, rtol=0, atol=4), fields


def test_bands_are_paired_by_their_stamps(tmp_path):
    messages = [("/colour", 1 + n / 10, raw(RGB, "rgb8")) for n in range(6)]
    messages += [("/ir", 1.004 + n / 10, raw(GREY + n, "mono8")) for n in (1, 2, 4, 5)]
    messages += [("/late", 9, raw(GREY, "mono8")), ("/small", 1, raw(GREY[:4], "mono8"))]
    messages += [("/depth", 1, raw(GREY.astype(np.float32), "32FC1"))]
    path = record(tmp_path, "mcap", messages)
    assert open_recording(path, "NIR=/ir, rgb=/colour").bands == ("rgb", "nir")
    bag = open_recording(path, "rgb=/colour,nir=/ir")
    assert [(shot.number, shot.bands["nir"][0, 0]) for shot in bag.shots()] == [(n, n) for n in (1, 2, 4, 5)]
    assert "2 frames with no nir image" in bag.notes[0]
    for topic, refusal in {
        None: r"/colour \(6 frames\), /depth \(1 frame\), /ir \(4 frames\).*`topic=`",
        "/status": "no images on /status.*/colour",
        "/colour,/ir": "one for each band",
        "../up=/ir": "one for each band",
        "rgb=/ir": "/ir is grey",
        "rgb=/colour,nir=/late": "synchronised",
        "rgb=/colour,nir=/small": "12×8 and 12×4",
        "/depth": "/depth: its encoding '32FC1'",
    }.items():
        with pytest.raises(AgrisimError, match=refusal):
            list(open_recording(path, topic).shots())


@pytest.mark.parametrize(
    ("kind", "compression"), [("bag", None), ("bag", "lz4"), ("sqlite3", None), ("mcap", None)]
)
def test_a_cut_off_bag_gives_its_start_and_says_so(tmp_path, kind, compression):
    frames, messages = noise(30)
    path = record(tmp_path, kind, messages, compression)
    file = data_file(path)
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3])
    bag = open_recording(path)
    read = [shot.bands["rgb"] for shot in bag.shots()]
    assert 10 < len(read) <= 20 and np.array_equal(read, frames[: len(read)])
    assert bag.notes == [f"{path} is damaged or cut off: {len(read)} frames could be read"]


def test_a_folder_without_its_metadata_is_read(tmp_path):
    path = record(tmp_path, "sqlite3", noise(3)[1])
    (path / "metadata.yaml").unlink()
    data_file(path).rename(path / "run 1_0.db3")
    assert len(list(open_recording(path).shots())) == 3


def test_damaged_messages_are_left_out(tmp_path):
    good = raw(RGB, "rgb8")
    fields = [good | {"data": good["data"][:50]}, good, raw(RGB[:4], "rgb8"), good | {"width": 99}, good]
    bag = open_recording(record(tmp_path, "bag", [("/camera", 1 + n, own) for n, own in enumerate(fields)]))
    assert [shot.number for shot in bag.shots()] == [1, 4]
    assert "3 frames damaged or of another size" in bag.notes[0]


def test_what_holds_no_images_is_refused(tmp_path):
    with pytest.raises(DamagedRecording, match="has no sensor_msgs Image"):
        open_recording(record(tmp_path, "bag", []))
    (tmp_path / "notes.db3").write_text("not a bag")
    with pytest.raises(DamagedRecording, match="not a ROS bag"):
        open_recording(tmp_path / "notes.db3")
