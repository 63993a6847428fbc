"""Following plants from frame to frame. They stand still, so it is the ground that is followed."""

import itertools
import math
from collections import defaultdict, deque

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from agrisim.learn.plants import NO_PEAK, Plants, clear_of_edges
from agrisim.prediction.video.ground import Ground, Keyframe, Place
from agrisim.prediction.video.motion import Corners, moved, within
from agrisim.prediction.video.tracks import Track, sightings_of

# As shares of the frame's long side.
_REACH = 0.02  # How far a seedling's stem may be from where it is expected.
_EDGE = 0.02  # Nearer to the edge than this, a plant may well be missed.
_STEP = 0.02  # Less travel than this gives no new view.
_REACH_PER_WIDTH = 0.5  # A large plant's stem is found less exactly, and its leaves have parallax.
_LEAST_OVERLAP = 0.3  # IoU with the last frame that makes a match wherever the stems are.
_REMEMBERED = 30  # Frames in which a new plant is taken to have been missed, if they showed its place.


class Tracker:
    def __init__(self) -> None:
        self.ground = Ground()
        self._serials = itertools.count(1)
        self._held: dict[Keyframe, list[Track]] = defaultdict(list)
        self._finished: list[Track] = []
        self._recent: deque[tuple[Keyframe, np.ndarray, float]] = deque(maxlen=_REMEMBERED)
        self._last_ids, self._last_tracks = np.zeros((1, 1), np.float32), list[Track]()
        self._stop, self._stopped = np.zeros(2), 0

    def add(self, frame: int, picture: np.ndarray, plants: Plants) -> list[int]:
        """Take the next frame's 8-bit RGB picture and plants, and give each plant's track's serial."""
        size = picture.shape[1], picture.shape[0]
        place = self.ground.place(Corners.of(picture, plants.ids))
        for keyframe in place.withdrawn:
            self._held.pop(keyframe, None)
        for keyframe in place.forgotten:
            self._finished += [track for track in self._held.pop(keyframe, ()) if track.counts]
        weight, whole = self._weight(place, size), clear_of_edges(plants.ids, len(plants))
        known = [track for keyframe in place.views for track in self._held[keyframe]]
        expected = np.vstack(
            [moved(np.reshape([t.stem for t in self._held[k]], (-1, 2)), v) for k, v in place.views.items()]
        )
        matches = _match(known, expected, plants, whole, self._overlaps(known, plants, place))
        found = set(matches.values())
        for track in itertools.compress(known, within(expected, size, _EDGE * max(size))):
            if track not in found:
                track.miss(weight)
        for keyframe in place.views:
            self._held[keyframe] = [t for t in self._held[keyframe] if t not in found and not t.hopeless]

        tracks = [matches.get(index) or Track(next(self._serials)) for index in range(len(plants))]
        self._count_earlier_misses(tracks, plants.stems, place, size)
        view = place.views[place.keyframe]
        anchored, rooted = moved(plants.stems, np.linalg.inv(view)), within(plants.stems, size)
        off_centre = np.abs(2 * plants.stems / size - 1).max(1, initial=0).clip(0, 1)
        quality = (
            plants.confidence * (1 - off_centre / 2) * np.where(whole, 1, 0.2) * np.where(rooted, 1, 0.01)
        )
        for i, (track, sighting) in enumerate(zip(tracks, sightings_of(frame, plants), strict=True)):
            track.see(sighting, weight, float(quality[i]))
            track.stem, track.whole, track.rooted = (
                anchored[i].copy(),
                whole[i],
                track.rooted or (rooted[i] and sighting.confidence > NO_PEAK),
            )
        self._held[place.keyframe] += tracks
        self._recent.append((place.keyframe, view, weight))
        self._last_ids, self._last_tracks = plants.ids.astype(np.float32), tracks
        return [track.serial for track in tracks]

    def plants(self) -> list[Track]:
        """The tracks that count so far, in the order in which they came into view."""
        tracks = itertools.chain(self._finished, *self._held.values())
        return sorted((track for track in tracks if track.counts), key=lambda track: track.serial)

    def _weight(self, place: Place, size: tuple[int, int]) -> float:
        if math.dist(place.centre, self._stop) > _STEP * max(size):
            self._stop, self._stopped = place.centre, 0
        self._stopped += 1
        return 1 / self._stopped

    def _count_earlier_misses(
        self, tracks: list[Track], stems: np.ndarray, place: Place, size: tuple[int, int]
    ) -> None:
        new = [index for index, track in enumerate(tracks) if not track.sightings]
        for keyframe, view, weight in self._recent:
            if new and keyframe in place.views:
                then = moved(stems[new], view @ np.linalg.inv(place.views[keyframe]))
                for index in itertools.compress(new, within(then, size, _EDGE * max(size))):
                    tracks[index].miss(weight)

    def _overlaps(self, known: list[Track], plants: Plants, place: Place) -> np.ndarray:
        """The IoU of each track's pixels in the last frame with each plant's, where both frames see."""
        overlaps = np.zeros((len(known), len(plants)), np.float32)
        if not self._recent or self._recent[-1][0] not in place.views:
            return overlaps
        keyframe, view, _ = self._recent[-1]
        step = 1 + max(plants.ids.shape) // 700
        now = plants.ids[::step, ::step]
        way = np.diag([1 / step, 1 / step, 1]) @ place.views[keyframe] @ np.linalg.inv(view)
        then = cv2.warpPerspective(
            self._last_ids, way, now.shape[::-1], None, cv2.INTER_NEAREST, borderValue=-1
        )
        shared, shape = (then >= 0) & (then + now > 0), (len(self._last_tracks) + 1, len(plants) + 1)
        pairs = np.ravel_multi_index((then[shared].astype(int), now[shared]), shape)
        both = np.bincount(pairs, minlength=math.prod(shape)).reshape(shape)
        iou = both / np.maximum(both.sum(0) + both.sum(1, keepdims=True) - both, 1)
        rows = {track: row for row, track in enumerate(known)}
        for track, own in zip(self._last_tracks, iou[1:, 1:], strict=True):
            if track in rows:
                overlaps[rows[track]] = own
        return overlaps


def _match(
    known: list[Track], expected: np.ndarray, plants: Plants, whole: np.ndarray, overlaps: np.ndarray
) -> dict[int, Track]:
    """The track of each plant that has one, by the plant's row."""
    if not known or not len(plants):
        return {}
    area, kind, was_whole, counts = np.array([(t.area, t.kind, t.whole, t.counts) for t in known]).T[
        ..., None
    ]
    reach = _REACH * max(plants.ids.shape) + _REACH_PER_WIDTH * np.sqrt(np.minimum(area, plants.area))
    apart = cdist(expected, plants.stems) / reach
    unlike = np.abs(np.log(area / plants.area)).clip(0, 2) * np.where(was_whole & whole, 0.2, 0.05)
    gain = 1.6 - apart.clip(0, 1) + overlaps - unlike - 0.15 * (kind != plants.kind) + 0.2 * counts
    gain *= (apart < 1) | (overlaps > _LEAST_OVERLAP)
    pairs = zip(*linear_sum_assignment(gain, maximize=True), strict=True)
    return {int(column): known[row] for row, column in pairs if gain[row, column] > 0}
