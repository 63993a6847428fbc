"""Single plants, from a network's maps: each pixel of a plant votes for the stem that it belongs to."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import softmax

from agrisim.classes import Classes
from agrisim.frame import CROP, WEED
from agrisim.learn.inputs import WorkingImage
from agrisim.learn.maps import Maps
from agrisim.learn.patches import patches
from agrisim.learn.votes import by_votes, cell_of

# Areas are in the pixels that the network sees.
_LEAST_AREA = 24
_LEAST_AREA_WITHOUT_PEAK = 64
NO_PEAK = 0.1  # Stands in for the peak's height in the confidence, so leaves without a stem get no more.
# Below this share of the crop's usual area, each factor of e adds so much to a plant's logit for weed. The
# limit spares plants that the network is sure of, such as late seedlings.
_SMALL_CROP, _DOUBT, _MOST_DOUBT = 0.4, 2.5, 4.0
# A loose leaf has at most this share of its plant's area. Its confidence is at most the first of these where
# it touches the plant for the length of its own side, and never above the second.
_LEAF_SHARE, _FAINT, _NEVER_FAINT = 0.5, 0.25, 0.5
_UNLIKE_TOUCH = 0.3  # What an edge between crop and weed counts for.


@dataclass(frozen=True)
class Plants:
    """The plants of one image. Row k of each array is about the plant whose id is k + 1."""

    ids: np.ndarray
    """H×W integers, 0 for none."""
    kind: np.ndarray
    """Class indices."""
    stems: np.ndarray
    """N×2: x and y, where pixel centres are whole numbers. A stem may lie outside the image."""
    area: np.ndarray
    """In pixels."""
    confidence: np.ndarray
    """From 0 to 1: that there is a stem here, and of this class."""

    def __len__(self) -> int:
        return len(self.kind)


def find_plants(maps: Maps, image: WorkingImage, classes: Classes, label: np.ndarray | None = None) -> Plants:
    """At the frame's own size. A true `label` replaces the predicted one, and keeps crop and weed apart."""
    return plants_of(maps, image, classes, maps.label(image) if label is None else label, label is not None)


def plants_of(
    maps: Maps, image: WorkingImage, classes: Classes, label: np.ndarray, exact: bool = False
) -> Plants:
    """As `find_plants`, for a caller that has the predicted label already."""
    roles = cv2.LUT(label, classes.roles)
    covered = (roles == CROP) | (roles == WEED)
    where = np.flatnonzero(covered)
    zoom = np.divide(image.pixels.shape[1::-1], label.shape[::-1])
    if maps.stems is None:
        found, stems, _ = patches(roles)
        owner = found.ravel()[where] - 1
        peaks, least = np.ones(len(stems)), np.full(len(stems), _LEAST_AREA)
    else:
        weed = roles.ravel()[where] == WEED
        owner, stems, peaks = by_votes(
            maps.stems, cell_of(where, label.shape, zoom, maps.stems), weed, zoom.prod(), exact
        )
        stems = (stems + 0.5) / zoom - 0.5
        least = np.where(peaks > 0, _LEAST_AREA, _LEAST_AREA_WITHOUT_PEAK)
    area = np.bincount(owner + 1, minlength=len(stems) + 1)[1:]
    kept = area * zoom.prod() >= least
    number = np.append(kept * np.cumsum(kept), 0).astype(np.int32)[owner]
    ids = np.zeros(label.shape, np.int32)
    ids.ravel()[where] = number
    area, count = area[kept], int(kept.sum())
    shares = np.bincount(number * len(classes) + label.ravel()[where], minlength=(count + 1) * len(classes))
    kind, logits = shares.reshape(-1, len(classes))[1:].argmax(1), _mean_logits(maps, ids, count)
    if maps.stems is not None and not exact:
        _doubt_small_crops(kind, logits, ids, area, classes)
    confidence = softmax(logits, 1)[np.arange(count), kind] * np.maximum(peaks[kept], NO_PEAK)
    plants = Plants(ids, kind, stems[kept].astype(np.float32), area, confidence.astype(np.float32))
    return plants if maps.stems is None or exact else _with_their_leaves(plants, classes)


def clear_of_edges(ids: np.ndarray, count: int) -> np.ndarray:
    """For each plant, whether the image shows it whole."""
    return ~np.isin(np.arange(1, count + 1), np.concatenate([ids[0], ids[-1], ids[:, 0], ids[:, -1]]))


def _with_their_leaves(plants: Plants, classes: Classes) -> Plants:
    """A large plant's leaf may become a faint plant. It joins the larger and surer one that it touches."""
    sure, area, role = (np.append(0, v) for v in (plants.confidence, plants.area, classes.roles[plants.kind]))
    leaf, stem, edge = _touching(plants.ids)
    touch = edge / np.sqrt(area[leaf]) * np.where(role[leaf] == role[stem], 1, _UNLIKE_TOUCH)
    faint = sure[leaf] < np.minimum(sure[stem], np.minimum(_FAINT * np.cbrt(touch), _NEVER_FAINT))
    joins = faint & (area[leaf] < _LEAF_SHARE * area[stem])
    if not joins.any():
        return plants
    order = sure[stem[joins]].argsort()
    whole = np.arange(len(sure))
    whole[leaf[joins][order]] = stem[joins][order]  # The surest neighbour comes last, and stays.
    while (whole != whole[whole]).any():
        whole = whole[whole]
    kept, number = np.unique(whole, return_inverse=True)
    area, kept = np.bincount(number[1:] - 1, plants.area).astype(plants.area.dtype), kept[1:] - 1
    return Plants(
        number.astype(np.int32)[plants.ids],
        plants.kind[kept],
        plants.stems[kept],
        area,
        plants.confidence[kept],
    )


def _touching(ids: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The ids of each two plants that touch, in both orders, and the length of the edge between them."""
    pairs = []
    for one, other in ((ids[1:], ids[:-1]), (ids[:, 1:], ids[:, :-1])):
        edge = (one != other) & (one > 0) & (other > 0)
        here, there = one[edge].astype(np.int64), other[edge].astype(np.int64)
        pairs += [here << 32 | there, there << 32 | here]
    both, length = np.unique(np.concatenate(pairs), return_counts=True)
    return both >> 32, both & (2**32 - 1), length


def _mean_logits(maps: Maps, ids: np.ndarray, count: int) -> np.ndarray:
    """Plants×classes, with soil's at 0."""
    working = cv2.resize(ids, maps.margins.shape[:0:-1], interpolation=cv2.INTER_NEAREST_EXACT)
    covered = working > 0
    plant = working[covered] - 1
    sums = [np.zeros(count), *(np.bincount(plant, margin[covered], count) for margin in maps.margins)]
    return np.column_stack(sums) / np.maximum(np.bincount(plant, minlength=count), 1)[:, None]


def _doubt_small_crops(
    kind: np.ndarray, logits: np.ndarray, ids: np.ndarray, area: np.ndarray, classes: Classes
) -> None:
    """A crop is sown on one day, so a plant far smaller than the rest of it is more likely a weed.

    The network cannot know: it sees too little of the image. This changes `kind` and `logits`.
    """
    roles = classes.roles[: len(classes)]
    crop, weeds = np.flatnonzero(roles[kind] == CROP), np.flatnonzero(roles == WEED)
    if not len(crop) or not len(weeds):
        return
    sizes = np.sort(area[crop])
    usual = sizes[np.searchsorted(sizes.cumsum(), sizes.sum() / 2)]
    small = crop[(area[crop] < _SMALL_CROP * usual) & clear_of_edges(ids, len(kind))[crop]]
    doubt = np.minimum(_DOUBT * np.log(_SMALL_CROP * usual / area[small]), _MOST_DOUBT)
    logits[np.ix_(small, weeds)] += doubt[:, None]
    weed = weeds[logits[np.ix_(small, weeds)].argmax(1)]
    kind[small] = np.where(logits[small, weed] > logits[small, kind[small]], weed, kind[small])
