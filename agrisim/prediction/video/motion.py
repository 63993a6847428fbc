"""How the ground moved between two frames, from the corners that both show.

Corners are matched by their looks, so the frames may be far apart or turned.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

# Lengths are in the pixels of a frame shrunk to this long side.
_SIDE = 512
_CORNERS = 1200
_STILL = 4.0  # A robot's parts shake this much.
_TOLERANCE = 3.0  # Clods stand out of the ground's plane.
_LEAST_MATCHES = 12
_SMALL_PATCH = 0.15  # Of the frame's area.
_CELLS = 8  # Along each side, to judge how much of the frame some corners cover.


def moved(points: np.ndarray, homography: np.ndarray) -> np.ndarray:
    """N×2 points after a homography. Those beyond its horizon end up far away."""
    projected = points @ homography[:, :2].T + homography[:, 2]
    return projected[:, :2] / np.maximum(projected[:, 2:], 1e-6)


def within(points: np.ndarray, size: tuple[int, int], margin: float = 0) -> np.ndarray:
    return np.asarray(((points >= margin - 0.5) & (points <= np.subtract(size, margin + 0.5))).all(-1))


def overlap(homography: np.ndarray, size: tuple[int, int]) -> float:
    """The share of a frame that a homography keeps in view."""
    return float(within(moved(_GRID * size, homography), size).mean())


_GRID = (np.indices((20, 20)).reshape(2, -1).T + 0.5) / 20


def shrunk_grey(picture: np.ndarray) -> np.ndarray:
    factor = _SIDE / max(picture.shape[:2])
    size = [max(1, round(side * factor)) for side in picture.shape[1::-1]]
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    return cv2.resize(grey, size, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR)


@dataclass(frozen=True)
class Corners:
    size: tuple[int, int]
    """The frame's width and height."""
    points: np.ndarray
    """N×2, in the frame's own pixels."""
    looks: np.ndarray
    """Their ORB descriptors."""
    on_plant: np.ndarray

    @classmethod
    def of(cls, picture: np.ndarray, plants: np.ndarray | None = None) -> Self:
        """Of an 8-bit RGB picture. `plants` is not zero where it shows one."""
        size, grey = (picture.shape[1], picture.shape[0]), shrunk_grey(picture).astype(np.float32)
        # With contrast made even, dim soil has as many corners as a bright tine.
        detail = cv2.GaussianBlur(grey, (0, 0), 0.8) - cv2.blur(grey, (15, 15))
        even = detail / (cv2.blur(np.abs(detail), (31, 31)) + 0.5)
        orb = cv2.ORB.create(_CORNERS, 1.3, 3, edgeThreshold=12, patchSize=25, fastThreshold=12)
        found, looks = orb.detectAndCompute(np.clip(128 + 30 * even, 0, 255).astype(np.uint8), None)
        if not found:
            return cls(size, np.zeros((0, 2), np.float32), np.zeros((0, 32), np.uint8), np.zeros(0, bool))
        points = np.add(cv2.KeyPoint.convert(found), 0.5) * np.divide(size, grey.shape[::-1]) - 0.5
        column, row = points.round().astype(int).T
        on_plant = np.zeros(len(points), bool) if plants is None else plants[row, column] > 0
        return cls(size, points.astype(np.float32), looks, on_plant)


@dataclass(frozen=True)
class Motion:
    homography: np.ndarray
    """From one frame's pixels to another's, for points on the ground."""
    rigid: np.ndarray
    """The nearest shift and turn, as 3×3. Unlike homographies, these can be chained over a whole field."""

    def inverse(self) -> "Motion":
        return Motion(np.linalg.inv(self.homography), np.linalg.inv(self.rigid))


STANDING = Motion(np.eye(3), np.eye(3))


def motion_between(one: Corners, other: Corners) -> Motion | None:
    """None if the frames show no ground in common."""
    if min(len(one.points), len(other.points)) < _LEAST_MATCHES:
        return None
    # A corner with a look-alike, as in a tyre's track, says nothing.
    nearest = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(one.looks, other.looks, 2)
    pairs = [(a.queryIdx, a.trainIdx) for a, b in nearest if a.distance < 0.85 * b.distance]
    here, there = np.array(pairs, int).reshape(-1, 2).T
    start, end, leaf = one.points[here], other.points[there], one.on_plant[here]
    unit = max(one.size) / _SIDE
    still = np.hypot(*(end - start).T) < _STILL * unit

    def fitted(chosen: np.ndarray) -> tuple[Motion, np.ndarray] | None:
        return _fit(start[chosen], end[chosen], _TOLERANCE * unit)

    def cover(points: np.ndarray) -> int:
        return len(np.unique((points * _CELLS // one.size) @ [1, _CELLS]))

    # Leaves are nearer than the ground and pass faster, so they serve only where they hide it.
    moving = fitted(~still & ~leaf)
    # A fit to one patch of soil may be far off in the rest of the frame.
    spanned = _span(moving[1]) if moving else 0
    if spanned < _SMALL_PATCH * np.prod(one.size) and (whole := fitted(~still)):
        moving = whole if _span(whole[1]) >= 2 * spanned else moving
    # What stays in place is the robot, unless it is most of the frame or has plants on it.
    stands = cover(start[still]) > cover(one.points) / 2 or np.count_nonzero(still & leaf) >= _LEAST_MATCHES
    if moving and not (stands and cover(start[still]) > 4 * cover(moving[1])):
        return moving[0]
    standing = fitted(still) if stands else None
    return standing and standing[0]


def _span(points: np.ndarray) -> float:
    return cv2.contourArea(cv2.convexHull(points))


def _fit(start: np.ndarray, end: np.ndarray, tolerance: float) -> tuple[Motion, np.ndarray] | None:
    """The motion that most pairs agree on, and where those pairs start."""
    if len(start) < _LEAST_MATCHES:
        return None
    # Two pairs fix a similarity, so it is found among many false ones. It fits a tilted camera only roughly.
    rough, near = cv2.estimateAffinePartial2D(start, end, ransacReprojThreshold=5 * tolerance)
    if rough is None or near.sum() < _LEAST_MATCHES or not 0.25 < np.linalg.det(rough[:, :2]) < 4:
        return None
    homography, chosen = np.vstack([rough, [0, 0, 1]]), near.ravel() > 0
    for method, reach in ((cv2.RANSAC, 3 * tolerance), (cv2.RANSAC, tolerance), (0, tolerance)):
        refined = cv2.findHomography(start[chosen], end[chosen], method, tolerance, maxIters=300)[0]
        if refined is None:
            return None
        homography = refined
        chosen = np.hypot(*(moved(start, homography) - end).T) < reach
        # Many corners may resemble the same one.
        if len(np.unique(end[chosen] // tolerance, axis=0)) < _LEAST_MATCHES:
            return None
    return Motion(homography, _rigid(start[chosen], end[chosen])), start[chosen]


def _rigid(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    a, b = start @ [1, 1j], end @ [1, 1j]
    turn = np.exp(1j * np.angle(np.vdot(a - a.mean(), b - b.mean())))
    shift = b.mean() - turn * a.mean()
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag], [0, 0, 1]])
