"""The path of a robot or a drone over one field."""

import math
import random

import numpy as np

from agrisim.errors import AgrisimError
from agrisim.recipe.camera import Camera
from agrisim.recipe.settings import Survey
from agrisim.scene.view import Bounds, View


def _stops(survey: Survey, start: Camera) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's offset from the start, and whether it is on the way back. Travel is along the rows."""
    lanes = survey.lanes if survey.pattern == "drone" else 1
    per_lane = math.ceil(survey.frames / lanes)
    lane, step = np.divmod(np.arange(survey.frames), per_lane)
    returning = lane % 2 == 1

    # The length of ground in view along x and along y, through the image's centre.
    view, heading = View(start), math.radians(start.heading)
    sides = np.array([view.lens.width, view.lens.height]) * view.metres_per_pixel
    slant = np.abs([math.cos(heading), math.sin(heading)]) + 1e-9
    across, along = min(sides / slant), min(sides / slant[::-1])
    x = lane * across * (1 - survey.side_overlap)
    y = np.where(returning, per_lane - 1 - step, step) * along * (1 - survey.overlap)
    offsets = np.stack([x, y], 1)
    if np.abs(offsets + view.position[:2]).max() > 1000:
        raise AgrisimError("survey.frames: the survey would run more than 1000 m from the origin")
    return offsets, returning


def camera_at(survey: Survey, start: Camera, key: int, shot: int) -> Camera:
    offsets, returning = _stops(survey, start)
    rng = random.Random(f"{key}/{shot}")
    heading, tilt, roll = (rng.uniform(-1, 1) * survey.wobble for _ in range(3))
    return start.replace(
        x=start.x + offsets[shot, 0],
        y=start.y + offsets[shot, 1],
        heading=(start.heading + heading + 180 * returning[shot]) % 360,
        tilt=min(max(start.tilt + tilt, -180), 180),
        roll=min(max(start.roll + roll, -180), 180),
    )


def extent(survey: Survey, start: Camera) -> Bounds:
    """All the ground in any frame's footprint, whichever way it is turned."""
    steepest = View(start.replace(tilt=min(abs(start.tilt) + 2 * survey.wobble, 90)))
    radius = np.linalg.norm(steepest.footprint[:, :2] - (start.x, start.y), axis=1).max()
    return Bounds.around(_stops(survey, start)[0] + (start.x, start.y)).grown(float(radius) * 1.1)
