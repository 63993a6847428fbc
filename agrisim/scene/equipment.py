"""Equipment in a frame: which parts show, where, in what colours, and the shade of what is out of view."""

import colorsys
import functools
import math
import random
from collections.abc import Iterator
from typing import TYPE_CHECKING

import cv2
import numpy as np

from agrisim.frame import SOIL
from agrisim.recipe.settings import Equipment
from agrisim.scene import parts
from agrisim.scene.keyed_random import key_of
from agrisim.scene.objects import MeshPart, Placed
from agrisim.scene.parts import Piece
from agrisim.scene.plantings import scatter
from agrisim.scene.spectra import WAVELENGTHS, soil_spectrum
from agrisim.scene.textures.sprite import blotches
from agrisim.scene.view import View, plane_rotation

if TYPE_CHECKING:
    from agrisim.scene.scene import Scene

_FULL_SIZE_FROM = 0.8  # metres of camera height; a lower camera is on a smaller rig
_TEXTURE_SIDE, _TEXTURE_METRES = 256, 0.2
_MOST_TILT = 40  # degrees
_MOST_STAKES = 100  # in a view; from further away they would be specks
_GLOSS = {"rubber": (0.05, 0.5), "metal": (0.8, 3), "paint": (0.2, 1.5), "cloth": (0, 0.05)}


def set_up(scene: "Scene", view: View) -> list[Placed]:
    """The equipment in and around the view, as meshes labelled soil."""
    groups = (*_carried(scene, view), *_drip_lines(scene, view), *_stakes(scene, view))
    if not groups:
        return []
    mud = np.interp((625, 540, 460), WAVELENGTHS, soil_spectrum(scene.soil, 0))
    coarser = round(math.log2(min(max(view.metres_per_pixel * _TEXTURE_SIDE / _TEXTURE_METRES, 1), 64)))
    return [placed for key, pieces in groups for placed in _finished(key, pieces, mud, coarser)]


def _chosen(equipment: Equipment, seed: int, name: str) -> random.Random | None:
    """A random stream for this thing, if the field has it."""
    rng = random.Random(key_of(seed, "equipment", name))
    return rng if rng.random() < getattr(equipment, name) else None


def _looks_down(view: View) -> bool:
    """If not, the edges of the view lie far out in the field, where a rig's parts have no place."""
    return abs(view.tilt) <= _MOST_TILT and view.descents.min() > 0.25


def _edge(view: View, number: int) -> tuple[np.ndarray, np.ndarray, float]:
    """One of the view's four edges on the ground: its middle, the turn to axes with x inward, its length."""
    start, end = view.footprint[[number % 4, (number + 1) % 4], :2]
    (east, north), middle = end - start, (start + end) / 2
    return middle, plane_rotation(math.atan2(-east, north)), math.hypot(east, north)


def _carried(scene: "Scene", view: View) -> Iterator[tuple[int, list[Piece]]]:
    scale = min(view.height / _FULL_SIZE_FROM, 1)
    if not _looks_down(view):
        return
    for name in ("wheel", "tines", "curtain", "frame", "hose", "shoes"):
        if not (rng := _chosen(scene.equipment, scene.seed, name)):
            continue
        first, key = rng.randrange(4), rng.getrandbits(64)
        for number in (first, first + 2)[: 1 + (name in ("wheel", "curtain") and rng.random() < 0.5)]:
            middle, turn, length = _edge(view, number)
            inward = scene.equipment.reach * min(view.size) * view.metres_per_pixel * rng.uniform(0.5, 1)
            if name in ("curtain", "frame", "hose"):
                pieces, aside, skew = getattr(parts, name)(rng, 0.7 * length / scale), 0.0, rng.gauss(0, 0.03)
            else:
                pieces, aside, skew = getattr(parts, name)(rng), rng.uniform(-0.35, 0.35), rng.gauss(0, 0.12)
            pose = np.eye(3)
            pose[:2, :2] = plane_rotation(skew) @ turn
            place = np.r_[middle + np.array([inward, aside * length]) @ turn, 0]
            yield key, [Piece(scale * points @ pose + place, finish) for points, finish in pieces]


def _drip_lines(scene: "Scene", view: View) -> Iterator[tuple[int, list[Piece]]]:
    if not (rng := _chosen(scene.equipment, scene.seed, "drip_lines")):
        return
    spacing, bounds = max(scene.row_spacing or 0.5, 0.3), view.bounds.grown(0.15)
    aside, radius, flat = rng.uniform(-0.1, 0.1), rng.uniform(0.006, 0.011), rng.uniform(0.3, 1)
    if radius < view.metres_per_pixel / 2:
        return
    step = _TEXTURE_METRES / 4 * 2 ** max(math.ceil(math.log2(view.metres_per_pixel / 0.003)), 0)
    # It starts where its texture does, so that its stains stay put as the camera moves.
    y = np.arange(4 * math.floor(bounds.y0 / step / 4), math.ceil(bounds.y1 / step) + 1) * step
    finish, pieces = rng.choice(["rubber", "rubber", "paint"]), []
    for row in range(math.floor(bounds.x0 / spacing), math.ceil(bounds.x1 / spacing) + 1):
        x = row * spacing + aside + 0.015 * np.sin(2.3 * y + 5 * row) + 0.006 * np.sin(6.1 * y + 3 * row)
        path = np.column_stack([x, y, np.full(len(y), radius * flat)])
        pieces.append(Piece(parts.tube(path, radius, radius * flat), finish))
    yield rng.getrandbits(64), pieces


def _stakes(scene: "Scene", view: View) -> Iterator[tuple[int, list[Piece]]]:
    if scene.equipment.stakes * view.bounds.area > _MOST_STAKES:
        return
    key, pieces = key_of(scene.seed, "stakes"), []
    for own, x, y in zip(*scatter(key, view.bounds.grown(0.3), scene.equipment.stakes, 0), strict=True):
        rng = random.Random(int(own))
        pose = np.eye(3)
        pose[:2, :2] = plane_rotation(rng.uniform(0, 2 * math.pi))
        pieces += [Piece(points @ pose + (x, y, 0), finish) for points, finish in parts.stake(rng)]
    if pieces:
        yield key, pieces


def _finished(key: int, pieces: list[Piece], mud: np.ndarray, coarser: int) -> Iterator[Placed]:
    """One mesh for each finish. The key gives the colours, and the textures are halved `coarser` times."""
    for finish in dict.fromkeys(piece.finish for piece in pieces):
        rng = random.Random(key_of(key, finish))
        vertices, faces = _triangles([piece.points for piece in pieces if piece.finish == finish])
        # Around a point on the ground below it, so that the ball that bounds it is small.
        foot = np.r_[vertices[:, :2].mean(0), 0]
        vertices[:, :3] -= foot
        span = float(np.linalg.norm(vertices[:, :3], axis=1).max())
        vertices[:, :3] /= span
        texture = _colours(rng, finish, mud).take(_stains(coarser), axis=0)
        part = MeshPart(vertices.astype(np.float32), faces, texture, span, prefiltered=True)
        gloss, infrared = rng.uniform(*_GLOSS[finish]), 0.1 * 22 ** rng.random()
        yield Placed(key, finish, (part,), (foot[0], foot[1], 0), 0, 1, SOIL, gloss, infrared)


def _triangles(grids: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Vertices as a `MeshPart` has them, and faces."""
    vertices, faces, count = [], [], 0
    for points in grids:
        down, across = np.gradient(points, axis=(0, 1))
        normals = np.cross(down, across)
        normals /= np.linalg.norm(normals, axis=2, keepdims=True) + 1e-20
        lengths = [
            np.linalg.norm(down, axis=2).mean(1).cumsum(),
            np.linalg.norm(across, axis=2).mean(0).cumsum(),
        ]
        uv = np.dstack(np.meshgrid(*lengths, indexing="ij")) / _TEXTURE_METRES
        vertices.append(np.dstack([points, normals, uv, np.ones_like(points)]).reshape(-1, 11))
        rows, columns = points.shape[:2]
        corners = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1)
        faces.append((count + corners + [0, 1, columns + 1, 0, columns + 1, columns]).reshape(-1, 3))
        count += rows * columns
    return np.vstack(vertices), np.vstack(faces).astype(np.uint32)


@functools.cache
def _stains(coarser: int) -> np.ndarray:
    """Levels from 0 to 255 of a noise with detail at every scale."""
    rng = np.random.default_rng(0)
    noise = sum(size**0.4 * blotches(rng, (_TEXTURE_SIDE,) * 2, size) for size in (3, 9, 27, 80))
    levels = np.clip(128 + 40 * noise / np.std(noise), 0, 255).astype(np.uint8)
    return cv2.resize(levels, (_TEXTURE_SIDE >> coarser,) * 2, interpolation=cv2.INTER_AREA)


def _colours(rng: random.Random, finish: str, mud: np.ndarray) -> np.ndarray:
    """For each level of `_stains`."""
    if finish == "rubber":
        hue, saturation, value = rng.random(), rng.uniform(0, 0.2), rng.uniform(0.008, 0.05)
    elif finish == "metal":
        hue, saturation, value = rng.choice([0.07, 0.6]), rng.uniform(0, 0.3), rng.uniform(0.08, 0.6)
    else:  # Much farm machinery is green.
        hue = rng.uniform(0.22, 0.45) if rng.random() < 0.25 else rng.random()
        saturation, value = rng.choice([0.05, rng.uniform(0.4, 0.95), 0.9]), 0.04 * 18 ** rng.random()
    stain = np.linspace(-3.2, 3.2, 256)[:, None]
    clean = np.array(colorsys.hsv_to_rgb(hue, saturation, value)) * np.exp(rng.uniform(0, 0.12) * stain)
    dirty = np.clip((stain - rng.uniform(0, 3)) * rng.uniform(0.4, 3), rng.uniform(0, 0.12), 0.9)
    levels = 255 * np.minimum(clean + (mud - clean) * dirty, 1) ** (1 / 2.2)
    return np.column_stack([levels, np.full(256, 255)]).astype(np.uint8)


def shade_outlines(equipment: Equipment, seed: int, view: View) -> list[np.ndarray]:
    """Polygons on the ground, in metres, that a rig or a person out of view keeps the source from."""
    if not (_looks_down(view) and (rng := _chosen(equipment, seed, "shade"))):
        return []
    middle, turn, length = _edge(view, rng.randrange(4))
    depth = view.ground_area / length

    def box(x: float, y: float, long: float, wide: float) -> np.ndarray:
        return np.array([[x, y - wide], [x, y + wide], [x - long, y + wide], [x - long, y - wide]])

    def oval(x: float, y: float, long: float, wide: float) -> np.ndarray:
        angles = np.linspace(0, 2 * np.pi, 32)
        return np.column_stack([x + long * np.cos(angles), y + wide * np.sin(angles)])

    tip, aside = rng.uniform(0.15, 0.8) * depth, rng.uniform(-0.4, 0.4) * length
    if rng.random() < 0.4:  # a head, a body, and an arm that holds the camera
        outlines = [oval(tip - 0.12, aside, 0.12, 0.09), oval(tip - 0.95, aside, 0.75, 0.26)]
        outlines += [oval(tip - 0.3, aside + 0.27, 0.35, 0.045), box(tip + 0.1, aside + 0.25, 0.08, 0.07)]
    else:  # a body with beams
        outlines = [box(tip * rng.random(), aside, 3 * depth, rng.uniform(0.3, 2) * length)]
        for _ in range(rng.randint(0, 3)):
            beam = box(
                rng.uniform(0, 2) * depth,
                rng.uniform(-0.5, 0.5) * length,
                4 * depth,
                rng.uniform(0.005, 0.06),
            )
            outlines.append(beam @ plane_rotation(rng.choice([0, rng.uniform(-1, 1)])))
    turn = plane_rotation(rng.uniform(-0.6, 0.6)) @ turn
    return [outline @ turn + middle for outline in outlines]
