"""Users' own meshes, placed in a scene."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from agrisim.errors import AgrisimError
from agrisim.frame import SOIL
from agrisim.scene import cards
from agrisim.scene.plantings import PLANT

MAX_BYTES = 300_000_000
MAX_FACES = 5_000_000
MAX_SPAN = 100.0  # metres
_LONGEST_TEXTURE = 2048
_SUFFIXES = (".obj", ".gltf", ".glb", ".ply", ".stl")


@dataclass(frozen=True, eq=False)
class MeshPart:
    """Triangles of one material, with z up."""

    vertices: np.ndarray
    """Position over `span`, normal, texture coordinates and linear colour."""
    faces: np.ndarray
    texture: np.ndarray
    """8-bit red, green, blue and opacity."""
    span: float
    """The farthest that any vertex lies from the origin."""
    prefiltered: bool = False
    """Whether the texture was made for this view, and needs no mipmap."""

    @functools.cached_property
    def opaque(self) -> bool:
        return bool(self.texture[..., 3].min() >= 128)


@dataclass(frozen=True)
class Placed:
    key: int
    name: str
    parts: tuple[MeshPart, ...]
    position: tuple[float, float, float]
    heading: float
    scale: float
    label: int
    gloss: float = 0.3
    tone: float = 1.0
    """Scales its reflectance in the bands that its colours do not give."""


def load_parts(path: Path, up: str) -> tuple[MeshPart, ...]:
    if path.suffix.lower() not in _SUFFIXES:
        raise AgrisimError(f"{path}: a mesh must be one of {', '.join(_SUFFIXES)}")
    if not path.is_file():
        raise AgrisimError(f"{path}: no such file")
    if path.stat().st_size > MAX_BYTES:
        raise AgrisimError(f"{path}: larger than {MAX_BYTES // 10**6} MB")
    if up not in ("y", "z"):
        raise AgrisimError(f"up is 'y' or 'z', not {up!r}")
    return _load(path.resolve(), path.stat().st_mtime_ns, up)


@functools.lru_cache(32)
def _load(path: Path, _modified: int, up: str) -> tuple[MeshPart, ...]:
    import trimesh  # slow to import, and most scenes need none

    try:
        meshes: list[Any] = trimesh.load_scene(path, process=False).dump()
    except Exception as error:  # each format's parser fails in its own way
        raise AgrisimError(f"{path}: not a readable mesh ({error})") from None
    meshes = [mesh for mesh in meshes if isinstance(mesh, trimesh.Trimesh) and mesh.area > 0]
    if not meshes or not all(np.isfinite(mesh.vertices).all() for mesh in meshes):
        raise AgrisimError(f"{path}: holds no usable triangles")
    if sum(len(mesh.faces) for mesh in meshes) > MAX_FACES:
        raise AgrisimError(f"{path}: more than {MAX_FACES:,} triangles")
    upright = np.eye(3) if up == "z" else np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
    return tuple(_part(mesh, upright) for mesh in meshes)


def _part(mesh: Any, upright: np.ndarray) -> MeshPart:
    count = len(mesh.vertices)
    uv, tint, texture = np.zeros((count, 2)), np.ones((count, 3)), np.full((1, 1, 4), 255, np.uint8)
    if material := getattr(mesh.visual, "material", None):
        is_gltf = hasattr(material, "baseColorTexture")
        image = material.baseColorTexture if is_gltf else material.image
        if image is not None and mesh.visual.uv is not None:
            image = image.convert("RGBA")
            image.thumbnail((_LONGEST_TEXTURE, _LONGEST_TEXTURE))
            uv, texture = mesh.visual.uv * (1, -1), np.array(image)
        if is_gltf and (material.alphaMode or "OPAQUE") == "OPAQUE":
            texture[..., 3] = 255
        # An OBJ's picture stands in for its colour; a glTF's is multiplied by it.
        if (
            factor := material.baseColorFactor if is_gltf else None if image else material.diffuse
        ) is not None:
            tint *= factor[:3] / 255
        if (painted := mesh.visual.vertex_attributes.get("color")) is not None:
            tint *= painted[:, :3] / (np.iinfo(painted.dtype).max if painted.dtype.kind == "u" else 1)
    else:
        tint = (mesh.visual.vertex_colors[:, :3] / 255) ** 2.2

    span = float(np.linalg.norm(mesh.vertices, axis=1).max())
    vertices = np.hstack([mesh.vertices @ upright / span, mesh.vertex_normals @ upright, uv, tint])
    return MeshPart(vertices.astype(np.float32), mesh.faces.astype(np.uint32), texture, span)


def stand(objects: Sequence[Placed], first_plant: int) -> tuple[np.ndarray, np.ndarray, tuple[MeshPart, ...]]:
    """A plant for each object that is not soil, a card for each part, and the parts that cards `pick`."""
    parts = {part: None for placed in objects for part in placed.parts}
    numbers = {part: number for number, part in enumerate(parts)}
    living = [number for number, placed in enumerate(objects) if placed.label != SOIL]
    plants = np.zeros(len(living), PLANT)
    made = [cards.make_cards(0)]
    for number, placed in enumerate(objects):
        plant = -1 if placed.label == SOIL else first_plant + living.index(number)
        if plant >= 0:
            row = plants[plant - first_plant]
            row["key"], row["x"], row["y"] = placed.key, *placed.position[:2]
            row["label"], row["mesh"] = placed.label, number + 1
        spans = np.array([part.span for part in placed.parts]) * placed.scale
        made.append(
            cards.make_cards(
                len(spans),
                origin=placed.position,
                yaw=math.radians(placed.heading),
                pitch=np.pi / 2,
                length=spans,
                breadth=0.5,
                sheet=cards.MESH,
                pick=[numbers[part] for part in placed.parts],
                mineral=plant < 0,
                gloss=placed.gloss,
                tone=placed.tone,
                label=placed.label,
                plant=plant,
            )
        )
    return plants, np.concatenate(made), tuple(parts)
