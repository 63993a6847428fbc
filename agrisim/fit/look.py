"""The soil, the light and the camera's work: rendered trials are turned until they look like the photos."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import cv2
import numpy as np

from agrisim.fit.bands import Bands, layer_for, rendered_picture
from agrisim.fit.measures import Aspect, Measures, measure
from agrisim.fit.parameters import PARAMETERS, Parameter
from agrisim.fit.refine import ROUNDS, Estimate, refine
from agrisim.fit.start import Changes, Start
from agrisim.fit.survey import Survey
from agrisim.io.threads import map_in_threads
from agrisim.recipe import Recipe
from agrisim.render.renderer import Renderer
from agrisim.scene.compose import compose
from agrisim.scene.scene import Scene

Labelled = tuple[np.ndarray, np.ndarray]  # a picture and its label

# Other settings do the same to a picture, so the estimates hold only with these.
_HELD = {
    "soil.chroma": (1, 1),
    "soil.moisture": (0, 0.05),
    "crop.brightness": (0.9, 1.1),
    "weeds.brightness": (0.9, 1.1),
    "sensor.processing": (1, 1),
    # Metering takes soil brightness out of the picture's level, so that each is a parameter of its own.
    "sensor.metering": (1, 1),
}
# Rare things would only scatter the trials. The recipe keeps them.
_ABSENT = (
    *(f"equipment.{name}" for name in ("wheel", "tines", "curtain", "frame", "hose", "shoes", "shade")),
    *(f"soil.{name}" for name in ("mulch", "sheen", "algae", "gravel", "dry_tops")),
    *("sensor.glare", "sensor.motion", "crop.redness", "weeds.redness"),
)
_CLUTTER = ("soil.stones", "soil.straw", "soil.litter")  # Turned in the trials, but left broad in the recipe.
_IN_SHRUNK_PHOTOS = {"sensor.blur": 0.45, "sensor.sharpen": 0, "sensor.noise": 0.001, "sensor.jpeg": 100}
_NIR_ONLY = ("soil.infrared", "sensor.band_exposure")
_COLOUR_ONLY = (
    *("soil.yellowness", "soil.redness", "light.fill_temperature", "light.colour_pools"),
    *("sensor.warmth", "sensor.tint", "sensor.saturation", "sensor.hue"),
)
# Painting new species for each trial would take most of the time.
_PLAIN_WEEDS = {
    "chenopodium_album": 3,
    "echinochloa_crus_galli": 1,
    "sinapis_arvensis": 1,
    "cirsium_arvense": 1,
}


def render(renderer: Renderer, scene: Scene, bands: Bands) -> Labelled:
    layers = dict.fromkeys([*(layer_for(band, scene.camera.layers) for band in bands), "label"])
    frame = renderer.render(scene, layers, describe=False)
    return rendered_picture(frame.layers, bands), frame.label


def _shrunk(image: np.ndarray, factor: float, interpolation: int) -> np.ndarray:
    return cv2.resize(image, None, fx=factor, fy=factor, interpolation=interpolation)


class Look:
    """Trials have a long side of at most `side` pixels."""

    def __init__(self, renderer: Renderer, survey: Survey, changes: Changes, side: int, seed: int) -> None:
        self._renderer, self._changes, self._seed = renderer, changes, seed
        album, start = survey.album, changes.start
        self._bands, self._factor = album.bands, min(side / max(album.size), 1)
        self._photos = [
            (
                _shrunk(image, self._factor, cv2.INTER_AREA),
                _shrunk(own.label, self._factor, cv2.INTER_NEAREST_EXACT),
            )
            for image, own in zip(album.images, survey.labels, strict=True)
        ]
        width, height = (max(round(length * self._factor), 16) for length in album.size)
        self._held = {key: ends for key, held in _HELD.items() if (ends := start.within(key, *held))}
        self._settings = {
            **changes.measured,
            **self._held,
            **{key: 0 for key in _ABSENT if not start.is_users(key)},
            **({} if start.chose_weeds else {"weeds.species": _PLAIN_WEEDS}),
            **(_IN_SHRUNK_PHOTOS if self._factor < 1 else {}),
            **{"camera.image_width": width, "camera.image_height": height, "survey.frames": 1},
            **{"sensor.band_shift": 0, "sensor.band_scale": 1, "sensor.bits": 8, "sensor.band_bits": 8},
        }
        self._recipe = changes.recipe(self._settings)
        self._values: dict[str, float] = {}

    def _parameters(self, start: Start) -> list[Parameter]:
        idle = {
            *(_IN_SHRUNK_PHOTOS if self._factor < 1 else ()),
            *(() if "nir" in self._bands else _NIR_ONLY),
        }
        idle |= set(() if "rgb" in self._bands else _COLOUR_ONLY)
        return [
            replace(one, limits=ends, prior=float(np.clip(one.prior, *ends)))
            for one in PARAMETERS
            if one.key not in idle and (ends := start.within(one.key, *one.limits))
        ]

    def _measure(self, labelled: Labelled) -> Measures:
        found = measure(*labelled)
        return {
            kind: value for kind, value in found.items() if self._factor == 1 or kind.aspect != Aspect.EDGES
        }

    def scene(self, index: int, values: Mapping[str, float] = {}, recipe: Recipe | None = None) -> Scene:
        """A trial's field, with the estimates so far."""
        settings = (recipe or self._recipe).draw(self._seed, index)
        sections: dict[str, dict[str, float]] = {}
        for key, value in {**self._values, **values}.items():
            section, name = key.split(".")
            sections.setdefault(section, {})[name] = value
        changed = {section: getattr(settings, section).replace(**new) for section, new in sections.items()}
        return compose(settings.replace(**changed), self._seed, index)

    def fit(self, trials: int, progress: Callable[[int, int], None]) -> dict[str, Estimate]:
        """Narrows the settings that the photos tell of."""
        counter, total = itertools.count(), trials - trials % ROUNDS
        if not (parameters := self._parameters(self._changes.start)):
            return {}

        def trial(values: dict[str, float]) -> Labelled:
            progress((index := next(counter)) + 1, total)
            return render(self._renderer, self.scene(index, values), self._bands)

        def measure_all(images: Iterable[Labelled]) -> list[Measures]:
            return list(map_in_threads(self._measure, images))

        real = measure_all(self._photos)
        found = refine(parameters, real, lambda tried: measure_all(map(trial, tried)), trials, self._seed)
        for key, ends in self._held.items():
            self._changes.narrow(key, *ends, "as in the trials")
        for estimate in found:
            self._values[key := estimate.parameter.key] = estimate.value
            if estimate.seen and key not in _CLUTTER:
                self._changes.narrow(key, estimate.low, estimate.high, "fitted", estimate.parameter.between)
        return {estimate.parameter.key: estimate for estimate in found}

    def soil_tone(self, soil: Mapping[str, object]) -> float:
        """The `soil.photo_tone` at which harvested soil, under plants, is as bright as in the photos."""
        recipe = self._changes.recipe({**self._settings, **soil, "soil.photo_share": 1})
        tone, wanted = 0.7, _soil_level(self._photos)
        for _ in range(2):
            scenes = [self.scene(index, {"soil.photo_tone": tone}, recipe) for index in range(8)]
            level = _soil_level(render(self._renderer, scene, self._bands) for scene in scenes)
            tone = min(max(tone * (wanted / level) ** scenes[0].sensor.gamma, 0.3), 1.5)
        return float(tone)


def _soil_level(images: Iterable[Labelled]) -> float:
    soil = [image[label == 0][::16, :3] for image, label in images]
    return sum(float(pixels.sum()) for pixels in soil) / max(sum(pixels.size for pixels in soil), 1) + 0.1
