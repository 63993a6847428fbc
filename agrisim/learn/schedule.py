"""The two training schedules."""

import math
from dataclasses import dataclass, replace
from typing import Self

from agrisim.errors import AgrisimError

MOST_STEPS = 10_000_000


@dataclass(frozen=True)
class Schedule:
    name: str
    batch: int
    peak_rate: float
    steps: int = 0
    epoch: int = 0  # Steps per pass over the frames; only `paper` counts in epochs.

    @classmethod
    def named(cls, name: str, frames: int, steps: int | None = None) -> Self:
        """`frames` is the size of the training set that an epoch goes through."""
        if steps is not None and not 1 <= steps <= MOST_STEPS:
            raise AgrisimError(f"--steps must be between 1 and {MOST_STEPS:,}")
        if name.casefold() == "quick":
            schedule = cls("quick", batch=8, peak_rate=4e-3, steps=2000)
        elif name.casefold() == "paper":
            batch = min(60, frames)
            epoch = math.ceil(frames / batch)
            schedule = cls("paper", batch, peak_rate=1e-3, steps=200 * epoch, epoch=epoch)
        else:
            raise AgrisimError(f"there is no schedule '{name}': choose quick or paper")
        return replace(schedule, steps=steps or schedule.steps)

    @property
    def is_paper(self) -> bool:
        return self.name == "paper"

    def rate(self, step: int) -> float:
        if self.is_paper:
            return self.peak_rate / 1.5 ** (step // (10 * self.epoch))
        done, warm_up = (step + 0.5) / self.steps, 0.15
        if done < warm_up:
            return self.peak_rate * (0.04 + 0.96 * done / warm_up)
        return self.peak_rate * (1 + math.cos(math.pi * (done - warm_up) / (1 - warm_up))) / 2

    def validates_after(self, steps_done: int) -> bool:
        """Only `paper` picks a checkpoint. `quick` keeps its last weights."""
        return self.is_paper and (steps_done % (10 * self.epoch) == 0 or steps_done == self.steps)
