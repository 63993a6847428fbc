"""What the viewer shows, and how keys and the mouse change it. No window here."""

import dataclasses
import itertools
import math
from collections.abc import Callable
from pathlib import Path

import numpy as np

from agrisim.datasets.files import META
from agrisim.datasets.writer import encode_frame
from agrisim.errors import AgrisimError
from agrisim.frame import Frame
from agrisim.io.marker import Marker
from agrisim.io.output import staged_folder
from agrisim.origin import Origin
from agrisim.recipe import Recipe
from agrisim.scene.scene import Scene

_LEAST_HEIGHT, _MOST_HEIGHT, _MOST_TILT, _FIELD_EDGE = 0.1, 200.0, 85.0, 1000.0


class ViewerState:
    def __init__(self, load_recipe: Callable[[], Recipe], watched: Path | None, seed: int) -> None:
        self._load_recipe, self._watched, self._seed = load_recipe, watched, seed
        self._stamp = self._file_stamp()
        self.recipe = load_recipe()
        self.index = 0
        self.layer = "rgb"
        self.message = ""
        self.scene: Scene = self.recipe.scene(seed, 0)
        """Replaced, never changed in place, so that it can be rendered on another thread."""

    @property
    def title(self) -> str:
        camera, light = self.scene.camera, self.scene.light
        sun = f"sun {light.azimuth % 360:.0f}/{light.elevation:.0f}"
        where = f"{camera.height:.2f} m, tilt {camera.tilt:.0f}, {sun}"
        return " | ".join(filter(None, ["agrisim", f"frame {self.index}", self.layer, where, self.message]))

    def show(self, layer: str) -> None:
        if layer in self.scene.camera.layers:
            self.layer, self.message = layer, ""
        else:
            self.message = f"this camera has no {layer}"

    def next_field(self, step: int = 1) -> None:
        self.index = max(self.index + step * self.recipe.frames_per_field, 0)
        self.scene = self.recipe.scene(self._seed, self.index)

    def orbit(self, heading: float = 0, tilt: float = 0, zoom: float = 1) -> None:
        """About the point of ground in the middle of the view."""
        camera = self.scene.camera
        camera = camera.replace(tilt=float(np.clip(camera.tilt, -_MOST_TILT, _MOST_TILT)))
        focus = np.array([camera.x, camera.y]) + self._ahead(camera.heading) * self._reach(
            camera.height, camera.tilt
        )
        distance = zoom * camera.height / math.cos(math.radians(camera.tilt))
        heading, tilt = (
            (camera.heading + heading) % 360,
            float(np.clip(camera.tilt + tilt, -_MOST_TILT, _MOST_TILT)),
        )
        height = float(np.clip(distance * math.cos(math.radians(tilt)), _LEAST_HEIGHT, _MOST_HEIGHT))
        self._move(
            focus - self._ahead(heading) * self._reach(height, tilt),
            heading=heading,
            tilt=tilt,
            height=height,
        )

    def fly(self, right: float = 0, ahead: float = 0, up: float = 0) -> None:
        """In camera heights, so that the picture moves alike near and far."""
        camera = self.scene.camera
        step = ahead * self._ahead(camera.heading) + right * self._ahead(camera.heading - 90)
        height = float(np.clip(camera.height * math.exp(up), _LEAST_HEIGHT, _MOST_HEIGHT))
        self._move(np.array([camera.x, camera.y]) + step * camera.height, height=height)

    def move_sun(self, azimuth: float = 0, elevation: float = 0) -> None:
        light = self.scene.light
        elevation = min(max(light.elevation + elevation, 3), 90)
        moved = light.replace(azimuth=(light.azimuth + azimuth) % 360, elevation=elevation)
        self.scene = dataclasses.replace(self.scene, light=moved)

    def reload_if_edited(self) -> None:
        """A bad edit leaves the last good recipe on screen."""
        if (stamp := self._file_stamp()) == self._stamp:
            return
        self._stamp = stamp
        try:
            recipe = self._load_recipe()
            scene = recipe.scene(self._seed, self.index)
        except AgrisimError as error:
            self.message = str(error)
            return
        # Stay where the user has flown to, unless the edit was to the camera.
        if scene.camera == self.recipe.scene(self._seed, self.index).camera:
            scene.camera = self.scene.camera
        self.recipe, self.scene, self.message = recipe, scene, "reloaded"
        self.layer = self.layer if self.layer in scene.camera.layers else "rgb"

    def _move(self, position: np.ndarray, **pose: float) -> None:
        x, y = np.clip(position, -_FIELD_EDGE, _FIELD_EDGE)
        self.scene = dataclasses.replace(
            self.scene, camera=self.scene.camera.replace(x=x, y=y, **pose), extent=None
        )

    def _file_stamp(self) -> tuple[int, int] | None:
        try:
            status = self._watched.stat() if self._watched else None
        except OSError:  # editors save by removing and renaming
            return None
        return status and (status.st_mtime_ns, status.st_size)

    @staticmethod
    def _ahead(heading: float) -> np.ndarray:
        return np.array([-math.sin(math.radians(heading)), math.cos(math.radians(heading))])

    @staticmethod
    def _reach(height: float, tilt: float) -> float:
        return height * math.tan(math.radians(tilt))


def save_frame(frame: Frame, folder: Path, origin: Origin) -> Path:
    """Into the first numbered subfolder that is free."""
    place = next(place for number in itertools.count() if not (place := folder / f"{number:04d}").exists())
    with staged_folder(place, Marker("view", origin=origin)) as staging:
        for part, (suffix, content) in encode_frame(frame, [*frame.layers, META]).items():
            (staging / f"{part}{suffix}").write_bytes(content)
    return place
