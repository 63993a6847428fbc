"""`predict` on photos, recordings and maps together, and the size that the built-in model takes."""

import csv
import importlib.util
import shutil
from collections import Counter

import cv2
import numpy as np
import pytest
import rasterio
from rosbags import rosbag2
from rosbags.typesys import Stores, get_typestore

import agrisim as ag
from agrisim.datasets.read import find_images
from agrisim.io.marker import read_marker
from agrisim.io.video import write_video
from agrisim.learn import scale
from agrisim.learn.builtin import builtin
from agrisim.prediction import material
from agrisim.prediction.choose import choose_model

BEET = {"crop": "sugar beet"}


@pytest.fixture(scope="module")
def ground(small, renderer):
    recipe = small("crop.stage=14", "weeds.per_m2=60", "weeds.stage=13", preset="bonn", size=(320, 256))
    return renderer.render(recipe.scene(0, 0), ["rgb"]).rgb


@pytest.fixture
def sizes(monkeypatch):
    """The frames that each choice of a size was made from. Each gives another size."""
    asked = []
    monkeypatch.setattr(
        scale, "best_long_side", lambda _, frames: asked.append(frames) or 304 + 16 * len(asked)
    )
    return asked


def home(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def photo(path, rgb):
    cv2.imwrite(str(home(path)), rgb[..., ::-1])
    return path


def views(rgb):
    return [np.ascontiguousarray(rgb[top : top + 160]) for top in range(0, 96, 24)]


def film(path, rgb):
    write_video(home(path), views(rgb), 10)
    return path


def bag(path, rgb, topics=("/camera",)):
    store = get_typestore(Stores.ROS2_JAZZY)
    with rosbag2.Writer(path, version=9) as writer:
        connections = [writer.add_connection(t, "sensor_msgs/msg/Image", typestore=store) for t in topics]
        for second, view in enumerate(views(rgb)):
            stamp = store.types["builtin_interfaces/msg/Time"](second, 0)
            header = store.types["std_msgs/msg/Header"](stamp, "")
            layouts = ("rgb8", 0, 960, view.ravel()), ("mono8", 0, 320, view[..., 1].flatten())
            for connection, layout in zip(connections, layouts, strict=False):
                image = store.types[connection.msgtype](header, 160, 320, *layout)
                writer.write(connection, second * 10**9, store.serialize_cdr(image, connection.msgtype))


def geotiff(path, pixels, mm=2):
    place = {"crs": "EPSG:32632", "transform": rasterio.Affine(mm / 1000, 0, 5e5, 0, -mm / 1000, 5.6e6)}
    with rasterio.open(
        home(path), "w", "GTiff", *pixels.shape[1::-1], pixels.shape[2], dtype="uint8", **place
    ) as file:
        file.write(np.moveaxis(pixels, 2, 0))
    return path


def listed(out):
    with (out / "plants.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert all(np.isfinite([float(row["x"]), float(row["y"])]).all() for row in rows)
    return Counter(row["image"].rstrip("0123456789") for row in rows)


def test_a_mixed_folder_gives_one_table_that_later_runs_keep(agrisim, ground, sizes, tmp_path):
    folder, out = tmp_path / "in", tmp_path / "in/out"
    photo(folder / "a.JPG", ground)
    film(folder / "a.MOV", ground)  # A phone's live photo.
    film(folder / "day 1/row.MP4", ground)
    bag(folder / "run", ground)
    geotiff(folder / "=field.tif", ground)
    (folder / "broken.mp4").write_bytes(b"nothing")
    run = agrisim("predict builtin", folder, "--crop beet --every 2 --cell 0.25 --out", out)
    assert "1 file skipped" in run.stderr and "1 file other than" in run.stderr
    assert "in 2 frames" in run.stdout and "to spray" in run.stdout
    first = listed(out)
    assert set(first) == {"a", "day 1/row/", "run/", "'=field"}
    assert [frame.rgb.shape[0] for frame in sizes[0]] == [256, 160, 160, 160, 160]

    done = ag.predict("builtin", photo(tmp_path / "b.png", ground), out, **BEET)
    assert listed(out) - first == {"b": done.plants - first.total()} and not first - listed(out)
    again = ag.predict("builtin", folder, out, every=2, cell=1, **BEET)
    assert (again.kept, [r.kept for r in again.recordings], again.maps[0].computed) == (1, [True] * 2, 0)
    assert (again.plants, again.maps[0].summary["cell"], len(sizes)) == (done.plants, 1, 1)


def test_builtin_takes_the_bands_that_the_topics_name(ground, sizes, tmp_path):
    bag(tmp_path / "run", ground, ("/colour", "/grey"))
    ag.predict("builtin", tmp_path / "run", tmp_path / "out", topic="rgb=/colour,nir=/grey", every=4, **BEET)
    assert (
        read_marker(tmp_path / "out").settings["model"]
        == builtin().model("sugar_beet", ("rgb", "nir")).digest()
    )


def test_a_map_leaves_the_size_for_later_photos_open(ground, sizes, tmp_path):
    field, out = geotiff(tmp_path / "field.tif", ground), tmp_path / "out"
    plants = ag.predict("builtin", field, out, **BEET).plants
    assert plants and not sizes
    for _ in range(2):
        ag.predict("builtin", photo(tmp_path / "a.png", ground), out, **BEET)
        assert ag.predict("builtin", field, out, **BEET).maps[0].computed == 0
    assert listed(out)["field"] == plants and len(sizes) == 1
    with pytest.raises(ag.AgrisimError, match=r"other settings \(scale\)"):
        ag.predict("builtin", tmp_path / "a.png", out, long_side=100, **BEET)
    ag.predict("builtin", field, out, crop="maize", overwrite=True)
    assert set(listed(out)) == {"field"}


def test_many_small_geotiffs_are_photos_at_the_scale_of_their_tags(ground, sizes, tmp_path):
    alone = ag.predict("builtin", geotiff(tmp_path / "in/tile0.tif", ground, 1), tmp_path / "out", **BEET)
    for number in range(1, 6):
        shutil.copy(tmp_path / "in/tile0.tif", tmp_path / f"in/tile{number}.tif")
    done = ag.predict("builtin", tmp_path / "in", tmp_path / "out", confidence=True, **BEET)
    assert [result.name for result in done.maps] == ["tile0"] and not sizes
    assert done.plants == pytest.approx(6 * alone.plants, rel=0.2)
    with rasterio.open(done.masks["tile0"]) as whole, rasterio.open(done.masks["tile5"]) as tile:
        assert (whole.read() == tile.read()).mean() > 0.995 and whole.transform == tile.transform
    assert (tmp_path / "out/confidence/tile5.tif").is_file()
    assert not ag.predict("builtin", tmp_path / "in", tmp_path / "tiles", **BEET).maps


def test_without_rasterio_only_a_large_map_is_refused(ground, monkeypatch, tmp_path):
    field, find_spec = geotiff(tmp_path / "field.tif", ground), importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda n, *a: None if n == "rasterio" else find_spec(n, *a)
    )
    assert ag.predict("builtin", field, tmp_path / "small", **BEET).masks["field"].suffix == ".tif"
    monkeypatch.setattr(material, "LONGEST_TILE", 300)
    with pytest.raises(ag.AgrisimError, match=r"field\.tif is an orthomosaic.*needs rasterio"):
        ag.predict("builtin", field, tmp_path / "large", **BEET)
    assert not (tmp_path / "large").exists()


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("a.png", {"every": 2}, "`every=` is only for videos"),
        ("a.png", {"cell": 1}, "`cell=` is only for orthomosaics"),
        ("a.png", {"mm_per_pixel": -1}, "above zero"),
        ("row.mp4", {"topic": "/camera"}, "`topic=` is only for ROS bags"),
        ("row.mp4", {"bands": "rgb,nir"}, "has no nir band"),
        ("broken.mp4", {}, "not an MP4"),
        ("absent.mp4", {}, "does not exist"),
    ],
)
def test_what_cannot_be_done_is_refused_before_anything_is_written(name, options, words, ground, tmp_path):
    photo(tmp_path / "a.png", ground)
    film(tmp_path / "row.mp4", ground)
    (tmp_path / "broken.mp4").write_bytes(b"nothing")
    with pytest.raises(ag.AgrisimError, match=words):
        ag.predict("builtin", tmp_path / name, tmp_path / "out", **BEET, **options)
    assert not (tmp_path / "out").exists()


def test_builtin_takes_its_size_from_photos_all_over_the_folder(ground, sizes, tmp_path):
    for number in range(13):
        photo(tmp_path / f"{number}.png", np.full_like(ground, number))
    (tmp_path / "2.png").write_bytes(b"damaged")

    def chosen(photos=lambda bands: find_images(tmp_path, bands), **options):
        return choose_model("builtin", photos, **BEET, **options).inputs

    said = []
    assert chosen(say=said.append).long_side == 320 and "320 pixels" in said[0]
    assert [frame.rgb.max() for frame in sizes[0]] == [0, 4, 6, 8, 10, 12]
    assert chosen(long_side=200).long_side == 200 and len(sizes) == 1
    assert chosen(mm_per_pixel=1.5).size_for(160, 128, 1.5) == (168, 134)
    assert chosen(None, mm_per_pixel=0.1).size_for(4000, 3000, 0.1) == (1000, 750)


def test_a_run_that_read_nothing_binds_no_later_one(ground, tmp_path):
    photos, out = photo(tmp_path / "in/a.png", ground).parent, tmp_path / "out"
    with pytest.raises(ag.AgrisimError, match="takes no band 'foo'"):
        ag.predict("builtin", photos, out, bands="foo", **BEET)
    with pytest.raises(ag.AgrisimError, match="is in colour"):
        ag.predict("builtin", photos, out, bands="nir", **BEET)
    assert ag.predict("builtin", photos, out, **BEET).plants > 0
    with pytest.raises(ag.AgrisimError, match="other settings"):
        ag.predict("builtin", photos, out, crop="maize")


def test_a_file_of_another_kind_is_not_called_damaged(tmp_path):
    (tmp_path / "metadata.yaml").write_text("version: 9")
    with pytest.raises(ag.AgrisimError, match=r"metadata\.yaml is not a PNG.*: give one"):
        ag.predict("builtin", tmp_path / "metadata.yaml", tmp_path / "out", **BEET)


def test_a_band_of_the_users_own_naming_is_taken_from_its_topic(ground, tmp_path):
    bag(tmp_path / "run", ground, ("/colour", "/grey"))
    options = {"bands": "rgb,swir", "topic": "rgb=/colour,swir=/grey", "every": 4, "long_side": 320}
    assert ag.predict("builtin", tmp_path / "run", tmp_path / "out", **options, **BEET).plants > 0
