import gc
import runpy
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import pytest

from agrisim.prediction.video import ground
from agrisim.prediction.video.tracker import Tracker

BENCHMARKS = Path(__file__).parents[3] / "benchmarks"


def drive(strip, tops, spoil=lambda frame, picture, plants: None, hidden=lambda frame: ()):
    """The tracker, and the serials that each true plant was given."""
    tracker, serials = Tracker(), defaultdict(set)
    for frame, top in enumerate(tops):
        picture, (plants, numbers) = strip.picture(top), strip.plants(top, hidden(frame))
        spoil(frame, picture, plants)
        for number, serial in zip(numbers, tracker.add(frame, picture, plants), strict=True):
            serials[number].add(serial)
    return tracker, serials


def assert_each_counted_once(strip, tops, **faults):
    tracker, serials = drive(strip, tops, **faults)
    assert all(len(own) == 1 for own in serials.values())
    assert (len(tracker.plants()), tracker.ground.breaks) == (strip.passed(tops), 0)
    return tracker


@pytest.mark.parametrize(
    ("preset", "settings"),
    [
        ("bonn", ["survey.overlap=0.4", "weeds.per_m2=20"]),
        ("default", ["survey.overlap=0.7", "camera.tilt=20", "equipment={tines: 1, frame: 1}"]),
        ("uav", ["survey={pattern: drone, lanes: 2, overlap: 0.7, side_overlap: 0.6}"]),
    ],
)
def test_the_plants_of_a_rendered_survey_are_counted_once(renderer, small, monkeypatch, preset, settings):
    monkeypatch.syspath_prepend(BENCHMARKS)
    benchmark = runpy.run_path(str(BENCHMARKS / "tracking.py"))
    height = f"camera.height={10 if preset == 'uav' else 0.8}"
    recipe = small(*settings, height, "survey.frames=8", "crop.stage=14", preset=preset, size=(384, 288))
    frames = [renderer.render(recipe.scene(seed=3, index=index), ["rgb", "plant"]) for index in range(8)]
    truth = map(benchmark["true_plants"], frames)
    found = benchmark["score"]((f.rgb, own[0], *own) for f, own in zip(frames, truth, strict=True))
    assert found["true crops"] >= 8 and found["once"] >= found["true crops"] and not found["more"]
    # A plant that only just shows 12 pixels flickers.
    assert abs(found["crops"] - found["true crops"]) + abs(found["weeds"] - found["true weeds"]) <= 1


@pytest.mark.parametrize(
    "tops",
    [
        [0, 100, 200, 300, 400],
        [0, 30, 170, 175],
        list(range(15)),
        [0, 60, 60, 60, 60, 120, 200, 280, 360, 440, 370, 300, 230, 160, 90, 20, 110, 200, 290, 380, 470],
    ],
    ids=["two plants a frame", "a jump", "a crawl", "stopping and reversing"],
)
def test_ids_last_however_the_camera_moves(strip, tops):
    assert_each_counted_once(strip, tops)


def test_soil_that_repeats_does_not_mislead(furrowed):
    assert_each_counted_once(furrowed, [0, 60, 60, 130, 180, 260, 330])


def test_the_robots_own_parts_are_not_taken_for_the_ground(strip):
    parts = np.random.default_rng(1).integers(0, 2, (64, 30, 1), np.uint8).repeat(3, 0).repeat(3, 1) * 255

    def mount(frame, picture, plants):
        picture[:, :90] = np.roll(parts, frame % 2, 0)

    assert_each_counted_once(strip, [0, 70, 140, 140, 140, 145, 210, 280], spoil=mount)


def test_missed_sightings_are_bridged_and_flickers_are_not_counted(strip):
    def hidden(frame):
        return [3] * (2 <= frame <= 4) + [4] * (frame != 6)

    tracker, serials = drive(strip, range(0, 200, 20), hidden=hidden)
    counted = {plant.serial for plant in tracker.plants()}
    assert len(serials[3]) == 1 and serials[3] <= counted and not serials[4] & counted
    assert len(counted) == strip.passed(range(0, 200, 20)) - 1


@pytest.mark.parametrize(("tops", "counted"), [([0], False), ([0, 0, 0], True)])
def test_a_faint_plant_counts_only_once_it_is_seen_again(strip, tops, counted):
    def fade(frame, picture, plants):
        plants.confidence[:] = 0.2

    assert len(drive(strip, tops, fade)[0].plants()) == counted * strip.passed([0])


def test_the_class_is_voted_and_a_stop_does_not_outvote_the_drive(strip):
    def confuse(frame, picture, plants):
        if frame >= 6:
            plants.kind[:] = 3 - plants.kind

    tracker = assert_each_counted_once(strip, [0, 8, 16, 24, 32, 40, *[48] * 10], spoil=confuse)
    assert [plant.kind for plant in tracker.plants()][:3] == [1, 2, 1]
    assert all(plant.best.frame < 6 for plant in tracker.plants()[:3])


def test_blurred_frames_count_nothing_twice(strip):
    def blur(frame, picture, plants):
        if frame in (2, 3):
            picture[:] = cv2.blur(picture, (61, 61)) * (frame - 2)

    tracker, _ = drive(strip, range(0, 210, 30), spoil=blur)
    assert len(tracker.plants()) == strip.passed(range(0, 210, 30))
    assert (tracker.ground.breaks, tracker.ground.unplaced) == (0, 2)


def test_frames_that_do_not_overlap_are_counted_apart(strip):
    tracker, _ = drive(strip, [0, 300, 600])
    assert (len(tracker.plants()), tracker.ground.breaks) == (strip.passed([0, 300, 600]), 2)


def test_old_ground_is_forgotten_but_not_its_plants(strip, monkeypatch):
    monkeypatch.setattr(ground, "MOST_KEYFRAMES", 4)
    monkeypatch.setattr("agrisim.prediction.video.tracker._REMEMBERED", 3)
    tracker = assert_each_counted_once(strip, range(0, 1200, 80))
    gc.collect()
    assert sum(type(thing) is ground.Keyframe for thing in gc.get_objects()) == 4 < len(tracker.plants())
