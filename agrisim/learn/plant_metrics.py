"""Scores of single plants, in percent: stems, panoptic quality, and what a weeder would hit."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from scipy.spatial import KDTree

from agrisim.classes import Classes
from agrisim.datasets.read.annotation import IGNORE, Stem
from agrisim.frame import CLASSES, CROP, WEED
from agrisim.learn.metrics import WEED_SIZES, percent, share
from agrisim.learn.patches import patches

STEM_DISTANCE = 12.0
_ROLES = {"crop": CROP, "weed": WEED}
_CRUMB = WEED_SIZES["small"]


class Guess(NamedTuple):
    """What was predicted of a frame. The label's connected patches stand in for what is None."""

    label: np.ndarray
    stems: np.ndarray | None = None
    kind: np.ndarray | None = None
    """The class of each stem."""
    ids: np.ndarray | None = None
    """Row k's plant has the id k + 1."""


class _Points(NamedTuple):
    xy: np.ndarray
    role: np.ndarray
    counts: np.ndarray
    """False outside the image and on ignored pixels, where a stem is neither owed nor wrong."""

    @classmethod
    def on(cls, label: np.ndarray, xy: np.ndarray, role: np.ndarray) -> "_Points":
        nearest = np.floor(xy + 0.5)
        counts = ((nearest >= 0) & (nearest < label.shape[::-1])).all(1)
        x, y = nearest[counts].astype(np.intp).T
        counts[counts] = label[y, x] != IGNORE
        return cls(xy, role, counts)

    def of(self, role: int | None) -> "_Points":
        return self if role is None else _Points(*(values[self.role == role] for values in self))


def _match_stems(true: _Points, found: _Points, distance: float) -> np.ndarray:
    """One to one, nearest pairs first. Returns hits, false stems, missed ones, and the hits' summed error."""
    pairs = KDTree(true.xy).sparse_distance_matrix(KDTree(found.xy), distance, output_type="ndarray")
    missed, false = np.ones(len(true.xy), bool), np.ones(len(found.xy), bool)
    errors = []
    for i, j, apart in np.sort(pairs, order="v").tolist():
        if missed[i] and false[j]:
            missed[i] = false[j] = False
            errors += [apart] * int(true.counts[i])
    return np.array([len(errors), (false & found.counts).sum(), (missed & true.counts).sum(), sum(errors)])


def _reached(true: _Points, aims: _Points, distance: float) -> tuple[int, int]:
    """How many stems there are, and how many of them have an aim point that near."""
    apart = KDTree(aims.xy).query(true.xy[true.counts])[0]
    return len(apart), int(np.count_nonzero(apart <= distance))


def _match_instances(true: np.ndarray, found: np.ndarray) -> np.ndarray:
    """Of two lists of ids by pixel: hits, false plants, missed ones, and the hits' summed IoU.

    A hit has an IoU over a half (Kirillov et al. 2019). Crumbs count only if they are hit.
    """
    areas = np.bincount(true, minlength=1), np.bincount(found, minlength=1)
    both = (true > 0) & (found > 0)
    pairs, shared = np.unique(true[both].astype(np.int64) * len(areas[1]) + found[both], return_counts=True)
    i, j = np.divmod(pairs, len(areas[1]))
    iou = shared / (areas[0][i] + areas[1][j] - shared)
    hit = iou > 0.5
    areas[0][i[hit]] = areas[1][j[hit]] = 0
    missed, false = (np.count_nonzero(area[1:] >= _CRUMB) for area in areas)
    return np.array([hit.sum(), false, missed, iou[hit].sum()])


class PlantScores:
    """Adds up frames. Each score covers those whose truth has what it needs."""

    def __init__(self, distance: float, true_classes: Classes, predicted_classes: Classes) -> None:
        self._distance, self._true, self._predicted = distance, true_classes.roles, predicted_classes.roles
        self._stem_images = self._instance_images = 0
        self._stems = {part: np.zeros(4) for part in ("all", *_ROLES)}
        self._reached = {part: np.zeros(2, np.int64) for part in _ROLES}
        self._instances = {part: np.zeros(4) for part in _ROLES}
        self._by_size = {part: np.zeros((len(WEED_SIZES), 2), np.int64) for part in _ROLES}

    def add(
        self, label: np.ndarray, stems: Sequence[Stem] | None, instances: np.ndarray | None, guess: Guess
    ) -> None:
        label, predicted = cv2.LUT(label, self._true), cv2.LUT(guess.label, self._predicted)
        if guess.ids is None or guess.kind is None:
            ids, xy, roles = patches(predicted)
        else:
            ids, roles = guess.ids, self._predicted[guess.kind]
        if instances is not None:
            self._add_instances(label, instances, predicted, ids, roles)
        if stems is None:
            return
        if guess.stems is None or guess.kind is None:
            kept = np.bincount(ids.ravel())[1:] >= _CRUMB
            self._add_stems(label, stems, _Points.on(label, xy[kept], roles[kept]))
        else:
            self._add_stems(label, stems, _Points.on(label, guess.stems, self._predicted[guess.kind]))

    def _add_stems(self, label: np.ndarray, stems: Sequence[Stem], found: _Points) -> None:
        self._stem_images += 1
        stems = [stem for stem in stems if stem.role in (None, *_ROLES) and np.isfinite(stem[:2]).all()]
        roles = np.array([CLASSES.index(stem.role or "soil") for stem in stems])
        true = _Points.on(label, np.reshape([stem[:2] for stem in stems], (-1, 2)), roles)
        for part, counts in self._stems.items():
            counts += _match_stems(true.of(_ROLES.get(part)), found.of(_ROLES.get(part)), self._distance)
        for part, role in _ROLES.items():
            self._reached[part] += _reached(true.of(role), found.of(WEED), self._distance)

    def _add_instances(
        self, label: np.ndarray, true: np.ndarray, predicted: np.ndarray, ids: np.ndarray, roles: np.ndarray
    ) -> None:
        self._instance_images += 1
        # What is labelled as a plant, but as no single one, counts for nothing.
        counted = np.where(label > 0, (label != IGNORE) & (true > 0), ids > 0)
        label, predicted, ids = label[counted], predicted[counted], ids[counted]
        true = np.unique(true[counted], return_inverse=True)[1] + 1
        for part, role in _ROLES.items():
            own = true * (label == role)
            self._instances[part] += _match_instances(own, ids * np.append(False, roles == role)[ids])
            areas, called = (np.bincount(own, weights)[1:] for weights in (None, predicted == role))
            sizes = np.digitize(areas, list(WEED_SIZES.values()))
            for column, plants in enumerate((sizes, sizes[2 * called >= areas])):
                self._by_size[part][:, column] += np.bincount(plants, minlength=len(WEED_SIZES) + 1)[1:]

    def scores(self) -> dict[str, Any]:
        """Ready for JSON."""
        scores: dict[str, Any] = {}
        if self._stem_images:
            scores["stems"] = {
                "images": self._stem_images,
                "distance": self._distance,
                "weeds_hit": share(self._reached["weed"]),
                "crops_struck": share(self._reached["crop"]),
            } | {part: _stem_scores(*counts) for part, counts in self._stems.items()}
        if self._instance_images:
            roles = {part: _panoptic_scores(*counts) for part, counts in self._instances.items()}
            known = {key: [v for s in roles.values() if (v := s[key]) is not None] for key in roles["crop"]}
            mean = {key: float(np.mean(values)) if values else None for key, values in known.items()}
            scores["panoptic"] = {"images": self._instance_images, "all": mean} | roles
            scores["plants_found"] = {
                part: {"all": share(rows.sum(0))} | dict(zip(WEED_SIZES, map(share, rows), strict=True))
                for part, rows in self._by_size.items()
            }
        return scores


def _stem_scores(hits: float, false: float, missed: float, error: float) -> dict[str, Any]:
    return {
        "true": int(hits + missed),
        "precision": percent(hits, hits + false),
        "recall": percent(hits, hits + missed),
        "f1": percent(hits, hits + (false + missed) / 2),
        "error": float(error / hits) if hits else None,
    }


def _panoptic_scores(hits: float, false: float, missed: float, iou: float) -> dict[str, float | None]:
    plants = hits + (false + missed) / 2
    return {"pq": percent(iou, plants), "sq": percent(iou, hits), "rq": percent(hits, plants)}
