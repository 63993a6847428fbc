import json
from dataclasses import replace

import cv2
import numpy as np
import pyogrio
import pytest
import rasterio
import shapefile
import torch
from rasterio import Affine
from rasterio.features import rasterize
from rasterio.transform import rowcol
from rasterio.warp import transform, transform_geom
from scipy.spatial import KDTree

from agrisim.datasets.read import find_images
from agrisim.errors import AgrisimError
from agrisim.io.output import claim_folder
from agrisim.io.windows import Window
from agrisim.learn.builtin import builtin
from agrisim.learn.inputs import Inputs
from agrisim.learn.model import Model
from agrisim.learn.networks import Network
from agrisim.learn.plants import find_plants
from agrisim.prediction.orthomosaic import MapOptions, predict_orthomosaic, write_tiles
from agrisim.prediction.orthomosaic.parts import Parts
from agrisim.prediction.orthomosaic.scale import Scale
from agrisim.prediction.orthomosaic.windows import PLANT, Part

COLOURS = np.array([[110, 90, 70], [50, 170, 40], [50, 100, 170]], np.uint8)
CROPS = [(x, y) for x in range(120, 600, 40) for y in (40, 160, 319)]  # Some on the windows' borders.
WEEDS = [(x, y) for x in (250, 350, 450) for y in (70, 190, 250) if (x, y) != (350, 190)] + [(560, 360)]


class ByColour(Network):
    """Calls green crop and blue weed. The fixture gives it windows with a core of 160 pixels."""

    stride, margin = 16, 64

    def __init__(self):
        super().__init__()
        self.head = torch.nn.Conv2d(3, 3, 1)
        self.head.weight.data = torch.tensor([[0.0, 0, 0], [-1, 2, -1], [-1, -1, 2]])[..., None, None]
        self.head.bias.data = torch.tensor([0, -2.0, -2])
        self.seen = []

    def forward(self, x):
        self.seen.append(x[0].clone())
        return self.head(x)


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setattr("agrisim.prediction.orthomosaic.windows.CORE_UNITS", 5)
    return Model(ByColour(), "by colour", Inputs(("rgb",), 1024), 3)


@pytest.fixture(scope="module")
def truth():
    label = np.zeros((400, 610), np.uint8)
    for kind, (stems, radius) in enumerate([(CROPS, 12), (WEEDS, 6)], 1):
        for stem in stems:
            cv2.circle(label, stem, radius, kind, -1)
    label[:, :100] = label[340:, :500] = 255
    return label


def utm(mm=1.0):
    return {"crs": "EPSG:32632", "transform": Affine(mm / 1000, 0, 500_000, 0, -mm / 1000, 5_600_000)}


def write_map(path, label, place=None, rgb=None):
    rgb = COLOURS[label % 255] if rgb is None else rgb
    pixels = np.dstack([rgb, np.full(label.shape, 255, np.uint8)]) * (label != 255)[..., None]
    options = {"tiled": True, "blockxsize": 32, "blockysize": 32, "compress": "deflate", **(place or utm())}
    with rasterio.open(path, "w", "GTiff", *label.shape[::-1], 4, dtype="uint8", **options) as file:
        file.write(np.moveaxis(pixels, 2, 0))
    return path


def run(model, path, progress=lambda *_: None, **options):
    with claim_folder(path.parent / "out", "predict", {}) as output:
        return predict_orthomosaic(model, path, output, MapOptions(**options), progress)


def mask_of(result):
    with rasterio.open(result.mask) as mask:
        return mask.read(1)


def features(path):
    return json.loads(path.read_text())["features"]


def stems_of(result, kind=None):
    return np.array(sorted(row[2:4] for row in result.rows() if kind in (None, row[1])))


PLACES = {
    "UTM": (utm(), 1),
    "turned": (
        {"crs": "EPSG:32733", "transform": Affine(0.0008, 0.0006, 500_000, 0.0006, -0.0008, 5_600_000)},
        1,
    ),
    "south up": ({"crs": "EPSG:32632", "transform": Affine(0.001, 0, 500_000, 0, 0.001, 5_600_000)}, 1),
    "feet": ({"crs": "EPSG:2227", "transform": Affine(0.004, 0, 6.5e6, 0, -0.004, 2e6)}, 1.219),
    "degrees": ({"crs": "EPSG:4326", "transform": Affine(1.9966e-8, 0, 10, 0, -1e-8, 60)}, 1.114),
    "Mercator": ({"crs": "EPSG:3857", "transform": Affine(0.002, 0, 1e6, 0, -0.002, 8_399_738)}, 1.002),
}


@pytest.mark.parametrize("where", PLACES)
def test_everything_lies_where_the_map_does(model, truth, tmp_path, where):
    place, mm = PLACES[where]
    result = run(model, write_map(tmp_path / "north field.v2.tif", truth, place), cell=mm / 10)
    assert result.mask == tmp_path / "out/mask/north field.v2.tif" and not result.notes
    with rasterio.open(result.mask) as mask:
        assert (mask.crs, mask.transform, mask.nodata) == (place["crs"], place["transform"], 255)
        assert (
            mask.block_shapes == [(256, 256)] and mask.compression and mask.colormap(1)[2][:3] == (255, 0, 0)
        )
        assert np.array_equal(mask.read(1), truth)
    assert np.array_equal(stems_of(result, "crop"), sorted(CROPS))
    assert np.array_equal(stems_of(result, "weed"), sorted(WEEDS))
    area = (truth != 255).sum() * mm**2 / 1e6
    assert result.summary["area_m2"] == pytest.approx(area, rel=2e-3)
    assert result.summary["crops_ha"] == pytest.approx(len(CROPS) / area * 1e4, rel=2e-3)

    points = np.array([f["geometry"]["coordinates"] for f in features(result.folder / "plants.geojson")])
    own = transform("EPSG:4326", place["crs"], *points.T)
    pixels = np.transpose(rowcol(place["transform"], *own, op=float)[::-1])
    assert pixels - 0.5 == pytest.approx(np.array([row[2:4] for row in result.rows()]), abs=0.15)

    cells = np.zeros(truth.shape, bool)
    for x, y in WEEDS:
        cells[y // 100 * 100 :, x // 100 * 100 :][:100, :100] = True
    zones = [f["geometry"] for f in features(result.folder / "spray.geojson")]
    with shapefile.Reader(result.folder / "spray.shp") as shapes:
        for polygons in (zones, [shape.__geo_interface__ for shape in shapes.iterShapes()]):
            own = [transform_geom("EPSG:4326", place["crs"], polygon) for polygon in polygons]
            assert np.array_equal(rasterize(own, truth.shape, transform=place["transform"]), cells)
    rings = [np.subtract(ring, ring[0]) for zone in zones for ring in zone["coordinates"]]
    turns = [cv2.contourArea(np.float32(ring * 1e8), oriented=True) > 0 for ring in rings]
    assert sorted(turns) == [False, True, True]  # One zone has a hole.


def test_gdal_reads_the_layers_and_they_add_up(model, truth, tmp_path):
    result = run(model, write_map(tmp_path / "a.tif", truth), cell=0.1)
    counts = {"plants.geojson": len(CROPS + WEEDS), "spray.geojson": 2, "spray.shp": 2}
    for name, count in counts.items():
        info = pyogrio.read_info(result.folder / name)
        assert (info["crs"], info["features"]) == ("EPSG:4326", count)
    for name in ("cells.geojson", "cells.shp"):
        meta, _, _, columns = pyogrio.raw.read(result.folder / name)
        cells = dict(zip(meta["fields"], columns, strict=True))
        assert (cells["crops"].sum(), cells["weeds"].sum()) == (len(CROPS), len(WEEDS))
        for row, column, cover, weeds in zip(
            *(cells[key] for key in ("row", "column", "weed_cover", "weeds")), strict=True
        ):
            own = truth[100 * row :, 100 * column :][:100, :100]
            assert cover == pytest.approx(100 * (own[own != 255] == 2).mean(), abs=0.02)
            assert weeds == sum((y // 100, x // 100) == (row, column) for x, y in WEEDS)
    assert json.loads((result.folder / "summary.json").read_text())["plants"] == {"crop": 36, "weed": 9}
    assert "36 crop plants" in result.describe()


def test_another_threshold_needs_no_network(model, truth, tmp_path):
    path = write_map(tmp_path / "a.tif", truth)
    assert run(model, path).summary["sprayed"] > 50
    model.net.seen.clear()
    result = run(model, path, threshold=20)
    assert (result.summary["sprayed"], result.computed, model.net.seen) == (0, 0, [])
    assert [pyogrio.read_info(result.folder / f"spray.{end}")["features"] for end in ("shp", "geojson")] == [
        0,
        0,
    ]


def test_all_windows_share_the_whole_maps_normalisation(model, truth, tmp_path):
    shaded = (COLOURS[truth % 255] * np.linspace(0.1, 1, truth.shape[1])[:, None] ** 3).astype(np.uint8)
    path = write_map(tmp_path / "a.tif", truth, rgb=shaded)
    whole = replace(model.inputs, long_side=610).prepare(find_images(path)[0].load(), None)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("agrisim.prediction.orthomosaic.windows._SAMPLED_UNITS", 1000)
        result = run(model, path)
    assert len(model.net.seen) > 6
    assert np.array_equal(mask_of(result), model.label(whole)) and not np.array_equal(mask_of(result), truth)


def test_empty_ground_costs_the_network_nothing(model, truth, tmp_path):
    pixels = []
    for name, padding in (("small", 160), ("large", 960)):
        model.net.seen.clear()
        padded = np.pad(truth, padding, constant_values=255)
        result = run(model, write_map(tmp_path / f"{name}.tif", padded))
        assert np.array_equal(mask_of(result), padded)
        pixels.append((result.computed, sum(x[0].numel() for x in model.net.seen)))
    assert pixels[0] == pixels[1]


@pytest.mark.parametrize(
    ("mm", "trained", "resolution", "coarse"),
    [
        (0.25, None, 0.4, False),
        (3, None, 2, True),
        (30, None, 30, True),
        (1, 1.5, 1.5, False),
        (1, 0.4, 0.4, True),
    ],
)
def test_the_network_sees_a_scale_that_suits_it(model, truth, tmp_path, mm, trained, resolution, coarse):
    model.inputs = replace(model.inputs, mm_per_pixel=trained)
    result = run(model, write_map(tmp_path / "a.tif", truth, utm(mm)))
    assert result.summary["resolution"] == pytest.approx(resolution, rel=0.02)
    assert ["too coarse" in note for note in result.notes] == [True] * coarse
    assert np.array_equal(mask_of(result) == 255, truth == 255) and (mask_of(result) == truth).mean() > 0.99
    apart, nearest = KDTree(stems_of(result)).query(CROPS + WEEDS)
    assert apart.max() < 0.6 and sorted(nearest) == list(range(len(stems_of(result))))


def test_oblong_pixels_are_made_square():
    scale = Scale.choose(np.array([1.5, 0.96]), 256, None)
    assert np.multiply(scale.native, [1.5, 0.96]) / 256 == pytest.approx([1.2, 1.2], rel=0.005)


@pytest.mark.usefixtures("model")
def test_two_sightings_of_a_stem_are_one_plant(tmp_path):
    seen = {
        (0, 0): [(159.2, 50), (160.4, 90), (159, 159)],
        (0, 160): [(160.1, 50), (158.9, 90), (164, 93), (160, 160)],
        (160, 0): [(160, 159)],
        (160, 160): [(159, 160)],
    }
    with claim_folder(tmp_path, "predict") as output:
        parts = Parts(output, tmp_path / "parts", Window(0, 0, 320, 320), Scale(32, (32, 32), 1))
        for (top, left), stems in seen.items():
            plants = np.array([(1, stem, 100, 1) for stem in stems], PLANT)
            parts.save(Window(top, left, top + 160, left + 160), Part(None, plants))
        assert np.concatenate(list(parts.plants()))["stem"].tolist() == [*map(list, seen[0, 0]), [164, 93]]


def test_a_stopped_run_leaves_no_result_and_resumes(model, truth, tmp_path, contents):
    def stop(done, total):
        if done == 4:
            raise KeyboardInterrupt

    (tmp_path / "other").mkdir()
    unbroken = run(model, write_map(tmp_path / "other/a.tif", truth))
    path = write_map(tmp_path / "a.tif", truth)
    with pytest.raises(KeyboardInterrupt):
        run(model, path, stop)
    assert not (tmp_path / "out/mask").exists() and not (tmp_path / "out/map").exists()
    result = run(model, path)
    assert result.computed == unbroken.computed - 4
    assert result.mask.read_bytes() == unbroken.mask.read_bytes()
    assert contents(result.folder) == contents(unbroken.folder)


def test_another_map_of_the_same_name_replaces_nothing_unasked(model, truth, tmp_path):
    first = run(model, write_map(tmp_path / "a.tif", truth))
    path = write_map(tmp_path / "a.tif", truth[::-1])
    with pytest.raises(AgrisimError, match="another map"):
        run(model, path)
    assert np.array_equal(mask_of(first), truth) and (first.folder / "spray.shp").exists()
    assert np.array_equal(mask_of(run(model, path, overwrite=True)), truth[::-1])


def test_local_coordinates_give_no_geojson(model, truth, tmp_path):
    local = utm() | {"crs": 'LOCAL_CS["Site",UNIT["metre",1]]'}
    result = run(model, write_map(tmp_path / "a.tif", truth, local))
    assert "local" in result.notes[0] and not list(result.folder.glob("*.geojson"))
    assert pyogrio.read_info(result.folder / "cells.shp")["total_bounds"][0] == 500_000


def test_refusals(model, truth, tmp_path):
    path = write_map(tmp_path / "a.tif", truth)
    for options in (
        {"cell": 0},
        {"cell": np.nan},
        {"threshold": 100},
        {"resolution": -1},
        {"resolution": 50},
    ):
        with pytest.raises(AgrisimError, match=f"`{next(iter(options))}=`"):
            run(model, path, **options)
    with pytest.raises(AgrisimError, match="no nir band"):
        run(replace(model, inputs=Inputs(("rgb", "nir"), 1024), channels=4), path)
    with pytest.raises(AgrisimError, match="all transparent"):
        run(model, write_map(tmp_path / "empty.tif", np.full_like(truth, 255)))
    nowhere = utm() | {"crs": "EPSG:4326"}
    with pytest.raises(AgrisimError, match="outside its coordinate system"):
        run(model, write_map(tmp_path / "nowhere.tif", truth, nowhere))
    assert not model.net.seen


def test_the_built_in_model_leaves_no_seam(renderer, small, tmp_path):
    recipe = small("camera.height=12", "weeds.per_m2=60", preset="uav", size=(1700, 384)).with_crop(
        "sugar_beet"
    )
    rgb = renderer.render(recipe.scene(0, 0), ["rgb"]).rgb
    label = np.zeros(rgb.shape[:2], np.uint8)
    label[:100, :300] = 255
    path, model = write_map(tmp_path / "a.tif", label, rgb=rgb), builtin().model("sugar_beet")
    result = run(model, path)
    image = replace(model.inputs, long_side=1700).prepare(find_images(path)[0].load(), None)
    maps = model.maps(image)
    whole, plants = maps.label(image), find_plants(maps, image, model.classes)
    covered = np.isin(whole, (1, 2)).sum()
    assert result.computed == 2 and covered > 2000 and len(plants) > 10
    assert (mask_of(result) != whole).sum() < 0.005 * covered
    assert abs(len(stems_of(result)) - len(plants)) <= 1
    assert np.median(KDTree(stems_of(result)).query(plants.stems)[0]) < 0.1


def test_tiles_are_photos_from_all_over_the_field(tmp_path):
    stack = np.random.default_rng(0).integers(1, 60_000, (4, 1024, 768), np.uint16)
    stack[:, :, :200] = 0
    path = tmp_path / "a.tif"
    with rasterio.open(path, "w", "GTiff", 768, 1024, 4, dtype="uint16", nodata=0, **utm(1.5)) as file:
        file.write(stack)
        file.descriptions = "Red", "Green", "Blue", "NIR"
    assert write_tiles(path, tmp_path / "tiles", 8, 128) == pytest.approx(1.5, rel=1e-3)
    samples = find_images(tmp_path / "tiles", ("rgb", "nir"))
    corners = [tuple(map(int, sample.name.split("-"))) for sample in samples]
    assert len(samples) == 8 and {(top // 512, left // 512) for top, left in corners} == {*np.ndindex(2, 2)}
    for sample, (top, left) in zip(samples, corners, strict=True):
        frame = sample.load(("rgb", "nir"))
        own = np.moveaxis(stack[:, top : top + 128, left : left + 128], 0, 2)
        assert own.all() and np.array_equal(np.dstack([frame.rgb, frame.nir]), own)
    with pytest.raises(AgrisimError, match="not empty"):
        write_tiles(path, tmp_path / "tiles")

    write_tiles(path, tmp_path / "smaller")
    assert [s.load().rgb.shape for s in find_images(tmp_path / "smaller")] == [(256, 256, 3)] * 8
    assert sorted(entry.name for entry in tmp_path.iterdir()) == ["a.tif", "smaller", "tiles"]


def test_tiles_of_a_fine_map_are_shrunk(tmp_path):
    path = write_map(tmp_path / "a.tif", np.zeros((300, 300), np.uint8), utm(0.2))
    assert write_tiles(path, tmp_path / "tiles", 1, 128) == pytest.approx(0.4, rel=1e-3)
    assert find_images(tmp_path / "tiles")[0].load().rgb.shape == (128, 128, 3)
    with pytest.raises(AgrisimError, match="larger map"):
        write_tiles(write_map(path, np.zeros((100, 300), np.uint8)), tmp_path / "none")
