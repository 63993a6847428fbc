"""Writing a dataset folder so that a run can stop anywhere and several can share it."""

import json
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from agrisim.datasets.codec import encode_layer
from agrisim.datasets.files import MANIFEST, META, stem, stored_frames
from agrisim.datasets.jpeg import encode_jpeg
from agrisim.datasets.manifest import Manifest
from agrisim.datasets.split_lists import listed_frames, listed_splits, update_split_lists
from agrisim.errors import AgrisimError
from agrisim.frame import Frame
from agrisim.io.exif import Geotag
from agrisim.io.output import WORK, atomic_file, check_folder, claim_folder, first_entry

# A frame's files: layer (or `meta`) -> (suffix, contents).
Files = dict[str, tuple[str, bytes]]


def encode_frame(frame: Frame, parts: Iterable[str], jpeg_quality: int | None = None) -> Files:
    """With a quality, `rgb` becomes a JPEG."""
    geotag, bands = _geotag(frame.meta), frame.meta.get("camera", {}).get("band_offsets", ())

    def encode(part: str) -> tuple[str, bytes]:
        if part == META:
            return ".json", to_json(frame.meta)  # five times as fast as json.dumps
        if part == "rgb" and jpeg_quality:
            return ".jpg", encode_jpeg(frame.rgb, jpeg_quality, geotag)
        return encode_layer(part, frame.layers[part], geotag if part == "rgb" or part in bands else None)

    return {part: encode(part) for part in parts}


def _geotag(meta: dict[str, Any]) -> Geotag | None:
    if "gps" not in meta or meta["camera"]["projection"] == "orthographic":
        return None
    camera, matrix = meta["camera"], meta["camera"]["matrix"]
    return Geotag(camera["model"], tuple(camera["size"]), (matrix[0][0], matrix[1][1]), **meta["gps"])


class DatasetWriter:
    """One run's access to a folder. Runs with different names may write to it at the same time.

    Frames pass through a folder named `token`, which exists only while this run holds its claim. So `write`
    fails in a worker that is early, has outlived its run, or sees another disk under the same path.
    """

    def __init__(self, root: Path, run_name: str, token: str = "frames") -> None:
        self.root = root
        self._scratch = root / WORK / run_name
        self._frame_scratch = self._scratch / token

    def inspect(self, wanted: Manifest) -> Manifest | None:
        """The folder's manifest, if it has one. Refuses one that `wanted` can't join; changes nothing."""
        # Look before reading the manifest: another run writes its manifest first, and its frames after.
        occupied = [layer for layer in (*wanted.layers, META) if first_entry(self.root / layer)]
        check_folder(self.root, "render")
        if not (self.root / MANIFEST).exists():
            if occupied:
                raise AgrisimError(f"{self.root} has lost its {MANIFEST}: give `out=` a new or empty folder")
            return None
        found = Manifest.load(self.root)
        if difference := found.difference(wanted):
            raise AgrisimError(f"{self.root} holds a dataset with {difference}: give `out=` another folder")
        if foreign := [layer for layer in occupied if layer not in (*found.layers, META)]:
            raise AgrisimError(f"{self.root / foreign[0]} was not written by agrisim: move it away first")
        listed_splits(self.root, found.frames)  # A bad line is named now, not when the frames are done.
        return found

    @contextmanager
    def claim(self, wanted: Manifest, reproduced: Manifest | None = None) -> Iterator[None]:
        """Hold the folder for this run, and enter the run in its manifest.

        `reproduced` is the folder's manifest, if this run has been shown to give its frames.
        """
        with claim_folder(self.root, "render", run=self._scratch.name):
            self.record(wanted, reproduced)
            for folder in (*wanted.layers, META):
                (self.root / folder).mkdir(exist_ok=True)
            self._frame_scratch.mkdir()
            yield

    def record(self, wanted: Manifest, reproduced: Manifest | None = None) -> None:
        """Add the run's layers and renderers to the manifest. Only within `claim`."""
        with self._manifest_lock():
            found = self.inspect(wanted)
            if found and found.source not in (wanted.source, reproduced and reproduced.source):
                raise AgrisimError(f"another run changed {self.root} meanwhile: run the command again")
            joined = self._joined(found, wanted) if found else wanted
            if joined != found:
                joined.save(self.root, self._scratch)

    def write(self, index: int, files: Files) -> None:
        for part, (suffix, content) in files.items():
            path = self.root / part / (stem(index) + suffix)
            if part != META or not path.exists() or _plant_ids(path.read_bytes()) != _plant_ids(content):
                with atomic_file(path, self._frame_scratch) as file:
                    file.write(content)

    def list_new_frames(self) -> None:
        """Bring `splits/` up to the manifest. Only within `claim`."""
        with self._manifest_lock():
            manifest = Manifest.load(self.root)
            update_split_lists(self.root, manifest, self._scratch)
            if manifest.listed != manifest.frames:
                manifest.model_copy(update={"listed": manifest.frames}).save(self.root, self._scratch)

    def _manifest_lock(self) -> AbstractContextManager[object]:
        from filelock import FileLock

        return FileLock(self.root / WORK / "manifest.lock")

    def _joined(self, found: Manifest, wanted: Manifest) -> Manifest:
        layers = dict(found.layers)
        for layer, frames in wanted.layers.items():
            # A smaller count lets go of frames that were asked for once and never rendered.
            if layers.get(layer, 0) > frames:
                frames = max(frames, stored_frames(self.root, layer, layers[layer]).rfind(1) + 1)
            layers[layer] = frames
        changes = {
            "layers": layers,
            "renderers": list(dict.fromkeys(found.renderers + wanted.renderers)),
            "origin": found.origin | wanted.origin,
            "listed": listed_frames(self.root, found),
            "recipe": wanted.recipe,
            "fingerprint": wanted.fingerprint,
            "generator": wanted.generator,
        }
        return found.model_copy(update=changes)


def _plant_ids(meta: bytes) -> list[tuple[int, str]] | None:
    try:
        return [(plant["id"], plant["uid"]) for plant in json.loads(meta)["plants"]]
    except (ValueError, LookupError, TypeError):
        return None
