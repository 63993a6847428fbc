"""A recipe: the ranges from which each frame's settings are drawn."""

import copy
import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from agrisim.errors import AgrisimError, blaming
from agrisim.origin import Origin
from agrisim.recipe import files, values
from agrisim.recipe.flora import known_species
from agrisim.recipe.provenance import stated_origin, texture_origin
from agrisim.recipe.settings import Settings
from agrisim.recipe.yamlfile import MAX_DEPTH, find_asset, parse_yaml, read_yaml
from agrisim.resources import ASSETS

if TYPE_CHECKING:
    from agrisim.scene.scene import Scene

FORMAT = 1
_PRESETS = ASSETS / "presets"
# These shape the dataset as a whole.
_FIXED = (
    *("camera.model", "camera.calibration", "camera.image_width", "camera.image_height", "textures"),
    *(
        "camera.projection",
        "sensor.bits",
        "sensor.band_bits",
        "survey.pattern",
        "survey.frames",
        "survey.lanes",
    ),
)


class Recipe:
    """Make one with `preset`, `load` or `from_dict`. Methods that change it return a new one."""

    def __init__(self, tree: dict[str, Any], fitted_to: Origin | None = None) -> None:
        self._tree, self._fitted_to = tree, fitted_to or Origin()
        self._typical, self._sees_horizon = _validate(tree)

    @staticmethod
    def presets() -> dict[str, str]:
        return {path.stem: read_yaml(path)["description"] for path in sorted(_PRESETS.glob("*.yaml"))}

    @staticmethod
    def preset_text(name: str) -> str:
        return find_asset(name, _PRESETS, "preset").read_text(encoding="utf-8")

    @classmethod
    def preset(cls, name: str) -> "Recipe":
        return cls.load(find_asset(name, _PRESETS, "preset"))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Recipe":
        """Files that the recipe names are found relative to it."""
        path = Path(path).expanduser()
        document = read_yaml(path)
        with blaming(path):
            return cls(_resolve(document, path.parent), stated_origin(document))

    @classmethod
    def from_dict(cls, document: Mapping[str, Any], folder: str | os.PathLike[str] = "") -> "Recipe":
        """From what a recipe file holds. Files that it names are found relative to `folder`."""
        plain = _plain(document)
        return cls(_resolve(plain, Path(folder)), stated_origin(plain))

    def with_values(self, changes: Mapping[str, Any]) -> "Recipe":
        """Change settings by dotted key: `{"weeds.per_m2": [5, 40]}`."""
        return self._changed(changes.items())

    def _changed(self, changes: Iterable[tuple[str, Any]]) -> "Recipe":
        tree = self._tree
        for key, value in changes:
            if key.count(".") >= MAX_DEPTH:
                raise AgrisimError(f"{key[:40]}...: nested deeper than {MAX_DEPTH} levels")
            change = _plain(value)
            for part in reversed(key.split(".")):
                change = {part: change}
            tree = _merge(tree, files.anchored(change, Path()), whole_mix=key.count(".") < 2)
        return Recipe(tree, self._fitted_to)

    def with_crop(self, species: str | os.PathLike[str]) -> "Recipe":
        """With another crop, by name or species file. Spacings that the recipe leaves open are its usual."""
        return self.with_values({"crop.species": known_species(os.fspath(species))})

    def override(self, assignments: Iterable[str]) -> "Recipe":
        """Change settings as the command line's `--set` does: `["weeds.per_m2=[5, 40]"]`."""
        changes = []
        for assignment in assignments:
            key, _, text = (part.strip() for part in assignment.partition("="))
            if not key or not text:
                raise AgrisimError(f"'{assignment}' is not KEY=VALUE, such as weeds.per_m2=30")
            changes.append((key, parse_yaml(text, key)))
        return self._changed(changes)

    def to_dict(self) -> dict[str, Any]:
        """Complete: it means the same whatever the presets become."""
        origin = {"origin": self._fitted_to.to_json()} if self._fitted_to != Origin() else {}
        return {"format": FORMAT, "base": None, **copy.deepcopy(self._tree), **origin}

    def to_yaml(self) -> str:
        return yaml.safe_dump(self.to_dict(), sort_keys=False, default_flow_style=None, allow_unicode=True)

    def fingerprint(self) -> str:
        """A hash of the values and of the contents of the user's files that they name, wherever those lie."""
        tree = files.renamed(self._tree, files.user_digest)
        # 30 and 30.0 draw the same frames.
        numbers_alike = json.loads(json.dumps(tree), parse_int=float)
        text = json.dumps(numbers_alike, sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()

    @property
    def origin(self) -> Origin:
        """The real photos and labels that its values were fitted to, and that its textures were cut from."""
        return self._fitted_to | texture_origin(self._typical.textures)

    @property
    def size(self) -> tuple[int, int]:
        lens = self._typical.camera.lens
        return lens.width, lens.height

    @property
    def layers(self) -> tuple[str, ...]:
        return self._typical.camera.layers

    @property
    def default_layers(self) -> tuple[str, ...]:
        """With `sky`, if the camera can see the horizon."""
        return (*self._typical.camera.default_layers, *["sky"] * self._sees_horizon)

    def check_layers(self, names: Iterable[str]) -> None:
        self._typical.camera.check_layers(names)

    @property
    def frames_per_field(self) -> int:
        return self._typical.survey.frames

    @property
    def bands(self) -> dict[str, Any]:
        """Each layer's bands in nm, and whether its leaves, weeds and soil come from photos or spectra."""
        camera = self._typical.camera
        photos = files.find_photos(self._typical.textures)
        responses = {"rgb": [camera.spec.red, camera.spec.green, camera.spec.blue]}
        responses |= {name: [band] for name, band in camera.all_bands.items()}
        return {
            layer: {
                "centre": [band.centre for band in bands],
                "width": [band.width for band in bands],
                "source": {
                    kind: files.band_source(photos.get(kind, ()), layer) for kind in files.PHOTO_KINDS
                },
            }
            for layer, bands in responses.items()
        }

    def draw(self, seed: int = 0, index: int = 0) -> Settings:
        """The settings of the field that frame `index` shows."""
        field = index // self.frames_per_field

        def drawn(key: str, node: Any) -> Any:
            # A weed's key may hold the path of its file, which must not decide the frames.
            return values.draw(node, f"{seed}/{field}/{os.path.basename(key)}")  # noqa: PTH119

        return Settings(**values.map_values(self._tree, drawn))

    def scene(self, seed: int = 0, index: int = 0) -> "Scene":
        from agrisim.scene.compose import compose

        return compose(self.draw(seed, index), seed, index)


def _plain(value: Any) -> Any:
    """Tuples, paths and NumPy numbers as the lists, text and numbers that YAML would give."""
    return json.loads(
        json.dumps(value, default=lambda item: item.tolist() if hasattr(item, "tolist") else str(item))
    )


def _merge(tree: dict[str, Any], changes: dict[str, Any], whole_mix: bool = True) -> dict[str, Any]:
    merged = values.merge(tree, changes)
    # Whoever lists the weed species means those alone.
    if whole_mix and values.is_section(changes.get("weeds")) and "species" in changes["weeds"]:
        merged["weeds"] = {**merged["weeds"], "species": changes["weeds"]["species"]}
    # Likewise, whoever gives a height means that height.
    if values.is_section(camera := changes.get("camera", ())) and "height" in camera:
        merged["camera"] = {**merged["camera"], "clearance": camera.get("clearance", 0.0)}
    return merged


def _resolve(document: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The document's settings laid over its base."""
    changes = copy.deepcopy(document)
    for key in ("description", "origin"):
        changes.pop(key, None)
    if (version := changes.pop("format", FORMAT)) not in (FORMAT, str(FORMAT)):
        raise AgrisimError(
            f"format: this agrisim reads recipe format {FORMAT}, not {version}; upgrade agrisim"
        )
    base = changes.pop("base", "default")
    if base is None:
        tree = Settings().model_dump()
    elif isinstance(base, str) and not files.is_file_name(base):
        tree = _resolve(read_yaml(find_asset(base, _PRESETS, "preset")), folder)
    else:
        raise AgrisimError(f"base: should be a preset's name or null, not {base!r}")
    return _merge(tree, files.anchored(changes, folder))


def _validate(tree: dict[str, Any]) -> tuple[Settings, bool]:
    """Check that every value the tree can draw is possible. Returns one draw, and if any sees the horizon."""
    from agrisim.scene.compose import check_workload, may_see_horizon

    files.find_photos.cache_clear()  # a new recipe sees its texture folder as it is now
    bounds: dict[str, list[Any]] = {}

    def gather(key: str, node: Any) -> None:
        if (key in _FIXED or key.startswith("camera.bands.")) and isinstance(node, list | dict):
            raise AgrisimError(f"{key}: takes one value, the same for every frame")
        bounds[key] = values.extremes(key, node)

    def settle(chosen: Mapping[str, Any]) -> Settings:
        return Settings(**values.map_values(tree, lambda key, _: chosen[key]))

    if not values.is_section(tree):
        raise AgrisimError("a distribution belongs under a setting, such as weeds.per_m2")
    values.map_values(tree, gather)
    for turn in range(max(map(len, bounds.values()))):
        typical = settle({key: found[turn % len(found)] for key, found in bounds.items()})

    numeric = {
        key: [value for value in found if isinstance(value, int | float)] for key, found in bounds.items()
    }
    low = {key: min(numeric[key], default=found[0]) for key, found in bounds.items()}
    high = {key: max(numeric[key], default=found[0]) for key, found in bounds.items()}
    settle(low)
    densest = {
        **high,
        **{
            key: low[key]
            for key in (
                "crop.spacing",
                "crop.row_spacing",
                "crop.sowing_scale",
                "crop.gaps",
                "camera.distortion",
            )
        },
    }
    densest["camera.tilt"] = max(high["camera.tilt"], -low["camera.tilt"])
    # Weeds that are sized by the crop are densest when it is small.
    densest["weeds.stage"] = densest["weeds.stage"] or 11
    check_workload(widest := settle(densest), low["camera.height"])
    files.find_photos(typical.textures)
    return typical, may_see_horizon(widest)
