import subprocess
import sys

import cv2
import numpy as np
import pytest

from agrisim.datasets.read.photos import find_images
from agrisim.errors import AgrisimError
from agrisim.io.video import write_video
from agrisim.prediction.video.frames import write_frames


def test_frames_are_sharp_and_spread_over_the_ground_not_the_time(strip, tmp_path):
    tops = [0] * 15 + list(range(0, 800, 40))
    pictures = [cv2.blur(strip.picture(top), (1, 1 + 4 * (n % 3 == 0))) for n, top in enumerate(tops)]
    write_video(tmp_path / "row.mp4", pictures, 10)
    photos, notes = write_frames(tmp_path / "row.mp4", tmp_path / "photos", 4)
    numbers = [int(photo.stem.removeprefix("row_")) for photo in photos]
    places = [tops[number] for number in numbers]
    assert len(numbers) == 4 and all(number % 3 for number in numbers) and not notes
    assert np.diff(places).min() >= 80 and places[0] < 240 and places[-1] > 520
    assert [sample.image for sample in find_images(tmp_path / "photos")] == photos


def test_ground_is_written_once_and_nothing_is_replaced(strip, tmp_path):
    write_video(path := tmp_path / "row.mp4", map(strip.picture, [0, 0, 100, 100, 0, 0]), 10)
    photos = write_frames(path, tmp_path / "photos", 20).photos
    assert len(photos) == 2 and write_frames(path, tmp_path / "photos", 20).photos == photos
    photos[0].write_bytes(b"edited")
    with pytest.raises(AgrisimError, match="exists"):
        write_frames(path, tmp_path / "photos", 20)
    assert photos[0].read_bytes() == b"edited"


def test_it_needs_no_torch():
    code = "import sys, agrisim.prediction.video.frames; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
