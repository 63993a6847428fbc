import subprocess
import sys

import cv2
import numpy as np
import pytest
import rasterio

from agrisim.datasets.read import find_images
from agrisim.errors import AgrisimError
from agrisim.fit import Known, fit
from agrisim.io.video import write_video
from agrisim.prediction.as_photos import as_photos


@pytest.fixture(scope="module")
def ground():
    clods = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 1, (1200, 256)), (0, 0), 1.2)
    return np.clip(110 + 20 * clods[..., None] / clods.std() + [15, 0, -20], 0, 255).astype(np.uint8)


def film(path, ground, length=400):
    path.parent.mkdir(exist_ok=True, parents=True)
    write_video(path, (ground[top : top + 192] for top in range(0, length, 50)), 10)
    return path


def test_recordings_share_the_count_and_a_damaged_one_is_named(ground, tmp_path):
    for day in ("monday", "tuesday"):
        film(tmp_path / "in" / day / "row.MP4", ground)
    (tmp_path / "in/broken.mp4").write_bytes(b"nothing")
    said = []
    assert as_photos(tmp_path / "in", tmp_path / "out", 6, None, said.append) == (tmp_path / "out", None)
    days = [sample.name.split("/")[0] for sample in find_images(tmp_path / "out")]
    assert days == ["monday"] * 2 + ["tuesday"] * 2 and "broken.mp4" in said[0]


def test_an_earlier_run_is_reused_but_not_for_another_input(ground, tmp_path):
    def times():
        as_photos(tmp_path / "row.mp4", tmp_path / "out", 3, None, print)
        return [sample.image.stat().st_mtime_ns for sample in find_images(tmp_path / "out")]

    (tmp_path / "row.mp4").write_bytes(b"half copied")
    with pytest.raises(AgrisimError, match="not an MP4"):
        times()
    film(tmp_path / "row.mp4", ground)
    assert times() == times()
    film(tmp_path / "row.mp4", ground[300:])
    with pytest.raises(AgrisimError, match="other settings"):
        times()


def write_map(path, ground):
    path.parent.mkdir(exist_ok=True)
    place = {"crs": "EPSG:32632", "transform": rasterio.Affine(0.003, 0, 500_000, 0, -0.003, 5_600_000)}
    with rasterio.open(path, "w", "GTiff", 256, len(ground), 3, dtype="uint8", **place) as file:
        file.write(np.moveaxis(ground, 2, 0))


@pytest.mark.parametrize("given", ["in/map.tif", "in"])
def test_a_map_gives_tiles_and_their_resolution_on_every_run(ground, tmp_path, given):
    write_map(tmp_path / "in/map.tif", ground)
    for _ in range(2):
        said = []
        folder, mm_per_pixel = as_photos(tmp_path / given, tmp_path / "out", 4, None, said.append)
        assert len(find_images(folder)) == 4 and mm_per_pixel == pytest.approx(3, rel=0.01)
        assert "too coarse" in said[0]


def test_a_map_among_photos_is_refused_and_a_tile_is_a_photo(ground, tmp_path):
    write_map(tmp_path / "in/map.TIF", ground)
    cv2.imwrite(str(tmp_path / "in/a.jpg"), ground)
    assert as_photos(tmp_path / "in", tmp_path / "out", 4, None, print) == (tmp_path / "in", None)
    write_map(tmp_path / "in/map.TIF", np.vstack([ground] * 2))
    with pytest.raises(AgrisimError, match=r"map\.TIF is an orthomosaic among other images"):
        as_photos(tmp_path / "in", tmp_path / "out", 4, None, print)


def test_photos_stay_where_they_are(ground, tmp_path):
    cv2.imwrite(str(film(tmp_path / "in/row.mp4", ground).with_name("a.jpg")), ground)
    said = []
    assert as_photos(tmp_path / "in", tmp_path / "out", 4, None, said.append) == (tmp_path / "in", None)
    assert not (tmp_path / "out").exists() and "1 recording among the photos left out" in said[0]


def test_fit_names_the_recording_and_not_its_passing_frames(ground, tmp_path):
    with pytest.raises(AgrisimError, match=r"short\.mp4 holds 2 photos"):
        fit(film(tmp_path / "short.mp4", ground, 150), tmp_path / "out", Known(crop="maize"))
    with pytest.raises(AgrisimError, match=r"long\.mp4 show bare soil"):
        fit(film(tmp_path / "long.mp4", ground, 1000), tmp_path / "out", Known(crop="maize"))


def test_it_needs_no_torch():
    code = "import sys, agrisim.prediction.as_photos; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
