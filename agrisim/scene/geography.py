"""From the field's metres to latitude and longitude on WGS 84."""

import math

import numpy as np

from agrisim.io.geotiff import EARTH_RADIUS
from agrisim.recipe.field import FieldPlan

_ECCENTRICITY_SQUARED = 6.69437999014e-3


def to_north_east_down(plan: FieldPlan) -> np.ndarray:
    """The rotation from the field's axes."""
    cos, sin = math.cos(math.radians(plan.bearing)), math.sin(math.radians(plan.bearing))
    return np.array([[-sin, cos, 0], [cos, sin, 0], [0, 0, -1]])


def locate(plan: FieldPlan, x: float, y: float) -> tuple[float, float]:
    """Degrees north and east, true to a millimetre within a kilometre of the origin."""
    assert plan.latitude is not None and plan.longitude is not None
    north, east, _ = (to_north_east_down(plan) @ (x, y, 0)).tolist()
    origin = math.radians(plan.latitude)
    flattening = 1 - _ECCENTRICITY_SQUARED * math.sin(origin) ** 2
    across = EARTH_RADIUS / math.sqrt(flattening)
    meridian = across * (1 - _ECCENTRICITY_SQUARED) / flattening
    latitude = origin + (north - east**2 * math.tan(origin) / (2 * across)) / meridian
    longitude = plan.longitude + math.degrees(east / (across * math.cos(latitude)))
    return math.degrees(latitude), (longitude + 180) % 360 - 180


def describe_position(plan: FieldPlan, position: np.ndarray, rotation: np.ndarray) -> dict[str, float]:
    """Where a camera is, and its angles as an aircraft's whose nose is the top of the image."""
    x, y, z = position.tolist()
    latitude, longitude = locate(plan, x, y)
    right, backward, below = (to_north_east_down(plan) @ rotation).T
    nose, level = -backward, math.hypot(*backward[:2]) < 1e-6
    # When the camera is level the nose points straight up, and yaw and roll are one angle.
    yaw = math.atan2(-right[0], right[1]) if level else math.atan2(nose[1], nose[0])
    pitch, roll = math.atan2(-nose[2], math.hypot(*nose[:2])), 0 if level else math.atan2(right[2], below[2])
    return {
        "latitude": round(latitude, 10),
        "longitude": round(longitude, 10),
        "altitude": round(plan.altitude + z, 4),
        "relative_altitude": round(z, 4),
        "yaw": round(math.degrees(yaw), 4) % 360,
        "pitch": round(math.degrees(pitch), 4),
        "roll": round(math.degrees(roll), 4),
    }
