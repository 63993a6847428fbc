"""Cards: the textured strips that leaves, stems, weed planes, stones and straw are all made of."""

import numpy as np

# Sheets of textures that belong to no species. A species' own sheets are numbered after these.
STONE, STRAW, LITTER, STEM, PLANE, PHOTO_LEAF, MESH = range(7)
COMMON_SHEETS = ("stone", "straw", "litter", "stem", "plane", "photo_leaf", "mesh")
SHEETS_PER_SPECIES = 6  # as in `Species.organs`

CARD = np.dtype(
    [
        ("origin", "f4", 3),
        ("floor", "f4"),  # the height of the ground that it stands on
        # The skeleton, in metres and radians. See shaders/geometry/skeleton.glsl.
        *[
            (name, "f4")
            for name in ("yaw", "length", "breadth", "pitch", "arch", "twist", "fold", "sway", "ruffle")
        ],
        *[(name, "f4") for name in ("kink_at", "kink", "stretch", "sheath", "meander", "crinkle", "roll")],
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
        ("joined", "?"),  # part of the same leaf or stem as the card before it
        ("plant", "i4"),  # -1 for clutter
    ],
    align=True,
)


def make_cards(count: int, **fields: object) -> np.ndarray:
    cards = np.zeros(count, CARD)
    for name, value in {
        "breadth": 1,
        "crinkle": 1,
        "tone": 1,
        "chlorophyll": 30,
        "plant": -1,
        **fields,
    }.items():
        cards[name] = value
    return cards


def concatenate(parts: list[np.ndarray]) -> np.ndarray:
    """As bytes. NumPy joins and indexes records a field at a time, ten times as slowly as this and `take`."""
    return np.concatenate([part.view(f"V{CARD.itemsize}") for part in parts]).view(CARD)


def direction(yaw: np.ndarray, pitch: np.ndarray | float = 0.0) -> np.ndarray:
    level = np.cos(pitch)
    return np.stack([np.cos(yaw) * level, np.sin(yaw) * level, np.sin(pitch) + 0 * yaw], axis=1)


def midrib_at(cards: np.ndarray, share: np.ndarray | float) -> np.ndarray:
    """The point this share of the way along each card, as skeleton.glsl bends it, less the meander."""
    arch, before = cards["arch"], np.minimum(share, cards["kink_at"])
    level = rise = 0.0
    for pitch, span in (
        (cards["pitch"], before),
        (cards["pitch"] - arch * before - cards["kink"], share - before),
    ):
        half_arc = arch * span / 2
        chord = span * np.sinc(half_arc / np.pi)
        level, rise = level + chord * np.cos(pitch - half_arc), rise + chord * np.sin(pitch - half_arc)
    east, north, aside = np.cos(cards["yaw"]), np.sin(cards["yaw"]), cards["sway"] * share * share
    offset = np.stack([east * level + north * aside, north * level - east * aside, rise], 1)
    return cards["origin"] + cards["length"][:, None] * offset


def bounding_balls(cards: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre and radius of a ball around each card, once `breadth` is in metres."""
    # No point of the midrib is further from its middle than half its length, however it arches.
    is_mesh = cards["sheet"] == MESH
    middle = midrib_at(cards, 0.5 * ~is_mesh)
    middle[:, 2] = np.maximum(middle[:, 2], cards["floor"])
    reach = np.where(is_mesh, 1, 0.5 + np.abs(cards["sway"]) + np.abs(cards["meander"]))
    return middle, 1.15 * np.hypot(cards["length"] * reach, cards["breadth"] / 2)
