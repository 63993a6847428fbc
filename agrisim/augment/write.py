"""Writing augmented frames as a dataset. A stopped run resumes, and the source is only read."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch

from agrisim.augment.sources import refuse_writing_into
from agrisim.augment.strategies import Augmenter
from agrisim.datasets.codec import encode_png
from agrisim.datasets.files import META, atomic_file
from agrisim.datasets.folder import first_entry, locked_scratch
from agrisim.datasets.read import IGNORE, Dataset, open_dataset
from agrisim.datasets.read.masks import IGNORE_COLOUR
from agrisim.datasets.writer import encode_frame
from agrisim.errors import AgrisimError
from agrisim.frame import PALETTE, Frame
from agrisim.learn.fast import keep_freed_memory

FORMAT = 1
RECORD = "augment.json"
_MOST_THREADS = 8
_WITH_IGNORE = np.vstack([PALETTE, [list(IGNORE_COLOUR.to_bytes(3))] * (256 - len(PALETTE))]).astype(np.uint8)


class Output:
    """A folder in agrisim's layout, under train/ so that no reader takes its frames for a test."""

    def __init__(self, root: Path, scratch: Path) -> None:
        self._root, self._scratch = root / "train", scratch

    def has(self, name: str) -> bool:
        return (self._root / "label" / f"{name}.png").exists()

    def add(self, name: str, frame: Frame) -> None:
        """The label comes last: readers pass over a frame that lacks it."""
        files = encode_frame(frame, [*(layer for layer in frame.layers if layer != "label"), META])
        palette = _WITH_IGNORE if (frame.label == IGNORE).any() else PALETTE
        files["label"] = (".png", encode_png(frame.label, palette))
        for part, (suffix, content) in files.items():
            (self._root / part).mkdir(parents=True, exist_ok=True)
            with atomic_file(self._root / part / (name + suffix), self._scratch) as file:
                file.write(content)


@contextmanager
def claim(out: Path, facts: dict[str, Any]) -> Iterator[Output]:
    """Takes an empty folder, or one that a run with the same facts began."""
    wanted = json.loads(json.dumps({"format": FORMAT} | facts))
    _check_folder(out, wanted)
    with locked_scratch(out, "augment") as scratch:
        _check_folder(out, wanted)
        with atomic_file(out / RECORD, scratch) as file:
            file.write(json.dumps(wanted, indent=2).encode() + b"\n")
        yield Output(out, scratch)


def _check_folder(out: Path, wanted: dict[str, Any]) -> None:
    if not (out / RECORD).is_file():
        if stranger := first_entry(out):
            raise AgrisimError(f"{out} is taken ({stranger}): give --out a new or empty folder")
        return
    try:
        found = json.loads((out / RECORD).read_bytes())
        if found["format"] > FORMAT:
            raise AgrisimError(f"{out / RECORD} has format {found['format']}, from a newer agrisim: upgrade")
    except (ValueError, KeyError, TypeError, RecursionError):
        raise AgrisimError(f"{out / RECORD} is damaged: restore it or use another --out") from None
    if differing := [name for name, value in wanted.items() if found.get(name) != value]:
        raise AgrisimError(f"{out} holds frames made with other settings ({differing[0]}): use another --out")


def in_parallel(work: Callable[[int], int], tasks: Sequence[int]) -> Iterator[int]:
    """A frame for each core. The networks are too small to keep several cores busy on one patch."""
    cores = torch.get_num_threads()
    pool = ThreadPoolExecutor(min(cores, _MOST_THREADS), "agrisim-augment", torch.set_num_threads, (1,))
    try:
        yield from pool.map(work, tasks)
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)


def write_augmented(
    frames: Dataset,
    bands: tuple[str, ...],
    augmenter: Augmenter,
    out: Path,
    copies: int,
    seed: int = 0,
    originals: bool = True,
    tick: Callable[[int], None] = lambda _: None,
) -> Dataset:
    """`copies` variants of each frame. With `originals`, the frame itself is copy 0."""
    refuse_writing_into([frames, augmenter.shapes], out)
    _ = augmenter.outlines  # Loads what the threads share, and fails before anything is written.
    keep_freed_memory()
    facts = augmenter.facts | {"source": frames.identity(bands), "bands": bands, "seed": seed}
    first = 0 if originals else 1

    def write_variants(index: int) -> int:
        sample = frames.samples[index]
        stem = f"{index:06d}-" + re.sub(r"[^\w-]+", "_", sample.name.rpartition("/")[2], flags=re.ASCII)[:100]
        if missing := [copy for copy in range(first, copies + 1) if not output.has(f"{stem}-{copy}")]:
            frame = sample.load(bands)
            variants = augmenter.variants(sample, frame, bands)
            meta: dict[str, Any] = {"source": sample.name}
            if millimetres := sample.mm_per_pixel():
                meta["camera"] = {"metres_per_pixel": millimetres / 1000}
            for copy in missing:
                made = variants(np.random.default_rng([seed, index, copy])) if copy else Frame(frame.layers)
                output.add(f"{stem}-{copy}", Frame(made.layers, meta | made.meta))
        return index + 1

    with claim(out, facts) as output:
        for done in in_parallel(write_variants, range(len(frames))):
            tick(done)
    return open_dataset(out, mm_per_pixel=frames.given_mm_per_pixel)


def replaced_plants(written: Dataset) -> int:
    metas = (sample.meta for sample in written.samples if sample.meta and sample.meta.is_file())
    return sum(len(json.loads(meta.read_bytes()).get("patches", ())) for meta in metas)
