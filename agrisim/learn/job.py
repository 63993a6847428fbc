"""Everything that decides a training run."""

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from agrisim.datasets.read.sample import file_digest
from agrisim.learn.inputs import FrameSource, Inputs
from agrisim.learn.loose import RULES
from agrisim.learn.schedule import Schedule

# Raise this when a change to the trainer changes its results, so that stored runs are not reused.
_TRAINER = 1


@dataclass(frozen=True)
class Feed:
    """A source of frames and its share of the batches."""

    source: FrameSource
    share: float = 1.0


@dataclass(frozen=True)
class Job:
    feeds: tuple[Feed, ...]
    inputs: Inputs
    schedule: Schedule
    seed: int = 0
    loose_labels: bool = False
    validation: tuple[FrameSource, ...] = ()  # Picks the checkpoint under `paper`; `quick` never reads it.
    init: Path | None = None

    def loosens(self, source: FrameSource) -> bool:
        return self.loose_labels and source.synthetic

    @property
    def real_share(self) -> float:
        return sum(f.share for f in self.feeds if not f.source.synthetic) / sum(f.share for f in self.feeds)

    @cached_property
    def key(self) -> str:
        """The same for two jobs that train the same model, wherever their data lies."""
        bands = self.inputs.bands

        def as_read(source: FrameSource) -> list:
            return [source.identity(bands), self.inputs.zoom(source.mm_per_pixel) or self.inputs.long_side]

        feeds = [
            [*as_read(feed.source), feed.share, self.loosens(feed.source) and RULES] for feed in self.feeds
        ]
        validation = [as_read(source) for source in self.validation if self.schedule.is_paper]
        init = self.init and file_digest(self.init, whole=True)
        facts = [_TRAINER, feeds, bands, asdict(self.schedule), self.seed, validation, init]
        return digest(facts)


def digest(facts: list) -> str:
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]


def mix(sources: list[FrameSource], real_share: float | None = 0.5) -> tuple[Feed, ...]:
    """Real sources together fill `real_share` of the batches. With None, every frame counts the same."""
    totals = {kind: sum(len(s) for s in sources if s.synthetic == kind) for kind in (False, True)}
    if real_share is None or not all(totals.values()):
        return tuple(Feed(s, len(s) / sum(totals.values())) for s in sources)
    shares = {False: real_share, True: 1 - real_share}
    return tuple(Feed(s, shares[s.synthetic] * len(s) / totals[s.synthetic]) for s in sources)
