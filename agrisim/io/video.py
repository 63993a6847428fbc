"""Video files, through OpenCV's FFmpeg."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import cv2
import numpy as np

from agrisim.errors import AgrisimError
from agrisim.io.containers import is_container, is_cut_off
from agrisim.io.shots import Bands, DamagedRecording, Recording
from agrisim.wording import counted

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm")
_MOST_FAILURES = 1000  # In a row. OpenCV reports a damaged frame as it does the end of the file.
_USUAL_RATE = 25.0

os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # A damaged file gets one line, from here.


class Video(Recording):
    bands = ("rgb",)

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with self._capture() as capture:
            rate, claimed = capture.get(cv2.CAP_PROP_FPS), capture.get(cv2.CAP_PROP_FRAME_COUNT)
        self.rate = rate if 0 < rate < 1000 else _USUAL_RATE
        # A recorder that was stopped short has not written the length.
        self.length = int(claimed) if 0 < claimed < 2**31 else sum(1 for _ in self._frames())

    @contextmanager
    def _capture(self) -> Iterator[cv2.VideoCapture]:
        try:
            with self.path.open("rb") as file:
                start = file.read(8)
        except OSError as error:
            raise DamagedRecording(f"{self.path} cannot be read: {error.strerror}") from None
        # FFmpeg goes by content, and would follow a playlist that is named .mp4 to other files.
        if not is_container(start):
            raise DamagedRecording(f"{self.path} is not an MP4, MOV, AVI or MKV video: replace or remove it")
        with _quietly():
            capture = cv2.VideoCapture(str(self.path.absolute()), cv2.CAP_FFMPEG)
        try:
            if not capture.isOpened():
                raise DamagedRecording(
                    f"{self.path} holds no video, or was cut off before its index: replace or remove it"
                )
            capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
            yield capture
        finally:
            capture.release()

    def _frames(self) -> Iterator[tuple[int, float, Callable[[], Bands | None]]]:
        with self._capture() as capture:

            def decode() -> Bands | None:
                found, bgr = capture.retrieve()
                return {"rgb": cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)} if found else None

            number, failures, time = 0, 0, 0.0
            while failures < _MOST_FAILURES:
                if not capture.grab():
                    failures += 1
                    continue
                if failures:
                    self._notes.setdefault("damaged", f"is damaged after {time:.1f} s: frames are missing")
                failures, time = 0, capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
                yield number, time, decode
                number += 1
        with self.path.open("rb") as file:
            if is_cut_off(file):
                self._notes["damaged"] = f"is cut off: {counted(number, 'frame')} could be read"


def write_video(path: Path, pictures: Iterable[np.ndarray], rate: float) -> None:
    """8-bit RGB pictures of one size, as MPEG-4 in MP4. An odd last row or column is dropped."""
    with ExitStack() as stack:
        writer = None
        for picture in pictures:
            if writer is None:
                codec, size = cv2.VideoWriter.fourcc(*"mp4v"), picture.shape[1::-1]
                rate = round(min(max(rate, 1), 240), 2)
                writer = cv2.VideoWriter(str(path.absolute()), cv2.CAP_FFMPEG, codec, rate, size)
                stack.callback(writer.release)
                if not writer.isOpened():
                    raise AgrisimError(f"OpenCV cannot write {path}: check that the disk has room")
            writer.write(cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))


@contextmanager
def _quietly() -> Iterator[None]:
    before = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    try:
        yield
    finally:
        cv2.utils.logging.setLogLevel(before)
