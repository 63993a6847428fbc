"""What a run and its workers say to each other."""

from typing import NamedTuple

from agrisim.datasets.writer import Files


class Task(NamedTuple):
    frame: int
    parts: tuple[str, ...]  # the layers that the frame lacks, and perhaps `meta`


class Done(NamedTuple):
    task: Task
    renderer: str
    # A worker's first frame comes back unwritten: it proves that the job works, and shows how much
    # disk it needs, before the folder is touched.
    unwritten: Files | None
