"""How a lens maps directions to pixels, in OpenCV's two camera models, or orthographically."""

import functools
import math
from typing import Literal, NamedTuple

import numpy as np

Projection = Literal["perspective", "fisheye", "orthographic"]
_WIDEST = math.radians(165)  # off a fisheye's axis
_CALIBRATED = math.radians(110)


class Lens(NamedTuple):
    """Pixel centres lie at whole numbers. An orthographic lens has its focal lengths in pixels a metre."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = (0.0,) * 8
    """k1, k2, p1, p2, k3 to k6; or a fisheye's k1 to k4."""
    projection: Projection = "perspective"

    @property
    def matrix(self) -> np.ndarray:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    def resized(self, width: int, height: int) -> "Lens":
        """Keeps the field of view across the longer side, and the shape of a pixel."""
        scale = max(width, height) / max(self.width, self.height)
        cx = (self.cx - (self.width - 1) / 2) * scale + (width - 1) / 2
        cy = (self.cy - (self.height - 1) / 2) * scale + (height - 1) / 2
        return Lens(width, height, self.fx * scale, self.fy * scale, cx, cy, self.distortion, self.projection)

    def corner_radius(self) -> float | None:
        """How far off axis the corners look: a tangent, or a fisheye's angle. None if no ray reaches them."""
        across = (max(self.cx, self.width - 1 - self.cx) + 0.5) / self.fx
        down = (max(self.cy, self.height - 1 - self.cy) + 0.5) / self.fy
        corner = math.hypot(across, down)
        if self.projection == "fisheye":
            angles, radii, _ = _fisheye_curve(self.distortion)
            return float(np.interp(corner, radii, angles)) if corner < radii[-1] else None
        k1, k2, _, _, k3, k4, k5, k6 = self.distortion
        radius = np.linspace(0, 2.5 * corner, 501)
        seen = radius * np.polyval([k3, k2, k1, 1], radius**2) / np.polyval([k6, k5, k4, 1], radius**2)
        end = int(np.argmax(seen >= corner))
        return float(radius[end]) if end and (np.diff(seen[: end + 1]) > 0.001 * corner).all() else None

    @property
    def fisheye_limit(self) -> float:
        """The angle at which the polynomial flattens out. Past it, radius grows as the angle does."""
        return _fisheye_curve(self.distortion)[2]

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """In the camera's axes, of unit depth; a fisheye's are of unit length."""
        seen = (pixels - (self.cx, self.cy)) / (self.fx, self.fy)
        if self.projection == "fisheye":
            (angles, radii, _), radius = _fisheye_curve(self.distortion), np.hypot(*seen.T) + 1e-12
            angle = np.interp(radius, radii, angles)
            return np.column_stack([seen * (np.sin(angle) / radius)[:, None], np.cos(angle)])
        if any(self.distortion):
            x, y = bent = seen.T
            for _ in range(12):
                radial, shift = self._bending(x, y)
                x, y = (bent - shift) / radial
            seen = np.column_stack([x, y])
        return np.column_stack([seen, np.ones(len(seen))])

    def pixels(self, points: np.ndarray, corner_radius: float) -> np.ndarray:
        """Of points in the camera's axes, as shaders/common/camera.glsl projects them."""
        x, y, z = points.T
        if self.projection == "fisheye":
            (angles, radii, _), aside = _fisheye_curve(self.distortion), np.hypot(x, y) + 1e-12
            scale = np.interp(np.arctan2(aside, z), angles, radii) / aside
            x, y = x * scale, y * scale
        elif self.projection == "perspective":
            x, y = x / np.maximum(z, 1e-3), y / np.maximum(z, 1e-3)
            # Past the corners a lens polynomial means nothing, and may fold a point back into the image.
            beyond = np.maximum(np.sqrt(x * x + y * y) / corner_radius, 1)
            x, y = x / beyond, y / beyond
            radial, shift = self._bending(x, y)
            x, y = (np.array([x, y]) * radial + shift) * beyond
        return np.column_stack([x * self.fx + self.cx, y * self.fy + self.cy])

    def _bending(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
        """The radial factor and the tangential shift, at these tangents."""
        (k1, k2, p1, p2, k3, k4, k5, k6), r2 = self.distortion, x * x + y * y
        if not any(self.distortion[1:]):
            return 1 + k1 * r2, 0.0
        radial = np.polyval([k3, k2, k1, 1], r2) / np.polyval([k6, k5, k4, 1], r2)
        return radial, 2 * (p1 * y + p2 * x) * np.array([x, y]) + np.outer((p2, p1), r2)


@functools.lru_cache(8)
def _fisheye_curve(distortion: tuple[float, ...]) -> tuple[np.ndarray, np.ndarray, float]:
    """Angles, their radii in focal lengths, and the angle up to which the polynomial gives those."""
    angles = np.linspace(0, _WIDEST, 2001)
    radii = angles * np.polyval([*distortion[::-1], 1], angles**2)
    slopes = np.gradient(radii, angles)
    last = int(np.argmax((slopes < 0.25) | (slopes > 4) | (angles > _CALIBRATED)))
    radii[last:] = radii[last] + angles[last:] - angles[last]
    return angles, radii, float(angles[last])
