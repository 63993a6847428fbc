import csv
import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from agrisim.errors import AgrisimError
from agrisim.io.output import claim_folder
from agrisim.io.video import Video, write_video
from agrisim.learn.builtin import builtin
from agrisim.prediction.video.files import recorded_plants
from agrisim.prediction.video.frames import write_frames
from agrisim.prediction.video.run import VideoOptions, predict_recording

SIZE = 384, 288


def beet_model(*bands):
    model = builtin().model("sugar_beet", bands)
    return replace(model, inputs=model.inputs.for_frames(None, SIZE[0]))


@pytest.fixture(scope="module")
def survey(renderer, small):
    settings = ("survey={frames: 7, overlap: 0.8}", "crop.stage=13", "weeds.per_m2=10", "camera.height=0.72")
    recipe = small(*settings, "sensor.exposure=1", preset="bonn", size=SIZE)
    return [
        renderer.render(recipe.scene(seed=1, index=i), ["rgb", "nir", "label", "plant"]) for i in range(7)
    ]


@pytest.fixture
def video(survey, tmp_path):
    write_video(path := tmp_path / "Row 1.MP4", (frame.rgb for frame in survey), 10)
    return path


@pytest.fixture
def output(tmp_path):
    with claim_folder(tmp_path / "out", "predict") as claimed:
        yield claimed


def test_a_video_gives_masks_an_overlay_and_each_plant_once(survey, video, output):
    ticks = []
    result = predict_recording(beet_model("rgb"), video, output, VideoOptions(), lambda *at: ticks.append(at))
    assert (result.frames, result.notes, ticks[-1]) == (7, [], (7, 7))
    for shot in Video(video).shots():
        found = np.array(Image.open(output.root / f"mask/Row 1/{shot.number:06d}.png"))
        assert found.any() and np.array_equal(found, beet_model("rgb").predict(shot.bands["rgb"]))
    overlay = [shot.bands["rgb"] for shot in Video(output.root / "overlay/Row 1.mp4").shots()]
    assert np.shape(overlay) == (7, 288, 384, 3)
    assert overlay[3][survey[3].label > 0].mean() > survey[3].rgb[survey[3].label > 0].mean()

    with (output.root / "tracks/Row 1.csv").open(newline="") as file:
        seen = [row for row in csv.DictReader(file) if row["plant"]]
    assert all(float(row["time"]) == int(row["frame"]) / 10 for row in seen)
    assert {int(row["plant"]) for row in seen} == set(range(1, result.crops + result.weeds + 1))
    assert len(seen) > 2.5 * len(result.rows)
    for plant, (image, *values) in enumerate(result.rows, 1):
        (own,) = (row for row in seen if (int(row["plant"]), int(row["frame"])) == (plant, int(image[6:])))
        assert list(own.values())[3:] == list(map(str, values))
    true = {plant["uid"] for frame in survey for plant in frame.meta["plants"] if not plant["stem"]["hidden"]}
    assert len(true) / 2 <= len(result.rows) <= 2 * len(true)


def test_results_are_kept_and_replaced_only_on_request(survey, video, output):
    model, masks = beet_model("rgb"), output.root / "mask/Row 1"
    first = predict_recording(model, video, output, VideoOptions(every=3))
    assert sorted(path.stem for path in masks.iterdir()) == ["000000", "000003", "000006"]
    assert predict_recording(model, video, output, VideoOptions(every=3)) == replace(first, kept=True)
    with pytest.raises(AgrisimError, match="another `every=`"):
        predict_recording(model, video, output, VideoOptions(every=6))
    second = predict_recording(model, video, output, VideoOptions(every=6, overwrite=True))
    assert sorted(path.stem for path in masks.iterdir()) == ["000000", "000006"]
    assert "try a smaller `every=`" in second.notes[0]
    assert list(recorded_plants(output)) == second.rows
    write_video(video, [survey[0].rgb], 10)
    with pytest.raises(AgrisimError, match="another recording"):
        predict_recording(model, video, output, VideoOptions(every=6))


def test_a_cut_off_bag_of_two_bands_gives_what_it_has(survey, output, tmp_path):
    bags = runpy.run_path(Path(__file__).parents[2] / "io/test_bags.py")
    messages = [
        (f"/{band}", 100 + number / 5, bags["raw"](frame.layers[band], encoding))
        for number, frame in enumerate(survey)
        for band, encoding in (("nir", "mono8"), ("rgb", "rgb8"))
    ]
    path, topic = bags["record"](tmp_path, "bag", messages), "rgb=/rgb,nir=/nir"
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    result = predict_recording(beet_model("nir", "red"), path, output, VideoOptions(topic=topic))
    assert result.frames == 3 and result.rows and "cut off: 3 frames" in result.notes[0]
    assert (output.root / "tracks/run 1.csv").read_text().splitlines()[-1].startswith("2,100.4,")
    photo = write_frames(path, tmp_path / "photos", 1, topic).photos[0]
    assert np.array_equal(Image.open(tmp_path / "photos/nir" / photo.name), survey[int(photo.stem[-6:])].nir)


def test_refusals(video, output):
    with pytest.raises(AgrisimError, match="has no nir band"):
        predict_recording(beet_model("rgb", "nir"), video, output)
    with pytest.raises(AgrisimError, match="`every=`"):
        VideoOptions(every=0)
    output.write("mask/Row 1/000000.png", b"a photo's")
    with pytest.raises(AgrisimError, match="masks of photos"):
        predict_recording(beet_model("rgb"), video, output, VideoOptions(overwrite=True))
