import numpy as np
import pytest
import rasterio
from rasterio.warp import transform

from agrisim import open_dataset, render_orthomosaic
from agrisim.batch import orthomosaic
from agrisim.io.orthomosaic import open_orthomosaic
from agrisim.scene.geography import locate
from agrisim.scene.view import Bounds

AREA, MM = (2.0, 1.6), 4


@pytest.fixture(scope="module")
def recipe(small):
    place = "field={latitude: -33.9, longitude: 18.4, bearing: 50}"
    return small(place, "crop.stage=16", "sensor.noise=0", "sensor.vignetting=0.5", "light.uneven=0.8")


@pytest.fixture(scope="module")
def whole(recipe, tmp_path_factory):
    out = tmp_path_factory.mktemp("map")
    render_orthomosaic(recipe, out, AREA, mm_per_pixel=MM, seed=3)
    return out


def read(folder, layer):
    with rasterio.open(folder / layer / "field.tif") as opened:
        return opened.read().astype(int)


def test_four_tiles_give_what_one_does(recipe, whole, tmp_path, monkeypatch):
    monkeypatch.setattr(orthomosaic, "_TILE", 256)
    counts = []
    render_orthomosaic(
        recipe, tmp_path, AREA, mm_per_pixel=MM, seed=3, workers=1, on_tile=lambda *n: counts.append(n)
    )
    assert counts[-1] == (4, 4)
    label = read(whole, "label")
    assert np.count_nonzero(read(tmp_path, "label") != label) < 0.002 * np.count_nonzero(label)
    change = read(tmp_path, "rgb") - read(whole, "rgb")
    # Each tile has a shadow map of its own. A slip of one pixel would change far more than that does.
    assert abs(change).mean() < 0.25 * abs(np.diff(read(whole, "rgb"))).mean()
    for top, left in np.ndindex(2, 2):
        assert abs(change[:, 256 * top :, 256 * left :][:, :256, :256].mean()) < 0.2


def test_the_plants_stand_where_gps_puts_them(recipe, whole):
    scene = recipe.scene(seed=3)
    plants = scene.plantings[0].plants(Bounds(-0.7, -0.7, 0.7, 0.7))
    plants = plants[np.hypot(plants["x"], plants["y"]) < 0.75]
    north, east = zip(*(locate(scene.field_plan, x, y) for x, y in plants[["x", "y"]].tolist()), strict=True)
    with rasterio.open(whole / "label/field.tif") as opened:
        assert (opened.crs.to_epsg(), opened.res, opened.shape) == (32734, (0.004, 0.004), (400, 500))
        label = opened.read(1)
        places = [
            opened.index(*point)
            for point in zip(*transform("EPSG:4326", opened.crs, east, north), strict=True)
        ]
    assert len(places) > 8 and (label == 1).mean() < 0.3
    assert all(label[row - 1 : row + 2, column - 1 : column + 2].any() for row, column in places)


def test_it_opens_as_a_map_and_as_a_rendered_dataset(whole):
    with open_orthomosaic(whole / "rgb/field.tif") as mosaic:
        assert {"rgb", "nir"} <= set(mosaic.bands) and mosaic.place.mm_per_pixel == pytest.approx(MM)
    dataset = open_dataset(whole)
    assert dataset.synthetic and not dataset.origin.used_labels
    assert np.array_equal(dataset.load(0, ("rgb", "nir")).label, read(whole, "label")[0])


def test_several_bands_get_a_file_of_their_own(agrisim, tmp_path):
    agrisim(
        "orthomosaic --camera mavic-3m --set field.width=2 --set field.length=1 --mm-per-pixel 10 --out",
        tmp_path,
    )
    assert (read(tmp_path, "rgb").shape, read(tmp_path, "multispectral").shape) == (
        (3, 100, 200),
        (4, 100, 200),
    )
    with open_orthomosaic(tmp_path / "multispectral/field.tif") as mosaic:
        assert {"red", "red_edge", "nir"} <= set(mosaic.bands)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--area 40", "two lengths"),
        ("--area 0x5", "above 0"),
        ("--area 1400x1400 --mm-per-pixel 0.2", "free"),
        ("--mm-per-pixel nan", "between 0.2 and 100"),
    ],
)
def test_a_map_that_cannot_be_is_refused_at_once(refusal, tmp_path, options, message):
    assert message in refusal(f"orthomosaic {options} --out", tmp_path)
    assert not list(tmp_path.iterdir())
