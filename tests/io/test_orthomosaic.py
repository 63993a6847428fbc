import subprocess
import sys

import numpy as np
import pytest
import rasterio
import tifffile
from rasterio.enums import ColorInterp

from agrisim.errors import AgrisimError
from agrisim.io import orthomosaic
from agrisim.io.bands import read_picture
from agrisim.io.geotiff import is_orthomosaic
from agrisim.io.orthomosaic import Orthomosaic, open_orthomosaic
from agrisim.io.windows import Window

RGB = (np.random.default_rng(0).integers(0, 40, (150, 200, 3)) + np.array([120, 95, 70])).astype(np.uint8)
SEEN = np.zeros(RGB.shape[:2], bool)
SEEN[70:, 75:190] = True
TILED = {"tiled": True, "blockxsize": 32, "blockysize": 32, "compress": "deflate"}


def write(path, pixels, mask=None, names=(), alpha=False, **options):
    height, width, count = pixels.shape
    place = {"crs": "EPSG:32632", "transform": rasterio.Affine(0.001, 0, 500_000, 0, -0.001, 5_600_000)}
    options = place | {"photometric": "rgb" if count >= 3 else "minisblack"} | options
    options |= {"alpha": "yes" if alpha else "unspecified"} if count == 4 else {}
    with rasterio.open(path, "w", "GTiff", width, height, count, dtype=pixels.dtype, **options) as file:
        file.write(np.moveaxis(pixels, 2, 0))
        if mask is not None:
            file.write_mask(mask)
        if names:
            file.descriptions = names
    return path


def marked(path, how, **options):
    def outside(value, pixels=RGB):
        return np.where(SEEN[..., None], pixels, value).astype(pixels.dtype)

    if "alpha" in how:
        return write(path, np.dstack([outside(0), SEEN * np.uint8(255)]), alpha=how == "alpha", **options)
    if "mask" in how:
        with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=how == "mask"):
            return write(path, outside(9), SEEN, **options)
    if how in ("black", "white"):
        return write(path, outside(255 * (how == "white")), **options)
    if how == "sparse":
        return write(path, outside(0, RGB * np.uint16(257)), nodata=0, sparse_ok=True, **options)
    empty = {"NaN": np.nan, "-10000": -10_000}[how]
    return write(path, outside(empty, RGB / np.float32(255)), nodata=empty, **options)


@pytest.mark.parametrize(
    "storage", [TILED, TILED | {"interleave": "band", "compress": None}, {"blockysize": 8}]
)
@pytest.mark.parametrize(
    "how", ["alpha", "undeclared alpha", "mask", "mask file", "black", "white", "sparse", "NaN", "-10000"]
)
def test_every_way_to_mark_the_fields_edge(tmp_path, monkeypatch, how, storage):
    monkeypatch.setattr(orthomosaic, "_PIECE", 3000)
    with open_orthomosaic(marked(tmp_path / "My Field!.TIF", how, **storage)) as mosaic:
        assert mosaic.bands == ("rgb", "red", "green", "blue")
        assert mosaic.guessed_no_data == {"black": 0, "white": 255}.get(how)
        assert not mosaic.may_hold_data(Window(0, 0, 64, 200))
        assert np.array_equal(mosaic.read(mosaic.whole, ()).valid, SEEN)
        frame = mosaic.read(Window(80, 90, 150, 180), ["rgb"])
    assert np.array_equal(frame.rgb, RGB[80:, 90:180] * np.uint16(257 if frame.rgb.dtype == "u2" else 1))


def test_a_jpeg_map_with_a_mask(tmp_path):
    path = write(tmp_path / "a.tif", RGB, SEEN, **TILED | {"compress": "jpeg", "photometric": "ycbcr"})
    with open_orthomosaic(path) as mosaic:
        frame = mosaic.read(mosaic.whole, ["rgb"])
    assert np.array_equal(frame.valid, SEEN)
    assert frame.rgb.mean((0, 1)) == pytest.approx(RGB.mean((0, 1)), abs=1)


def test_empty_blocks_are_not_decoded(tmp_path, monkeypatch):
    pixels = np.zeros((1600, 1600, 4), np.uint8)
    pixels[800:950, 800:1000] = np.dstack([RGB, np.full(SEEN.shape, 255)])
    stored, decoded = Orthomosaic._stored, []
    monkeypatch.setattr(Orthomosaic, "_stored", lambda self, w: decoded.append(w.shape) or stored(self, w))
    with open_orthomosaic(write(tmp_path / "a.tif", pixels, alpha=True, **TILED)) as mosaic:
        valid = sum(mosaic.read(window, ["rgb"]).valid.sum() for window in mosaic.whole.split(64, 64))
    assert valid == SEEN.size
    assert np.prod(decoded, 1).sum() < 4 * SEEN.size < 0.05 * 1600**2


@pytest.mark.parametrize("how", ["alpha", "mask", "white", "NaN"])
def test_a_large_map_in_strips_is_read_from_a_tiled_copy(tmp_path, monkeypatch, how):
    with open_orthomosaic(marked(tmp_path / "a.tif", how, compress="lzw")) as mosaic:
        monkeypatch.setattr(orthomosaic, "_CACHE_BYTES", 1000)
        with mosaic.in_tiles(tmp_path) as copy:
            assert copy.dataset.block_shapes[0] == (256, 256)
            frame = copy.read(copy.whole, ["rgb"])
        assert np.array_equal(frame.valid, SEEN)
        assert np.array_equal(frame.rgb[SEEN], mosaic.read(mosaic.whole, ["rgb"]).rgb[SEEN])
    assert [path.name for path in tmp_path.iterdir()] == ["a.tif"]


@pytest.mark.parametrize(
    ("dtype", "full"), [("f4", 1), ("f4", 255), ("i2", 10_000), ("i2", 30_000), ("u2", 4095)]
)
def test_a_window_is_scaled_as_the_whole_map(tmp_path, dtype, full):
    values = RGB / 255 * full
    values[:40, :40] /= 200  # Alone, these would pass for another scale.
    path = write(tmp_path / "a.tif", values.astype(dtype), **TILED)
    with open_orthomosaic(path) as mosaic:
        window = mosaic.read(Window(0, 0, 40, 60), ["rgb"]).rgb
    assert np.array_equal(window, read_picture(path).band("rgb")[:40, :60])


def bands_of(path):
    with open_orthomosaic(path) as mosaic:
        return mosaic.bands


@pytest.mark.parametrize(
    "names",
    [
        ("NIR", "Blue", "Green", "Red", "Red edge", "Alpha"),
        ("NIR (860 nm)", "Blue 450nm", "Green (0.56 µm)", "Band 4: Red", "red_edge_reflectance", ""),
        ("Near IR", "B", "G", "R", "RE", "A"),
    ],
)
def test_bands_are_found_by_their_descriptions(tmp_path, names):
    stack = np.dstack([RGB[..., 0] + 80, RGB[..., ::-1], RGB[..., 0] + 30, SEEN * np.uint8(255)])
    path = write(tmp_path / "a.tif", stack, names=names, photometric="minisblack")
    assert set(bands_of(path)) == {"rgb", "red", "green", "blue", "nir", "red_edge", "multispectral"}
    with open_orthomosaic(path) as mosaic:
        frame = mosaic.read(mosaic.whole, ["rgb", "nir", "multispectral"])
    assert np.array_equal(np.dstack([frame.rgb, frame.nir]), stack[..., [3, 2, 1, 0]])
    assert np.array_equal(frame.multispectral, stack[..., :5]) and np.array_equal(frame.valid, SEEN)


def test_a_fourth_band_that_is_declared_alpha_may_be_nir(tmp_path):
    path = write(tmp_path / "a.tif", np.dstack([RGB, RGB[..., 0] + 80]), alpha=True)
    with open_orthomosaic(path) as mosaic:
        assert mosaic.dataset.colorinterp[3] == ColorInterp.alpha and "nir" in mosaic.bands


def test_what_is_no_map_gets_one_line(tmp_path):
    tifffile.imwrite(tmp_path / "photo.tif", RGB)
    (tmp_path / "junk.tif").write_bytes(b"II*\0junk")
    whole = write(tmp_path / "a.tif", RGB, **TILED).read_bytes()
    (tmp_path / "cut.tif").write_bytes(whole[: len(whole) // 2])
    write(tmp_path / "mask.tif", RGB[..., :1], photometric="palette")
    lines = {
        "photo": "where it lies",
        "junk": "damaged",
        "lost": "not a file",
        "cut": "cut short",
        "mask": "no RGB",
    }
    for name, line in lines.items():
        assert is_orthomosaic(tmp_path / f"{name}.tif") == (name in ("cut", "mask"))
        with pytest.raises(AgrisimError, match=line):
            bands_of(tmp_path / f"{name}.tif")


def test_only_reading_windows_needs_rasterio(tmp_path):
    program = """
import pathlib, sys
sys.modules["rasterio"] = sys.modules["torch"] = None
from agrisim.prediction.as_photos import is_orthomosaic, write_tiles
print(is_orthomosaic(path := pathlib.Path(sys.argv[1])))
write_tiles(path, path.with_name("tiles"))
"""
    command = [sys.executable, "-c", program, write(tmp_path / "a.tif", RGB)]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert ended.stdout == "True\n" and "this command needs rasterio" in ended.stderr
