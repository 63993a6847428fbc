"""Cards: the textured strips that leaves, stems, weed planes, stones and straw are all made of."""

import numpy as np

# Sheets of textures that belong to no species. A species' own sheets are numbered after these.
STONE, STRAW, LITTER, STEM, PLANE, PHOTO_LEAF, MESH = range(7)
COMMON_SHEETS = ("stone", "straw", "litter", "stem", "plane", "photo_leaf", "mesh")
SHEETS_PER_SPECIES = 5  # the cotyledon, then up to four leaf shapes

CARD = np.dtype(
    [
        ("origin", "f4", 3),
        # The skeleton, in metres and radians. See shaders/geometry/skeleton.glsl.
        *[
            (name, "f4")
            for name in ("yaw", "length", "breadth", "pitch", "arch", "twist", "fold", "sway", "ruffle")
        ],
        ("roll", "f4"),
        # The texture: which sheet, and a number from 0 to 1 that picks from it (for a mesh, its part).
        ("sheet", "i4"),
        ("pick", "f4"),
        ("damaged", "?"),
        # The spectrum: living tissue with these pigments, mixed with shares of dead matter, soil and rock.
        *[
            (name, "f4")
            for name in ("chlorophyll", "anthocyanin", "wax", "dry", "dust", "mineral", "tone", "gloss")
        ],
        ("label", "u1"),
        ("plant", "i4"),  # -1 for clutter
    ],
    align=True,
)


def make_cards(count: int, **fields: object) -> np.ndarray:
    cards = np.zeros(count, CARD)
    for name, value in {"breadth": 1, "tone": 1, "chlorophyll": 30, "plant": -1, **fields}.items():
        cards[name] = value
    return cards


def direction(yaw: np.ndarray, pitch: np.ndarray | float = 0.0) -> np.ndarray:
    level = np.cos(pitch)
    return np.stack([np.cos(yaw) * level, np.sin(yaw) * level, np.sin(pitch) + 0 * yaw], axis=1)


def bounding_balls(cards: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre and radius of a ball around each card, once `breadth` is in metres."""
    # No point of the midrib is further from its middle than half its length, however it arches.
    length, is_mesh, half_arc = cards["length"], cards["sheet"] == MESH, cards["arch"] / 4
    chord = length / 2 * np.sinc(half_arc / np.pi) * ~is_mesh
    middle = cards["origin"] + direction(cards["yaw"], cards["pitch"] - half_arc) * chord[:, None]
    middle[:, 2] = np.maximum(middle[:, 2], 0)
    radius = np.hypot(length * np.where(is_mesh, 1, 0.5 + np.abs(cards["sway"])), cards["breadth"] / 2)
    return middle, 1.15 * radius
