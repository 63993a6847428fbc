"""What a camera sees: its pose, its projection and its patch of ground."""

import functools
import math
from typing import NamedTuple

import cv2
import numpy as np
from pyrr import matrix33

from agrisim.recipe.camera import Camera

# Plants are grown out to this many camera heights away; a view of the horizon shows bare soil beyond.
FARTHEST = 6.0


class Bounds(NamedTuple):
    x0: float
    y0: float
    x1: float
    y1: float

    @classmethod
    def around(cls, points: np.ndarray) -> "Bounds":
        return cls(*points[:, :2].min(0).tolist(), *points[:, :2].max(0).tolist())

    @property
    def corners(self) -> np.ndarray:
        return np.array([[x, y, 0] for x in (self.x0, self.x1) for y in (self.y0, self.y1)])

    @property
    def area(self) -> float:
        return (self.x1 - self.x0) * (self.y1 - self.y0)

    def grown(self, margin: float) -> "Bounds":
        return Bounds(self.x0 - margin, self.y0 - margin, self.x1 + margin, self.y1 + margin)


def plane_rotation(radians: float) -> np.ndarray:
    """From the ground to axes turned by this angle."""
    return np.array([[math.cos(radians), math.sin(radians)], [-math.sin(radians), math.cos(radians)]])


def _turn(axis: int, degrees: float) -> np.ndarray:
    # pyrr's matrices act on row vectors.
    return matrix33.create_from_axis_rotation(np.eye(3)[axis], math.radians(degrees)).T


class View:
    """Camera axes are OpenCV's: x right, y down the image, z forward."""

    def __init__(self, camera: Camera) -> None:
        self.lens = lens = camera.lens
        self.size = (lens.width, lens.height)
        self.position = np.array([camera.x, camera.y, camera.height])
        self.rotation = _turn(2, camera.heading) @ _turn(0, 180 + camera.tilt) @ _turn(2, camera.roll)
        """Camera to world."""
        self.metres_per_pixel = camera.height / math.cos(math.radians(camera.tilt)) / lens.fx
        """At the image's centre."""

        rim = np.array([(u, v) for u in (0, 0.5, 1) for v in (0, 0.5, 1)]) * self.size - 0.5
        tangents = cv2.undistortPoints(rim[:, None], lens.matrix, np.array(lens.distortion))[:, 0]
        (left, top), (right, bottom) = tangents.min(0) * 1.02, tangents.max(0) * 1.02
        corners = (
            np.array([[left, top, 1], [right, top, 1], [right, bottom, 1], [left, bottom, 1]])
            @ self.rotation.T
        )
        inward = np.cross(corners, np.roll(corners, -1, 0))
        self._sides = inward / np.linalg.norm(inward, axis=1, keepdims=True)
        drop = np.maximum(-corners[:, 2:], np.linalg.norm(corners[:, :2], axis=1, keepdims=True) / FARTHEST)
        self.footprint = self.position + corners * camera.height / drop
        self.footprint[:, 2] = 0
        self.bounds = Bounds.around(np.vstack([self.footprint, self.position]))

    @property
    def ground_area(self) -> float:
        return float(np.linalg.norm(np.cross(*(self.footprint[2:] - self.footprint[:2])))) / 2

    def sees(self, points: np.ndarray, radius: np.ndarray, cast: np.ndarray) -> np.ndarray:
        """Whether a ball may show anywhere on its way from `points` to `points + cast`."""
        inside = (points - self.position) @ self._sides.T + np.maximum(cast @ self._sides.T, 0)
        return inside.min(1) > -radius

    def depth(self, points: np.ndarray) -> np.ndarray:
        return (points - self.position) @ self.rotation[:, 2]

    def project(self, points: np.ndarray) -> np.ndarray:
        """Pixel positions, with the top left pixel's centre at (0, 0)."""
        local = (points - self.position) @ self.rotation
        tangents = local[:, :2] / np.maximum(local[:, 2:], 1e-3)
        # Past the corners a lens polynomial means nothing, and may fold a point back into the image.
        beyond = np.maximum(np.linalg.norm(tangents, axis=1, keepdims=True) / self.corner_radius, 1)
        rays = np.hstack([tangents / beyond, np.ones_like(beyond)])
        if not len(rays):
            return np.zeros((0, 2))
        lens, still = self.lens, np.zeros(3)
        pixels = cv2.projectPoints(rays, still, still, lens.matrix, np.array(lens.distortion))[0][:, 0]
        return (pixels - (lens.cx, lens.cy)) * beyond + (lens.cx, lens.cy)

    @functools.cached_property
    def corner_radius(self) -> float:
        return (self.lens.corner_radius() or 0) * 1.01
