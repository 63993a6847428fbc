import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import tifffile
from PIL import Image

import agrisim as ag
from agrisim.datasets.read import IGNORE


@pytest.fixture
def data(toy_field, tmp_path):
    return toy_field(tmp_path / "data", 3, seed=5, size=(77, 51))


def test_masks_have_each_images_size(agrisim, refusal, model, data, tmp_path):
    for number, images in enumerate((data, data / "rgb", data / "rgb/000001.png")):
        agrisim("predict", model, images, "--out", tmp_path / str(number))
        mask = np.asarray(Image.open(tmp_path / f"{number}/mask/000001.png"))
        assert (mask == ag.open_dataset(data).load(1).label).mean() > 0.93
        assert Image.open(tmp_path / f"{number}/overlay/000001.jpg").size == (77, 51)
    shutil.rmtree(data / "nir")
    assert "nir band" in refusal("predict", model, data / "rgb", "--out", tmp_path / "new")


def test_it_resumes_and_never_passes_off_an_old_mask(model, data, tmp_path):
    out = tmp_path / "out"
    ag.predict(model, data / "rgb/000000.png", out)
    with (out / "sources.jsonl").open("a") as file:
        file.write('\n{"name": "0000')
    assert [ag.predict(model, data, out).kept for _ in range(2)] == [1, 3]

    for band in ("rgb", "nir"):
        shutil.copy(data / band / "000001.png", data / band / "000000.png")
    with pytest.raises(ag.AgrisimError, match="another image"):
        ag.predict(model, data, out)
    done = ag.predict(model, data, out, overwrite=True)
    assert (done.kept, done.masks["000000"].read_bytes()) == (2, done.masks["000001"].read_bytes())

    with pytest.raises(ag.AgrisimError, match="other settings"):
        ag.predict(model, data, out, long_side=40)
    assert ag.predict(model, data, out, long_side=40, overwrite=True).kept == 0


def test_masks_are_never_written_among_the_truth(agrisim, contents, model, data):
    before = contents(data)
    assert "new or empty" in agrisim("predict", model, data, "--overwrite --out", data, status=1).stderr
    assert contents(data) == before
    agrisim("predict", model, data, "--out", data / "predicted")
    scores = ag.evaluate(model, data)
    assert scores["images"] == 3
    assert scores["pooled"]["iou"]["plants"] < 100


@pytest.mark.parametrize("content", [None, b"II*\0junk", b""], ids=["cut", "header", "empty"])
def test_one_damaged_photo_ends_no_run(agrisim, model, data, tmp_path, content):
    path = data / "rgb/000001.png"
    path.write_bytes(path.read_bytes()[:300] if content is None else content)
    result = agrisim("predict", model, data, "--out", tmp_path / "out")
    assert "000001.png" in result.stderr
    assert "1 file skipped" in result.stderr
    assert sorted(path.stem for path in (tmp_path / "out/mask").iterdir()) == ["000000", "000002"]
    assert json.loads(agrisim("evaluate", model, data, "--json").stdout)["images"] == 2
    assert "000001.png" in agrisim("train", data, "--steps 1 --out", tmp_path / "model").stderr
    agrisim("predict", model, data / "rgb/000001.png", "--out", tmp_path / "none", status=1)


@pytest.mark.parametrize("normalisation", ["gain", "standard"])
def test_transparent_pixels_count_for_nothing(model, data, tmp_path, normalisation):
    trained = ag.Model.load(model)
    trained.inputs = replace(trained.inputs, normalisation=normalisation, long_side=77)
    rgba = np.array(Image.open(data / "rgb/000000.png").convert("RGBA"))
    kept = trained.inputs.prepare(ag.open_dataset(data).load(0, trained.bands), None).pixels[:, :50]
    rgba[:, 50:] = (0, 255, 0, 0)
    Image.fromarray(rgba).save(data / "rgb/000000.png")
    mask = np.asarray(Image.open(ag.predict(trained, data, tmp_path / "out").masks["000000"]))
    assert (mask[:, 50:] == IGNORE).all()
    assert (mask[:, :50] < 3).all()
    image = trained.inputs.prepare(ag.open_dataset(data).load(0, trained.bands), None)
    mean = kept[..., 3].mean()
    assert image.mean[3] == pytest.approx(mean)
    assert image.deviation[3] == pytest.approx(mean / 2 if normalisation == "gain" else kept[..., 3].std())


def test_a_maps_mask_keeps_its_georeference(model, data, tmp_path):
    tags = [
        (33550, "d", 3, (0.002, 0.002, 0)),
        (33922, "d", 6, (0, 0, 0, 500000, 5600000, 0)),
        (34735, "H", 12, (1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32632)),
    ]
    for band in ("rgb", "nir"):
        (tmp_path / "map" / band).mkdir(parents=True)
        pixels = np.asarray(Image.open(data / band / "000000.png"))
        tifffile.imwrite(tmp_path / "map" / band / "field.tif", pixels, extratags=tags)
    ag.predict(model, tmp_path / "map", tmp_path / "out")
    with tifffile.TiffFile(tmp_path / "out/mask/field.tif") as mask:
        assert (mask.asarray() == ag.open_dataset(data).load(0).label).mean() > 0.93
        assert int(mask.geotiff_metadata["ProjectedCSTypeGeoKey"]) == 32632


def test_an_images_scale_does_not_depend_on_its_neighbours(model, data, tmp_path):
    keys = (34735, "H", 8, (1, 1, 0, 1, 1024, 0, 1, 1))
    for band in ("rgb", "nir"):
        pixels = np.asarray(Image.open(data / band / "000000.png"))
        for name, metres in (("fine", 0.001), ("coarse", 0.006)):
            tags = [(33550, "d", 3, (metres, metres, 0)), (33922, "d", 6, (0,) * 6), keys]
            tifffile.imwrite(data / band / f"{name}.tif", pixels, extratags=tags)
    together = ag.predict(model, data, tmp_path / "all").masks
    for file in ("fine.tif", "coarse.tif", "000000.png"):
        ((name, alone),) = ag.predict(model, data / "rgb" / file, tmp_path / file).masks.items()
        assert alone.read_bytes() == together[name].read_bytes()


def test_an_array_of_the_wrong_kind_is_refused(model):
    for image in (np.zeros((8, 8, 3), np.uint8), np.zeros((8, 8, 4))):
        with pytest.raises(ag.AgrisimError, match="H×W×4 of uint8"):
            ag.Model.load(model).predict(image)


def test_black_and_white_masks_and_an_export_are_named(agrisim, refusal, data, tmp_path):
    (tmp_path / "masks").mkdir()
    for path in next(data.rglob("label")).iterdir():
        Image.fromarray((np.array(Image.open(path)) > 0) * np.uint8(255)).save(tmp_path / "masks" / path.name)
    scored = agrisim(
        "evaluate", tmp_path / "masks", next(data.rglob("label")).parent, "--split all", status=1
    )
    assert "only 0 and 255" in scored.stderr
    (tmp_path / "net.onnx").write_bytes(b"")
    assert "is an export" in refusal("predict", tmp_path / "net.onnx", data, "--out", tmp_path / "out")
