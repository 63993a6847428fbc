import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from isal import isal_zlib
from PIL import Image

from agrisim.datasets.codec import decode_layer, encode_layer, encode_png

KINDS = [
    ("rgb", "uint8", (3,), ".png"),
    ("rgb", "uint16", (3,), ".png"),
    ("nir", "uint8", (), ".png"),
    ("nir", "uint16", (), ".png"),
    ("plant", "uint32", (), ".tif"),
    ("depth", "float32", (), ".tif"),
    ("normal", "float32", (3,), ".tif"),
    ("multispectral", "uint16", (5,), ".tif"),
    ("multispectral", "uint8", (3,), ".tif"),
]


def noise(dtype, shape):
    rng = np.random.default_rng(0)
    return (
        rng.random(shape, dtype) if dtype == "float32" else rng.integers(0, np.iinfo(dtype).max, shape, dtype)
    )


def save(folder, layer, pixels):
    suffix, content = encode_layer(layer, pixels)
    path = folder / f"frame{suffix}"
    path.write_bytes(content)
    return path


@pytest.mark.parametrize(("layer", "dtype", "channels", "suffix"), KINDS)
@settings(derandomize=True, max_examples=8, deadline=None)
@given(height=st.integers(1, 40), width=st.integers(1, 40))
def test_arrays_come_back_exactly(tmp_path_factory, layer, dtype, channels, suffix, height, width):
    pixels = noise(dtype, (height, width, *channels))[::-1]
    path = save(tmp_path_factory.mktemp("codec"), layer, pixels)
    assert path.suffix == suffix
    np.testing.assert_array_equal(decode_layer(path), pixels, strict=True)


@pytest.mark.parametrize(("layer", "dtype", "channels"), [k[:3] for k in KINDS if k[0] != "multispectral"])
def test_libpng_and_libtiff_read_the_same(tmp_path, layer, dtype, channels):
    pixels = noise(dtype, (19, 23, *channels))
    read = cv2.imread(str(save(tmp_path, layer, pixels)), cv2.IMREAD_UNCHANGED)
    np.testing.assert_array_equal(read[..., ::-1] if channels else read, pixels)


def test_labels_are_indices_with_colours(tmp_path):
    image = Image.open(save(tmp_path, "label", np.array([[0, 1, 2]], np.uint8)))
    assert np.asarray(image).tolist() == [[0, 1, 2]]
    assert np.asarray(image.convert("RGB")).tolist() == [[[0, 0, 0], [0, 255, 0], [255, 0, 0]]]


@pytest.mark.parametrize(("layer", "dtype", "channels"), [kind[:3] for kind in KINDS])
def test_a_cut_or_changed_file_is_noticed(tmp_path, layer, dtype, channels):
    path = save(tmp_path, layer, noise(dtype, (40, 40, *channels)))
    whole = path.read_bytes()
    middle = len(whole) // 2
    for content in (b"", whole[:middle], whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="damaged"):
            decode_layer(path)


def test_running_out_of_memory_is_not_taken_for_damage(tmp_path, monkeypatch):
    def exhausted(*_, **__):
        raise MemoryError

    (tmp_path / "a.png").write_bytes(encode_layer("nir", np.zeros((4, 4), np.uint8))[1])
    monkeypatch.setattr("PIL.Image.open", exhausted)
    with pytest.raises(MemoryError):
        decode_layer(tmp_path / "a.png")


def test_a_file_does_not_depend_on_where_the_compressor_lies_in_memory():
    """Plain ISA-L gives other bytes for some 10 of these, whose first bytes come again."""
    starts = np.random.default_rng(0).integers(0, 256, (8000, 50), np.uint8)
    starts[:, 0] = 2  # as a row's filter
    images = np.hstack([starts[:, 1:], starts, np.zeros((8000, 600), np.uint8)])[:, None]
    first, in_the_way = [encode_png(image) for image in images], []
    for _ in range(8):
        in_the_way.append(isal_zlib.compressobj(1))
        assert [encode_png(image) for image in images] == first
