"""What a run and its workers say to each other."""

from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

if TYPE_CHECKING:
    from agrisim.render.renderer import Renderer


class Task(NamedTuple):
    frame: int
    parts: tuple[str, ...]  # the layers that the frame lacks, and perhaps `meta`


class Done(NamedTuple):
    task: Task
    renderer: str
    result: Any


class Work(Protocol):
    def do(self, renderer: "Renderer", task: Task, first: bool) -> Any:
        """Runs in a worker, which gets no second task until its `first` has been answered."""
