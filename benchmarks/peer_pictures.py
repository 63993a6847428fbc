"""What each renderer of benchmarks/render.py drew. Its folder holds `INDEX_LAYER.png`."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from agrisim.datasets.codec import decode_layer, to_8_bit
from agrisim.frame import PALETTE

LAYERS = ("rgb", "nir", "label")
_TILE, _CAPTION, _GAP = 400, 32, 4


def mask_agreement(ours: Path, theirs: Path, frames: int) -> float:
    """The IoU of two renderers' plant masks."""
    masks = np.array(
        [[decode_layer(f / f"{i}_label.png") > 0 for f in (ours, theirs)] for i in range(frames)]
    )
    return masks.all(axis=1).sum() / max(masks.any(axis=1).sum(), 1)


def draw_side_by_side(folders: dict[str, Path], path: Path) -> None:
    """A column for each caption: its first frame's RGB, the middle of that at full size, NIR and labels."""
    columns = []
    for caption, folder in folders.items():
        rgb, nir, label = (to_8_bit(decode_layer(folder / f"0_{layer}.png")) for layer in LAYERS)
        size = _TILE, round(_TILE * rgb.shape[0] / rgb.shape[1])
        whole = [Image.fromarray(pixels).convert("RGB") for pixels in (rgb, nir, PALETTE[label])]
        left, top = ((side - kept) // 2 for side, kept in zip(whole[0].size, size, strict=True))
        tiles = [image.resize(size, Image.Resampling.LANCZOS) for image in whole]
        tiles.insert(1, whole[0].crop((left, top, left + size[0], top + size[1])))
        heading = Image.new("RGB", (_TILE, _CAPTION), "white")
        font = ImageFont.load_default(20)
        ImageDraw.Draw(heading).text((_TILE / 2, _CAPTION / 2), caption, "black", font, anchor="mm")
        margins = (0, _GAP), (_GAP // 2, _GAP // 2), (0, 0)
        columns.append(np.vstack([np.pad(tile, margins, constant_values=255) for tile in (heading, *tiles)]))
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.hstack(columns)).save(path, quality=85)
