import struct

import cv2
import numpy as np
import pytest

from agrisim.errors import AgrisimError
from agrisim.io.recordings import is_recording, open_recording
from agrisim.io.shots import DamagedRecording


def picture(number):
    """Noise with a red top left corner, and a bottom right one whose grey tells the number."""
    rgb = np.random.default_rng(number).integers(90, 140, (48, 64, 3), np.uint8)
    rgb[:16, :16], rgb[-16:, -16:] = (250, 0, 0), 6 * number
    return rgb


def film(path, codec="mp4v", frames=40):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), 10, (64, 48))
    for number in range(frames):
        writer.write(picture(number)[..., ::-1].copy())
    writer.release()
    return path


@pytest.mark.parametrize("name", ["row 1.MP4", "Rübe %03d.mov", "a.AVI", "a.mkv"])
def test_each_container_gives_its_frames_with_their_times(tmp_path, name):
    path = film(tmp_path / name)
    assert is_recording(path) and open_recording(path).bands == ("rgb",)
    video = open_recording(path)
    shots = list(video.shots(lambda number: number % 13 == 0))
    assert [(shot.number, round(shot.time, 2)) for shot in shots] == [(0, 0), (13, 1.3), (26, 2.6), (39, 3.9)]
    assert (video.length, video.rate, video.notes) == (40, 10, [])
    for shot in shots:
        assert np.allclose(shot.bands["rgb"][8, 8], (250, 0, 0), atol=12)
        assert abs(shot.bands["rgb"][-8, -8].mean() - 6 * shot.number) < 6


def test_a_phone_held_upright_gives_upright_frames(tmp_path):
    path = film(tmp_path / "phone.mp4", frames=2)
    content = bytearray(path.read_bytes())
    quarter_turn_clockwise = (0, 1 << 16, 0, -1 << 16, 0, 0, 0, 0, 1 << 30)
    struct.pack_into(">9i", content, content.index(b"tkhd") + 44, *quarter_turn_clockwise)
    path.write_bytes(content)
    rgb = next(open_recording(path).shots()).bands["rgb"]
    assert rgb.shape == (64, 48, 3) and np.allclose(rgb[8, -8], (250, 0, 0), atol=12)


@pytest.mark.parametrize("name", ["a.avi", "a.mkv"])
def test_a_cut_off_video_gives_its_start_and_says_so(tmp_path, name, capfd):
    path = film(tmp_path / name, "MJPG")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    video = open_recording(path)
    count = len(list(video.shots()))
    assert 15 < count < 30
    assert video.notes == [f"{path} is cut off: {count} frames could be read"]
    assert capfd.readouterr().err == ""


def test_a_trimmed_video_is_not_taken_for_a_damaged_one(tmp_path):
    path = film(tmp_path / "trimmed.mp4")
    content = bytearray(path.read_bytes())
    struct.pack_into(">I", content, content.index(b"elst") + 12, 2000)  # Show two seconds of the four.
    path.write_bytes(content)
    video = open_recording(path)
    assert len(list(video.shots())) == 20 and not video.notes


def test_reading_goes_on_after_damage(tmp_path):
    path = film(tmp_path / "a.mov", "jpeg")
    content = bytearray(path.read_bytes())
    content[len(content) // 2 : len(content) * 5 // 8] = bytes(len(content) * 5 // 8 - len(content) // 2)
    path.write_bytes(content)
    video = open_recording(path)
    shots = list(video.shots())
    assert 30 < len(shots) < 40 and shots[-1].time == pytest.approx(3.9)
    assert "is damaged after" in video.notes[0]


def test_what_is_no_video_is_refused_in_one_line(tmp_path, capfd):
    path = film(tmp_path / "a.mp4")
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(DamagedRecording, match="cut off before its index"):
        open_recording(path)
    path.write_text("ffconcat version 1.0\nfile b.mp4\n")
    film(tmp_path / "b.mp4")
    with pytest.raises(DamagedRecording, match="is not an MP4"):
        open_recording(path)
    with pytest.raises(AgrisimError, match="does not exist"):
        open_recording(tmp_path / "c.mp4")
    assert not is_recording(tmp_path) and capfd.readouterr().err == ""
