"""A scene as one textured glTF file, for Blender or Gazebo."""

import dataclasses
import math
import os
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from PIL import Image
from trimesh.visual import TextureVisuals
from trimesh.visual.material import PBRMaterial

from agrisim.errors import AgrisimError
from agrisim.frame import CLASSES
from agrisim.io.output import claim_file
from agrisim.recipe.camera import Camera
from agrisim.render.geometry import grid_mesh
from agrisim.render.materials import Material
from agrisim.render.meshes import Meshes
from agrisim.render.renderer import Renderer
from agrisim.scene.clutter import cleared
from agrisim.scene.objects import Placed
from agrisim.scene.scene import Scene
from agrisim.scene.terrain import surface_of, view_of

_Y_UP = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]], float)
_TERRAIN_QUADS = 160  # a side
_HEADROOM = 3  # the largest texture gain that the exported picture holds
_SOIL_PASSES = {
    "soil_colour": Material("vec4 material(Surface s) { return s.reflectance * (0.5 + 0.5 * s.sky); }", 3),
    "soil_point": Material("vec4 material(Surface s) { return vec4(s.position, 0.0); }", 3),
}


def export_gltf(scene: Scene, path: str | os.PathLike[str], device: int | None = None) -> None:
    """Write what lies in and around the camera's view as a new `.glb`: y up, metres, a node a class."""
    path = Path(path)
    if path.suffix.lower() != ".glb":
        raise AgrisimError(f"{path}: give the name of a new file that ends in .glb")
    with claim_file(path) as file:
        file.write(_glb(scene, device))


def _glb(scene: Scene, device: int | None) -> bytes:
    with Renderer(device, _SOIL_PASSES) as renderer:
        cards = renderer.meshes(scene)
        nodes = {"soil": _soil(renderer, scene), **_cards_by_class(cards)}
    for number, one in enumerate(scene.objects):
        x, y, lift = one.position
        placed = dataclasses.replace(
            one, position=(x, y, lift + float(surface_of(scene).height(np.array(x), np.array(y))))
        )
        nodes |= {f"{placed.name}_{number}_{part}": mesh for part, mesh in enumerate(_placed_parts(placed))}
    document = trimesh.Scene()
    for name, mesh in nodes.items():
        document.add_geometry(mesh, node_name=name, geom_name=name, transform=_Y_UP)
    return trimesh.exchange.gltf.export_glb(document, include_normals=True)


def _picture(linear: np.ndarray, opacity: np.ndarray | None = None) -> Image.Image:
    colour = (np.clip(linear, 0, 1) ** (1 / 2.2) * 255 + 0.5).astype(np.uint8)
    return Image.fromarray(colour if opacity is None else np.dstack([colour, opacity]))


def _mesh(
    vertices: np.ndarray,
    faces: np.ndarray,
    uv: np.ndarray,
    tint: np.ndarray,
    picture: Image.Image,
    roughness: float,
) -> trimesh.Trimesh:
    """Most of the tint goes into the material, for programs that ignore vertex colours."""
    factor = np.clip(np.quantile(tint, 0.9, axis=0), 1 / 255, 1)
    material = PBRMaterial(
        baseColorTexture=picture,
        baseColorFactor=[*factor, 1.0],
        metallicFactor=0.0,
        roughnessFactor=roughness,
        alphaMode="MASK" if picture.mode == "RGBA" else "OPAQUE",
        doubleSided=True,
    )
    # trimesh counts v from the bottom.
    visual: Any = TextureVisuals(uv * (1, -1) + (0, 1), material)
    shades = np.column_stack([np.minimum(tint / factor, 1), np.ones(len(tint))])
    visual.vertex_attributes["color"] = (shades * 255 + 0.5).astype(np.uint8)
    return trimesh.Trimesh(vertices, faces, visual=visual, process=False)


def _cards_by_class(cards: Meshes) -> dict[str, trimesh.Trimesh]:
    picture = _picture((cards.atlas[..., :3].astype(np.float32) / 127.5) ** 2 / _HEADROOM, cards.mask)
    meshes = {}
    for label, name in enumerate(("clutter", *CLASSES[1:])):
        if (own := cards.label == label).any():
            faces = (np.cumsum(own) - 1)[cards.faces[own[cards.faces[:, 0]]]]
            tint = cards.reflectance[own, :3] * _HEADROOM
            meshes[name] = _mesh(
                cards.vertices[own], faces, cards.uv[own], tint, picture, 0.55 if label else 0.9
            )
    return meshes


def _soil(renderer: Renderer, scene: Scene) -> trimesh.Trimesh:
    """The bare soil, photographed from high above and laid on the terrain."""
    view = view_of(scene)
    bounds = view.bounds.grown(0.15)
    side = max(bounds.x1 - bounds.x0, bounds.y1 - bounds.y0)
    pixels, height = int(np.clip(side / view.metres_per_pixel, 256, 4096)), min(10 * side, 200)
    overhead = Camera(
        x=(bounds.x0 + bounds.x1) / 2,
        y=(bounds.y0 + bounds.y1) / 2,
        height=height,
        fov=min(2 * math.degrees(math.atan(side / 2 / height)), 120),
        image_width=pixels,
        image_height=pixels,
    )
    bare = dataclasses.replace(scene, camera=overhead, soil=cleared(scene.soil), plantings=[], objects=[])
    bare.add_field(row_spacing=scene.row_spacing or 0.5, gaps=1)  # tyre tracks follow the rows
    frame = renderer.render(bare, _SOIL_PASSES)

    quads = _TERRAIN_QUADS if surface_of(scene).deepest else 1
    (grid, faces), knots = grid_mesh(quads, quads), np.linspace(0, pixels - 1, quads + 1).round().astype(int)
    points = frame.soil_point[np.ix_(knots, knots)].reshape(-1, 3)
    uv = ((grid * (0.5, 1) + (0.5, 0)) * (pixels - 1) + 0.5) / pixels
    return _mesh(points, faces[:, ::-1], uv, np.ones((len(points), 3)), _picture(frame.soil_colour), 1.0)


def _placed_parts(placed: Placed) -> list[trimesh.Trimesh]:
    pose = trimesh.transformations.rotation_matrix(math.radians(placed.heading), (0, 0, 1))[:3, :3]
    meshes = []
    for part in placed.parts:
        position, _, uv, tint = np.hsplit(part.vertices, (3, 6, 8))
        vertices = position @ pose.T * part.span * placed.scale + placed.position
        meshes.append(_mesh(vertices, part.faces, uv, tint, Image.fromarray(part.texture), 0.7))
    return meshes
