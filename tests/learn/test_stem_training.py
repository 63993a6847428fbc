"""The trainer teaches stems where it can, and keeps them where it cannot."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

import agrisim as ag
from agrisim.datasets.read import IGNORE
from agrisim.learn import storage
from agrisim.learn import train as trainer
from agrisim.learn.batches import Batches
from agrisim.learn.config import PRESETS
from agrisim.learn.plan import plan_training
from agrisim.learn.plants import find_plants
from agrisim.learn.stems import UNKNOWN, PlantMap, crop_targets, stem_loss


class Discs:
    """Green discs whose stem is a red spot off their centre, where no blob's middle would find it."""

    name, long_side, mm_per_pixel = "discs", 64, None

    def __init__(self, with_plants, first=0):
        self.synthetic, self.first = with_plants, first

    def __len__(self):
        return 12

    def identity(self, bands):
        return f"discs {self.synthetic} {self.first}"

    def drawn(self, index):
        rng = np.random.default_rng(self.first + index)
        ids, plants = np.zeros((64, 64), np.uint16), []
        rgb = (np.array([110, 90, 70]) + rng.integers(-20, 20, (64, 64, 3))).astype(np.uint8)
        for number, corner in enumerate([(16, 16), (46, 46)], 1):
            centre, angle = corner + rng.integers(-3, 4, 2), rng.uniform(0, 7)
            stem = (centre + 8 * np.array([np.cos(angle), np.sin(angle)])).round().astype(int).tolist()
            cv2.circle(ids, centre.tolist(), 12, number, -1)
            rgb[ids == number] = (50, 170, 40)
            cv2.circle(rgb, stem, 2, (230, 40, 40), -1)
            plants.append({"id": number, "stem": {"pixel": stem}})
        return ag.Frame({"rgb": rgb, "label": (ids > 0).astype(np.uint8), "plant": ids}, {"plants": plants})

    def load(self, index, bands):
        frame = self.drawn(index)
        if self.synthetic:
            return frame
        frame.label[:, :3] = IGNORE
        return ag.Frame({"rgb": frame.rgb, "label": frame.label})


def stem_error(model):
    """The median distance from a true stem to the nearest that is found, on unseen frames."""
    errors = []
    for frame in map(Discs(True, 100).drawn, range(8)):
        image = model.inputs.prepare(frame, None)
        found = find_plants(model.maps(image), image, model.classes, frame.label).stems
        errors += [np.nanmin(np.hypot(*(found - plant["stem"]["pixel"]).T)) for plant in frame.meta["plants"]]
    return np.median(errors)


@pytest.fixture(scope="module")
def taught(tmp_path_factory, small_runs):
    out = tmp_path_factory.mktemp("taught")
    ag.train(Discs(True), out, network="untrained:convnext", steps=150)
    return out


def test_stems_are_learned_from_plants_and_kept_on_masks_alone(taught, tmp_path):
    assert stem_error(ag.Model.load(taught)) < 4
    assert stem_error(ag.train(Discs(False, 50), tmp_path, init=taught, steps=40)) < 4


def test_a_run_on_model_labelled_plants_resumes_exactly(taught, tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "_CHECKPOINT_SECONDS", 0)
    job, cpu = plan_training([], others=[Discs(False)], init=taught, steps=4)[0], torch.device("cpu")

    def interrupt(done, loss):
        if done == 2:
            raise KeyboardInterrupt

    whole = trainer.train(job, tmp_path / "whole", cpu)
    with pytest.raises(KeyboardInterrupt):
        trainer.train(job, tmp_path / "parts", cpu, interrupt)
    assert trainer.train(job, tmp_path / "parts", cpu).digest() == whole.digest()


@pytest.mark.parametrize("network", ["untrained:convnext", "bonnet"])
def test_a_new_network_has_a_stem_head_only_if_its_data_teaches_it(tmp_path, network):
    for with_plants in (True, False):
        ag.train(Discs(with_plants), tmp_path / str(with_plants), network=network, steps=1)
        assert (ag.Model.load(tmp_path / str(with_plants)).net.stem_head is not None) == with_plants


def test_a_schedule_without_stems_leaves_the_head_behind(taught, tmp_path):
    schedule = replace(PRESETS["quick"], stems=False)
    assert ag.train(Discs(True), tmp_path, init=taught, steps=1, schedule=schedule).net.stem_head is None


def test_rendered_frames_teach_stems_once_they_have_the_plant_layer(small, tmp_path):
    from agrisim.stream import RenderedFrames

    def planned(*datasets, **options):
        return plan_training(datasets, network="bonnet", steps=4, **options)[0]

    recipe = small("crop.stage=15", preset="bonn", size=(96, 64))
    ag.render_dataset(recipe, tmp_path, 2, layers=["rgb", "label"])
    before = planned(ag.open_dataset(tmp_path))
    assert Batches(before).make(0).stems is None
    key = before.key
    ag.render_dataset(recipe, tmp_path, 2, layers=["plant"])
    after = planned(ag.open_dataset(tmp_path))
    assert after.key != key
    for job in (after, planned(others=[RenderedFrames(recipe, 2, 0)])):
        assert (Batches(job).make(0).stems[:, 0] == 1).any()


def test_a_surveys_large_ids_keep_their_stems():
    frame = Discs(True).drawn(0)
    expected = PlantMap.of_rendered(frame).targets(np.eye(2, 3), 64)
    frame.layers["plant"] = frame.plant * np.uint32(2**16)
    for plant in frame.meta["plants"]:
        plant["id"] *= 2**16
    assert np.array_equal(PlantMap.of_rendered(frame).targets(np.eye(2, 3), 64), expected)


def test_no_stem_is_denied_where_nothing_is_known():
    frame, same = Discs(True).drawn(0), np.eye(2, 3)
    frame.label[:, 32:] = IGNORE
    targets = crop_targets(PlantMap.of_rendered(frame), same, frame.label)
    assert (targets[0] == 1).sum() == 2
    assert (targets[0, :, 8:] == UNKNOWN).sum() == 16 * 8 - 1
    unknown = torch.from_numpy(crop_targets(None, same, frame.label))[None]
    assert stem_loss(torch.ones(1, 3, 16, 16), unknown) == 0
