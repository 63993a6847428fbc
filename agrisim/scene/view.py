"""What a camera sees: its pose, its projection and its patch of ground."""

import functools
import math
from typing import NamedTuple

import cv2
import numpy as np
from pyrr import matrix33

from agrisim.recipe.camera import Camera

NEARBY = 6.0
"""Camera heights. The footprint ends there, though the view may go on to the horizon."""
_FLAT_TILT, _FLAT_CORNER = 30, 66  # degrees from straight down, of the axis and of any ray in a plain view
_SAMPLES = 13, 49  # rays across and down the image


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


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))


class View:
    """Camera axes are OpenCV's: x right, y down the image, z forward. The ground rises by `slope` a metre."""

    def __init__(self, camera: Camera, slope: tuple[float, float] = (0, 0)) -> None:
        self.lens = lens = camera.lens
        self.size, self.height, self.slope = (lens.width, lens.height), camera.height, np.array(slope, float)
        self.orthographic, self.fisheye = lens.projection == "orthographic", lens.projection == "fisheye"
        self.tilt: float = 0 if self.orthographic else camera.tilt
        roll = 0 if self.orthographic else camera.roll
        self.heading = camera.heading
        self.position = np.array([camera.x, camera.y, camera.height + self.slope @ (camera.x, camera.y)])
        self.rotation = _turn(2, camera.heading) @ _turn(0, 180 + self.tilt) @ _turn(2, roll)
        """Camera to world."""
        self.finest = 1 / lens.fx if self.orthographic else camera.height / lens.fx
        """Metres a pixel at the distance of the camera's height."""
        self.metres_per_pixel = self.finest / max(math.cos(math.radians(self.tilt)), 1 / NEARBY)
        """At the image's centre."""

        rim = np.array([(u, v) for u in (0, 0.5, 1) for v in (0, 0.5, 1)]) * self.size - 0.5
        local = lens.rays(rim)
        tangents = local[:, :2] / np.maximum(local[:, 2:], 0.2)
        (left, top), (right, bottom) = tangents.min(0) * 1.02, tangents.max(0) * 1.02
        corners = np.array([[left, top, 1], [right, top, 1], [right, bottom, 1], [left, bottom, 1]])
        starts, rays = self._in_world(corners)
        after = np.roll(corners @ self.rotation.T, -1, 0)
        inward = np.cross(rays, after - corners @ self.rotation.T)
        self._sides = inward / _lengths(inward)[:, None]
        self._side_offsets = np.sum(self._sides * starts, 1)
        self.footprint = self._landing(starts, rays, NEARBY * camera.height)
        self.bounds = Bounds.around(np.vstack([self.footprint, self.position]))

    def _in_world(self, local: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.orthographic:
            starts = self.position + (local * (1, 1, 0)) @ self.rotation.T
            return starts, np.broadcast_to(self.rotation[:, 2], starts.shape)
        return np.broadcast_to(self.position, local.shape), local @ self.rotation.T

    def _drops(self, rays: np.ndarray) -> np.ndarray:
        return rays[:, :2] @ self.slope - rays[:, 2]

    def _landing(self, starts: np.ndarray, rays: np.ndarray, radius: float) -> np.ndarray:
        drop = np.maximum(self._drops(rays), _lengths(rays[:, :2]) * self.height / radius + 1e-12)
        level = starts[:, :2] + rays[:, :2] * (self.height / drop)[:, None]
        return np.column_stack([level, level @ self.slope])

    def ground_at(self, pixels: np.ndarray, radius: float) -> np.ndarray:
        """Where these pixels' rays meet the ground, or pass `radius` metres from the camera's foot."""
        return self._landing(*self._in_world(self.lens.rays(pixels)), radius)

    def pixel_grid(self, columns: int, rows: int) -> np.ndarray:
        """From corner to corner, row by row."""
        return (
            np.dstack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows))).reshape(-1, 2)
            * self.size
            - 0.5
        )

    @functools.cached_property
    def _samples(self) -> tuple[np.ndarray, np.ndarray]:
        return self._in_world(self.lens.rays(self.pixel_grid(*_SAMPLES)))

    @functools.cached_property
    def descents(self) -> np.ndarray:
        """For a grid of rays over the image, about the sine of the angle at which each meets the ground."""
        rays = self._samples[1]
        return (self._drops(rays) / _lengths(rays)).reshape(_SAMPLES[::-1])

    @property
    def sees_horizon(self) -> bool:
        return bool(self.descents.min() < 0.01)

    @functools.cached_property
    def oblique(self) -> bool:
        """Whether near and far ground differ too much for one level of detail."""
        steepest = math.cos(math.radians(_FLAT_CORNER))
        return self.fisheye or abs(self.tilt) > _FLAT_TILT or bool(self.descents.min() < steepest)

    def ground_within(self, distance: float) -> np.ndarray:
        """Points around the ground in view that lies within this distance, or else its footprint."""
        if not self.oblique or math.isinf(distance):
            return self.footprint
        return self._landing(*self._samples, math.sqrt(max(distance**2 - self.height**2, 1e-4)))

    def bounds_within(self, distance: float) -> Bounds:
        return Bounds.around(np.vstack([self.ground_within(distance), self.position]))

    def area_within(self, distance: float) -> float:
        points = (self.ground_within(distance) - self.position)[:, :2].astype(np.float32)
        return cv2.contourArea(cv2.convexHull(points))

    @property
    def ground_area(self) -> float:
        return float(np.linalg.norm(np.cross(*(self.footprint[2:] - self.footprint[:2])))) / 2

    def sees(self, points: np.ndarray, radius: np.ndarray, cast: np.ndarray) -> np.ndarray:
        """Whether a ball may show anywhere on its way from `points` to `points + cast`."""
        if self.fisheye:
            local, radius = (points + cast / 2 - self.position) @ self.rotation, radius + _lengths(cast) / 2
            beyond = np.arctan2(_lengths(local[:, :2]), local[:, 2]) - self.corner_radius
            return _lengths(local) * np.sin(np.minimum(beyond, np.pi / 2).clip(0)) < radius
        inside = self._sides @ points.T + np.maximum(self._sides @ np.atleast_2d(cast).T, 0)
        return (inside - self._side_offsets[:, None]).min(0) > -radius

    def distance(self, points: np.ndarray) -> np.ndarray:
        return _lengths(points - self.position)

    def depth(self, points: np.ndarray) -> np.ndarray:
        """Along the optical axis, or along the ray of a fisheye."""
        return self.distance(points) if self.fisheye else (points - self.position) @ self.rotation[:, 2]

    def pixel_size(self, points: np.ndarray) -> np.ndarray:
        """Metres a pixel at these points, across the ray."""
        if self.orthographic:
            return np.full(len(points), self.finest)
        return np.maximum(self.depth(points), 0.01) / self.lens.fx

    def project(self, points: np.ndarray) -> np.ndarray:
        """Pixel positions, with the top left pixel's centre at (0, 0)."""
        return self.lens.pixels((points - self.position) @ self.rotation, self.corner_radius)

    @functools.cached_property
    def corner_radius(self) -> float:
        return (self.lens.corner_radius() or 0) * 1.01
