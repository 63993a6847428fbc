"""Where each frame lies on the ground that has been seen so far.

Some frames are kept as keyframes, linked to those that they overlap. A frame is placed against a keyframe
rather than its predecessor, so errors do not add up at a crawl or a stop. A new keyframe is also linked to
old ones nearby, which is how ground is known again after reversing, or from the next lane.
"""

import math
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from agrisim.prediction.video.motion import STANDING, Corners, Motion, motion_between, moved, overlap

MOST_KEYFRAMES = 500  # of 50 kB
_NEW_KEYFRAME = 0.8  # The overlap with the last one below which a frame becomes one.
_LEAST_SHARED = 0.2  # The overlap with an old keyframe from which a link is tried.
_MOST_DRIFT = 0.35  # Of the frame's long side: how far from its reckoned place old ground may be found.
_TRIED_LINKS = 2
_PATIENCE = 60  # Frames for which lost ground is looked for.


class _Link(NamedTuple):
    homography: np.ndarray
    doubt: float


@dataclass(eq=False)
class Keyframe:
    corners: Corners
    pose: np.ndarray
    """Roughly, from its pixels to those of the first frame of its stretch."""
    stretch: int
    """Frames that are joined by overlaps share this number."""
    links: dict["Keyframe", _Link] = field(default_factory=dict, repr=False)
    """From each neighbour's pixels to its own."""


@dataclass(frozen=True)
class Place:
    """Where one frame is."""

    keyframe: Keyframe
    views: dict[Keyframe, np.ndarray]
    """From each keyframe that the frame overlaps, the homography to the frame."""
    centre: np.ndarray
    """Roughly, in the pixels of the first frame of its stretch."""
    forgotten: list[Keyframe]
    """Too old to be kept."""
    withdrawn: list[Keyframe]
    """Of blurred or covered frames, which now turn out to lie within a stretch, at places unknown."""


class Ground:
    def __init__(self) -> None:
        self.breaks = 0
        """How often a frame shared no ground with those before it."""
        self.unplaced = 0
        """Frames that were withdrawn."""
        self._keyframes: deque[Keyframe] = deque()
        self._last: tuple[Corners, Motion] | None = None  # The last frame, and the way from its keyframe.
        self._frames = self._followed = 0  # In all, and in this stretch.
        self._lost: tuple[Keyframe, int, int] | None = None  # Where, at which frame, after how many breaks.

    def place(self, corners: Corners) -> Place:
        withdrawn = self._recover(corners)
        motion = self._follow(corners)
        self._frames, self._followed = self._frames + 1, self._followed + 1
        if motion is None:
            self._break(corners)
        elif overlap(motion.homography, corners.size) < _NEW_KEYFRAME:
            self._keep(corners, motion)
            motion = None
        self._last = (corners, motion) if motion else None
        motion, keyframe = motion or STANDING, self._keyframes[-1]
        forgotten = [self._keyframes.popleft() for _ in range(len(self._keyframes) - MOST_KEYFRAMES)]
        _unlink(forgotten)
        views = {other: view for other, (view, _) in _views(keyframe, motion.homography).items()}
        centre = _centre(keyframe.pose @ motion.inverse().rigid, corners.size)
        return Place(keyframe, views, centre, forgotten, withdrawn)

    def _follow(self, corners: Corners) -> Motion | None:
        """From the newest keyframe."""
        motion = motion_between(self._keyframes[-1].corners, corners) if self._keyframes else None
        if motion is None and self._last:  # After a jump, the last frame may be nearer than its keyframe.
            self._keep(*self._last)
            return motion_between(self._keyframes[-1].corners, corners)
        return motion

    def _keep(self, corners: Corners, motion: Motion) -> None:
        last = self._keyframes[-1]
        new = Keyframe(corners, last.pose @ motion.inverse().rigid, last.stretch)
        _link(last, new, motion)
        self._link_back(new)
        self._keyframes.append(new)

    def _link_back(self, new: Keyframe) -> None:
        """To the nearest old keyframe to which the links so far are a long way round."""
        size, views, shares = new.corners.size, _views(new, np.eye(3)), {}
        centre, to_new = _centre(new.pose, size), np.linalg.inv(new.pose)
        for old in self._keyframes:
            if old.stretch == new.stretch and math.dist(_centre(old.pose, size), centre) < max(size):
                share = overlap(to_new @ old.pose, size)
                if share > _LEAST_SHARED and (old not in views or views[old].doubt > 3 * _doubt(share)):
                    shares[old] = share
        for old in sorted(shares, key=shares.__getitem__, reverse=True)[:_TRIED_LINKS]:
            if found := motion_between(old.corners, new.corners):
                pose, frame = old.pose @ found.inverse().rigid, np.array([(0, 0), size])
                # Ground that only looks the same lies somewhere else.
                if np.abs(moved(frame, pose) - moved(frame, new.pose)).max() < _MOST_DRIFT * max(size):
                    _link(old, new, found)
                    new.pose = pose
                    return

    def _break(self, corners: Corners) -> None:
        if self._keyframes:
            if self._lost is None or self._followed > 3:
                self._lost = self._keyframes[-1], self._frames - 1, self.breaks
            self.breaks, self._followed = self.breaks + 1, 1
        self._keyframes.append(Keyframe(corners, np.eye(3), self._frames))

    def _recover(self, corners: Corners) -> list[Keyframe]:
        """If this frame shows the ground that was lost, go back to there."""
        if self._lost is None:
            return []
        keyframe, frames, breaks = self._lost
        if self._frames - frames > _PATIENCE:
            self._lost = None
        if self._lost is None or not motion_between(keyframe.corners, corners):
            return []
        withdrawn = []
        while self._keyframes[-1] is not keyframe:
            withdrawn.append(self._keyframes.pop())
        self.breaks, self.unplaced = breaks, self.unplaced + self._frames - frames
        self._lost = self._last = None
        return withdrawn


def _centre(pose: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return moved(np.array([size]) / 2, pose)[0]


def _link(old: Keyframe, new: Keyframe, motion: Motion) -> None:
    doubt = _doubt(overlap(motion.homography, new.corners.size))
    new.links[old], old.links[new] = (
        _Link(motion.homography, doubt),
        _Link(motion.inverse().homography, doubt),
    )


def _unlink(keyframes: list[Keyframe]) -> None:
    for keyframe in keyframes:
        while keyframe.links:
            del keyframe.links.popitem()[0].links[keyframe]


def _doubt(share: float) -> float:
    """Of a link between frames that overlap by this share. Beyond the overlap, a homography is a guess."""
    return 1 / max(share, 0.01) ** 2


def _views(start: Keyframe, to_frame: np.ndarray) -> dict[Keyframe, _Link]:
    """From each keyframe that overlaps a frame, the least doubtful way to it."""
    views, reached, size = {}, {start: _Link(to_frame, 0)}, start.corners.size
    while reached:
        keyframe = min(reached, key=lambda other: reached[other].doubt)
        views[keyframe] = view = reached.pop(keyframe)
        for other, link in keyframe.links.items():
            way = _Link(view.homography @ link.homography, view.doubt + link.doubt)
            better = other not in views and (other not in reached or way.doubt < reached[other].doubt)
            if better and overlap(way.homography, size):
                reached[other] = way
    return views
