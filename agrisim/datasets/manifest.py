"""`dataset.json`: what a rendered folder holds and what made it."""

import json
import os
import shlex
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    Field,
    NonNegativeInt,
    PositiveInt,
    computed_field,
    field_serializer,
    model_validator,
)

from agrisim.classes import Classes, LabelClass
from agrisim.datasets.files import MANIFEST
from agrisim.datasets.splits import split_of, split_sizes
from agrisim.errors import AgrisimError
from agrisim.frame import CLASSES
from agrisim.io.output import atomic_file
from agrisim.origin import Origin, unrecorded_fit

FORMAT = 2
# Releases that know only format 1 would take JPEG frames for missing, and must refuse those datasets alone.
IMAGE_FORMATS = {"png": 1, "jpg": 2}
MOST_FRAMES = 10_000_000
_MOST_BYTES, _MOST_LAYERS = 16 * 2**20, 128  # far above what any recipe gives
_NOT_COMPARED = ("format", "origin", "textures", "calibration")

# A layer names a folder, so it must not be able to name a path.
LayerName = Annotated[str, Field(pattern=r"^\w[\w-]*$")]
FrameCount = Annotated[int, Field(ge=1, le=MOST_FRAMES)]


class Manifest(BaseModel):
    format: int = 1
    seed: int
    fingerprint: str  # of the recipe's values and the contents of the user's files
    generator: str  # the release, and a hash of the code and assets that decide pixels
    size: tuple[PositiveInt, PositiveInt]  # width, height
    # How many frames were asked of each.
    layers: dict[LayerName, FrameCount] = Field(min_length=1, max_length=_MOST_LAYERS)
    image_format: Annotated[str, Field(pattern="^(png|jpg)$")] = "png"  # of `rgb`
    frames_per_field: PositiveInt = 1
    classes: tuple[str, ...] = CLASSES
    roles: tuple[str, ...] = CLASSES
    listed: NonNegativeInt | None = None  # frames that have been entered in the split lists
    bands: Any = None
    renderers: list[str] = []
    versions: dict[str, str] = {}
    origin: Origin = Origin()
    recipe: dict[str, Any]  # its paths start at the dataset's folder

    @computed_field  # type: ignore[prop-decorator]
    @property
    def frames(self) -> int:
        return max(self.layers.values())

    @computed_field  # type: ignore[prop-decorator]
    @property
    def splits(self) -> dict[str, int]:
        return split_sizes(self.frames, self.frames_per_field)

    @model_validator(mode="before")
    @classmethod
    def _infer_origin(cls, values: Any) -> Any:
        """Without a record, the recipe and the bands' sources still show whether photos went in."""
        if "origin" in values:
            return values
        sources = (values.get("bands") or {}).get("rgb", {}).get("source", {})
        from_photos = {kind for kind, source in sources.items() if source != "spectrum"}
        textures = Origin(unlisted_photos=bool(from_photos), unlisted_labels=bool(from_photos - {"soil"}))
        return {**values, "origin": textures | unrecorded_fit(values["recipe"])}

    @field_serializer("origin")
    def _origin_as_json(self, origin: Origin) -> dict[str, Any]:
        return origin.to_json()

    @property
    def label_classes(self) -> Classes:
        return Classes(tuple(LabelClass(*pair) for pair in zip(self.classes, self.roles, strict=True)))

    @property
    def source(self) -> tuple[str, str]:
        """Equal for two runs that are sure to draw the same frames from one seed."""
        return self.fingerprint, self.generator

    def split_of(self, index: int) -> str:
        """Where a frame is first listed. `split_lists.frame_splits` follows the user's edits."""
        return split_of(index, self.frames_per_field)

    def difference(self, other: "Manifest") -> str | None:
        """Why the two could not share a folder whatever their pixels, if so."""
        if self.seed != other.seed:
            return f"seed {self.seed}, not {other.seed}"
        if self.image_format != other.image_format:
            return f"{self.image_format} images, not {other.image_format}"
        key = self.fingerprint != other.fingerprint and _differing_key(self.recipe, other.recipe)
        return f"another recipe ({key} differs)" if key else None

    def render_command(self, root: Path, layers: Iterable[str], frames: int | None = None) -> str:
        """The command that renders whatever these layers lack."""
        options = {"config": root / MANIFEST, "out": root, "seed": self.seed, "n": frames or self.frames}
        words = [word for name, value in options.items() for word in (f"--{name}", str(value))]
        return shlex.join(["agrisim", "render", *words, "--layers", ",".join(layers)])

    @classmethod
    def load(cls, root: Path) -> Self:
        path = root / MANIFEST
        if not path.is_file():
            raise AgrisimError(f"{root} has no {MANIFEST}: give a folder that `agrisim render` wrote")
        try:
            with path.open("rb") as file:
                values = json.loads(file.read(_MOST_BYTES))
            if values["format"] > FORMAT:
                raise AgrisimError(f"{path} has format {values['format']}, from a newer agrisim: upgrade")
            return cls.model_validate(values)
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise AgrisimError(
                f"{path} is damaged or not agrisim's: restore it or use another folder"
            ) from None

    def save(self, root: Path, scratch: Path | None = None) -> None:
        values = self.model_dump(mode="json")
        values["recipe"] = values.pop("recipe")  # the long part goes last
        with atomic_file(root / MANIFEST, scratch) as file:
            file.write(json.dumps(values, indent=2).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())


def _differing_key(ours: dict[str, Any], theirs: dict[str, Any]) -> str | None:
    """Settings that only one has came with another release. Their pixels tell, as those of files do."""
    for name in ours:
        if name in theirs and name not in _NOT_COMPARED:
            mine, other = ours[name], theirs[name]
            if isinstance(mine, dict) and isinstance(other, dict) and name != "species":
                if nested := _differing_key(mine, other):
                    return f"{name}.{nested}"
            elif _without_folders(mine) != _without_folders(other):
                return name
    return None


def _without_folders(node: Any) -> Any:
    if isinstance(node, dict):
        return {_without_folders(key): _without_folders(value) for key, value in node.items()}
    if isinstance(node, list):
        return [_without_folders(value) for value in node]
    return PureWindowsPath(node).name if isinstance(node, str) else node
