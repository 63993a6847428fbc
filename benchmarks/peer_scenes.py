"""Scenes as plain arrays on disk, for renderers that run in another environment.

A folder holds `setup.json`, `textures/PART_LAYER.npy` and an `INDEX.npz` for each frame. A part is one mesh.
Cameras and the sun look along their -z, as in OpenGL, and a texture's v runs upwards.
"""

import hashlib
import json
from pathlib import Path

import cv2
import numpy as np
import trimesh

from agrisim import Recipe, Renderer
from agrisim.frame import PALETTE
from agrisim.scene.view import View

_SOIL_TILE_METRES = 0.9
_GAIN = 2.5  # brings a field's low reflectances to mid-grey, as a camera's exposure would


def write_agrisim_scenes(folder: Path, recipe: Recipe, frames: int) -> None:
    """The recipe's own leaves, stones and straw, camera and sun. The soil becomes a textured plane."""
    textures = _soil_textures()
    folder.mkdir(parents=True)
    with Renderer() as renderer:
        for index in range(frames):
            scene = recipe.scene(seed=0, index=index)
            meshes, view = renderer.meshes(scene), View(scene.camera)
            lens = view.lens
            camera = np.eye(4)
            camera[:3] = np.column_stack([view.rotation * [1, -1, -1], view.position])
            data = {
                "camera": camera,
                "intrinsics": [lens.fx, lens.fy, lens.cx + 0.5, lens.cy + 0.5],
                "clip": [0.02 * scene.camera.height, 10 * scene.camera.height],
                "sun": _sun_pose(scene.light.elevation, scene.light.azimuth),
                **_soil(view.bounds.grown(0.1).corners, _GAIN * meshes.soil_reflectance),
            }
            if len(meshes.faces):
                # Frames with the same species share an atlas, which the peer then uploads once.
                part = "cards" + hashlib.sha256(np.ascontiguousarray(meshes.mask)).hexdigest()[:8]
                if f"{part}_rgb" not in textures:
                    textures |= _card_textures(part, meshes.atlas, meshes.mask)
                uv = meshes.uv * [1, -1] + [0, 1]
                reflectance = _GAIN * 4 * meshes.reflectance
                data |= _part(part, meshes.vertices, meshes.faces, uv, reflectance, meshes.label)
            np.savez(folder / f"{index}.npz", **data)
    _write_setup(folder, recipe.size, textures, cut_out=True)


def write_yardstick_scenes(folder: Path, size: tuple[int, int], frames: int) -> None:
    """300 bent leaves of 64 triangles in one mesh, on a textured plane. No change to agrisim alters it."""
    folder.mkdir(parents=True)
    along, across = (grid.ravel() for grid in np.mgrid[0:1:9j, -1:1:5j])
    corner = (5 * np.arange(8)[:, None] + np.arange(4)).reshape(-1, 1)
    leaf_faces = np.vstack([corner + np.array([0, 5, 6]), corner + np.array([0, 6, 1])])
    faces = (45 * np.arange(300)[:, None, None] + leaf_faces).reshape(-1, 3)
    uv = np.tile(np.column_stack([across / 2 + 0.5, along]), (300, 1))
    camera, focal = trimesh.transformations.translation_matrix([0, 0, 1]), max(size) * 0.866
    for index in range(frames):
        rng = np.random.default_rng(index)
        bases = np.repeat(rng.uniform(-0.5, 0.5, (30, 2)) @ [1, 1j], 10)[:, None]
        length, yaw = rng.uniform(0.06, 0.13, (300, 1)), rng.uniform(0, 2 * np.pi, (300, 1))
        width = 0.25 * across * np.sin(np.pi * (0.03 + 0.94 * along))
        flat = bases + length * (along + 1j * width) * np.exp(1j * yaw)
        height = length * (rng.uniform(0.3, 1, (300, 1)) * along * (1.3 - along) + 0.3 * abs(width)) + 0.005
        vertices = np.stack([flat.real, flat.imag, height], axis=-1).reshape(-1, 3)
        plane = np.array([[x, y, 0] for x in (-1, 1) for y in (-1, 1)])
        np.savez(
            folder / f"{index}.npz",
            camera=camera,
            intrinsics=[focal, focal, size[0] / 2, size[1] / 2],
            clip=[0.05, 10],
            sun=_sun_pose(50, 135),
            **_soil(plane, np.array([0.9, 0.7, 0.5, 0.9])),
            **_part("leaves", vertices, faces, uv, np.array([0.2, 0.6, 0.1, 1]), np.ones(len(vertices), int)),
        )
    leaf = _mottle(256)
    _write_setup(folder, size, {**_soil_textures(), "leaves_rgb": leaf, "leaves_nir": leaf}, cut_out=False)


def _part(name, vertices, faces, uv, reflectance, label) -> dict[str, np.ndarray]:
    normals = trimesh.Trimesh(vertices, faces, process=False).vertex_normals
    colour = np.broadcast_to(reflectance, (len(vertices), 4))
    arrays = {
        "": vertices,
        # pyrender lights both sides by the front's normal.
        "_normals": np.where(normals[:, 2:] < 0, -normals, normals),
        "_uv": uv,
        "_rgb": colour[:, :3],
        "_nir": colour[:, [3, 3, 3]],
        "_label": PALETTE[label.astype(int)] / 255,
    }
    return {name + key: value.astype(np.float32) for key, value in arrays.items()} | {f"{name}_faces": faces}


def _soil(corners: np.ndarray, reflectance: np.ndarray) -> dict[str, np.ndarray]:
    faces = np.array([[0, 2, 3], [0, 3, 1]])
    return _part("soil", corners, faces, corners[:, :2] / _SOIL_TILE_METRES, reflectance, np.zeros(4))


def _mottle(side: int) -> np.ndarray:
    noise = np.random.default_rng(0).integers(130, 256, (side // 4, side // 4), np.uint8)
    return np.dstack([cv2.resize(noise, (side, side), interpolation=cv2.INTER_CUBIC)] * 3)


def _soil_textures() -> dict[str, np.ndarray]:
    return dict.fromkeys(("soil_rgb", "soil_nir"), _mottle(1024))


def _card_textures(part: str, atlas: np.ndarray, mask: np.ndarray) -> dict[str, np.ndarray]:
    colours = {
        "rgb": atlas[..., :3],
        "nir": atlas[..., [3, 3, 3]],
        "label": np.full_like(atlas[..., :3], 255),
    }
    return {f"{part}_{layer}": np.dstack([colour, mask]) for layer, colour in colours.items()}


def _sun_pose(elevation: float, azimuth: float) -> np.ndarray:
    return trimesh.transformations.euler_matrix(np.radians(elevation - 90), 0, np.radians(-azimuth))


def _write_setup(folder: Path, size: tuple[int, int], textures: dict[str, np.ndarray], cut_out: bool) -> None:
    (folder / "textures").mkdir()
    for name, texture in textures.items():
        np.save(folder / "textures" / f"{name}.npy", texture)
    parts = sorted({name.rpartition("_")[0] for name in textures})
    (folder / "setup.json").write_text(json.dumps({"size": size, "parts": parts, "cut_out": cut_out}))
