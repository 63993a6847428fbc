"""The triangles that cards are instances of: a few grids, and the parts of users' meshes."""

from typing import NamedTuple

import cv2
import moderngl
import numpy as np

from agrisim.scene.objects import MeshPart
from agrisim.scene.textures.photos import TO_SPRITE

Grid = tuple[int, int]  # quads across and along
Shape = Grid | MeshPart


def grid_mesh(columns: int, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Points from -1 to 1 across and 0 to 1 along, and their triangles."""
    points = np.dstack(np.meshgrid(np.linspace(-1, 1, columns + 1), np.linspace(0, 1, rows + 1))).reshape(
        -1, 2
    )
    corner = (np.arange(rows)[:, None] * (columns + 1) + np.arange(columns)).reshape(-1, 1)
    triangles = corner + np.array([0, 1, columns + 2, 0, columns + 2, columns + 1])
    return points.astype(np.float32), triangles.reshape(-1, 3).astype(np.uint32)


def trimmed_widths(half_widths: np.ndarray, grid: Grid) -> np.ndarray:
    """For each sprite, how wide each row of the grid's points must be to hold it, from 1 to 255."""
    columns, rows = grid
    if columns == 1:  # without a midrib, narrowing would change the shape
        return np.full((len(half_widths), rows + 1), 255, np.uint8)
    quads = np.pad(half_widths.reshape(len(half_widths), rows, -1).max(2), ((0, 0), (1, 1)))
    return np.ceil(255 * np.maximum(quads[:, :-1], quads[:, 1:])).clip(1, 255).astype(np.uint8)


class ShapeBuffers(NamedTuple):
    content: tuple
    """The vertex buffer, its format and its attributes' names."""
    indices: moderngl.Buffer
    textures: dict[str, moderngl.Texture]
    """A part's own, in place of the atlas."""

    @classmethod
    def upload(cls, context: moderngl.Context, shape: Shape) -> "ShapeBuffers":
        if not isinstance(shape, MeshPart):
            points, triangles = grid_mesh(*shape)
            return cls((context.buffer(points), "2f", "grid"), context.buffer(triangles), {})
        size = shape.texture.shape[1::-1]
        colour = cv2.LUT(shape.texture, TO_SPRITE)
        colour[..., 3] = 128
        textures = {
            "atlas_colour": context.texture(size, 4, colour),
            "atlas_mask": context.texture(size, 1, np.ascontiguousarray(shape.texture[..., 3])),
        }
        if not shape.prefiltered:
            textures["atlas_colour"].build_mipmaps()
        content = (
            context.buffer(shape.vertices),
            "3f 3f 2f 3f",
            "vertex",
            "vertex_normal",
            "vertex_uv",
            "vertex_tint",
        )
        return cls(content, context.buffer(shape.faces), textures)

    def release(self) -> None:
        for owned in (self.content[0], self.indices, *self.textures.values()):
            owned.release()
