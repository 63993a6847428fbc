"""A leaf's outline: one blade with teeth, or a blade cut into lobes."""

import cv2
import numpy as np

from agrisim.recipe.species import LeafShape


def simple_blade(
    shape: LeafShape, rng: np.random.Generator, along: np.ndarray, across: np.ndarray
) -> np.ndarray:
    """`along` runs from 0 at the blade's base to 1 at its tip, and `across` from -1 to 1."""
    side, out = np.sign(across), np.abs(across)
    # A heart's base sags back beside the petiole, and a cleft tip is drawn in at the midrib.
    along = along + shape.heart * np.minimum(out * 2.2, 1) ** 0.7 * np.clip(1 - along, 0, 1.3)
    along = along * (1 + shape.cleft * np.exp(-((out / 0.3) ** 2)) * np.clip(along, 0, 1))
    widest = np.clip(shape.widest + rng.uniform(-0.06, 0.06), 0.08, 0.92)
    s = np.clip(along, 0, 1)
    upper = np.clip(1 - ((s - widest) / (1 - widest)) ** 2, 0, 1) ** (shape.tip * rng.uniform(0.85, 1.2))
    # A broad base is round; a long one runs down into the petiole.
    lower = np.sin(np.pi / 2 * np.minimum(s / widest, 1)) ** (0.35 + 1.3 * widest**1.3)
    wings = 0.26 * np.exp(np.minimum(along - 0.1, 0) / shape.wings) * (along > -0.9 * shape.petiole)
    width = np.where(s < widest, np.maximum(lower, wings), upper) * (1 + side * rng.uniform(-0.07, 0.07))

    def waves(count: float) -> np.ndarray:
        return (
            (along - 0.04 * out) * count + side * rng.random() + 0.25 * np.sin(along * 9 + rng.uniform(0, 7))
        )

    if shape.teeth:
        notches = np.abs(waves(shape.teeth) % 1 * 2 - 1) ** 1.3
        width *= 1 - shape.tooth_depth * notches * np.clip((1 - s) * 6, 0, 1)
    width *= 1 + 0.2 * shape.spines * (np.abs(waves(23) % 1 * 2 - 1) ** 2 - 0.4)
    ripple = np.sin(waves(2.5) * 2 * np.pi) + 0.35 * np.sin(waves(6) * 2 * np.pi)
    return out < width * (1 + 0.045 * shape.ruffle * ripple)


class LobedBlade:
    """Lobes along a midrib, each of which may bear lobes again. Lengths are in texels."""

    def __init__(
        self, shape: LeafShape, rng: np.random.Generator, size: tuple[int, int], petiole: float
    ) -> None:
        self._shape, self._rng = shape, rng
        self.solid, self.veins = np.zeros((2, *size), np.uint8)
        rows, columns = size
        self._least = 0.4 * shape.stalk * rows
        base = np.array([columns / 2, rows * (1 - petiole)])
        self._branch(base, 0.0, 0.97 * base[1], shape.width * rows / 2, shape.lobes, shape.divisions)

    def _branch(
        self, base: np.ndarray, angle: float, length: float, reach: float, pairs: int, levels: int
    ) -> None:
        shape, rng = self._shape, self._rng
        axis = np.array([np.sin(angle), -np.cos(angle)])
        main = levels == shape.divisions
        fan = shape.palmate * main
        end = (shape.end_lobe if main else 0.45) * (1 - fan) + 0.72 * fan
        hub = 0.28 * fan
        self._line(self.solid, base, base + axis * length * 0.9, self._least * (2 if main else 1.5))
        self._line(self.veins, base, base + axis * length * 0.9, 2)
        self._lobe(base, angle, length * 0.95, shape.web * reach)
        for pair in range(pairs):
            place = (pair + (0.35 if main else 0.9)) / max(pairs - 0.4 * main, 1) * (1 - end)
            taper = 1 - min(1.6 * (place / (1 - end) - shape.widest) ** 2, 0.65) * (1 - fan) * main
            turn = np.radians(shape.lobe_angle * (1 if main else 0.68)) * (1.12 - 0.35 * place)
            turn += fan * (np.radians(135) * (pairs - pair) / (pairs + 0.5) - turn)
            long = reach / max(np.sin(turn), 0.55) * taper
            long = min(long, length * (1 - place) / max(np.cos(turn), 0.1))
            long += fan * (min(reach, length * 0.7) * (0.85 + 0.2 * np.cos(turn)) - long)
            for side in (-1, 1):
                start = base + axis * length * (place * (1 - fan) + hub + rng.uniform(-0.02, 0.02))
                self._part(
                    start, angle + side * (turn + rng.normal(0, 0.08)), long * rng.uniform(0.8, 1), levels
                )
        start = base + axis * length * (1 - end)
        self._part(start, angle + rng.normal(0, 0.05), length * end, levels, reach)

    def _part(self, base: np.ndarray, angle: float, length: float, levels: int, room: float = np.inf) -> None:
        if levels > 1 and length > 8 * self._least:
            pairs = 1 + int(length > 15 * self._least) + int(length > 36 * self._least)
            self._branch(base, angle, length, 0.29 * length, pairs, levels - 1)
        else:
            half_width = np.clip(length * self._shape.lobe_width / 2, self._least, room)
            axis = np.array([np.sin(angle), -np.cos(angle)])
            self._lobe(base, angle, length, half_width)
            self._line(self.veins, base, base + 0.8 * length * axis, 1)
            for side in (-1, 1) if self._shape.forks and length > 3.5 * half_width else ():
                if self._rng.random() < self._shape.forks:
                    place, turn = self._rng.uniform((0.2, 0.5), (0.5, 0.85))
                    self._lobe(
                        base + place * length * axis,
                        angle + side * turn,
                        length * (0.85 - 0.8 * place),
                        half_width * 0.9,
                    )

    def _lobe(self, base: np.ndarray, angle: float, length: float, half_width: float) -> None:
        shape = self._shape
        s = (1 - np.cos(np.linspace(0, np.pi, 48))) / 2
        bulge = np.clip(1 - (2 * s - 1) ** 2, 0, 1) ** np.where(s < 0.5, 0.5, shape.tip)
        teeth = np.abs((s * max(shape.teeth / 2, 2) + self._rng.random((2, 1))) % 1 * 2 - 1)
        right, left = half_width * bulge * (1 - shape.tooth_depth * teeth * bool(shape.teeth))
        out, up = np.r_[right, -left[::-1]], np.r_[s, s[::-1]] * length
        points = (
            base
            + np.outer(up, [np.sin(angle), -np.cos(angle)])
            + np.outer(out, [np.cos(angle), np.sin(angle)])
        )
        cv2.fillPoly(self.solid, [points.round().astype(np.int32)], 1)

    @staticmethod
    def _line(canvas: np.ndarray, start: np.ndarray, end: np.ndarray, width: float) -> None:
        cv2.line(
            canvas,
            start.round().astype(int).tolist(),
            end.round().astype(int).tolist(),
            1,
            max(round(width), 1),
        )
