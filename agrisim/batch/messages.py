"""What a run and its workers say to each other."""

from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

if TYPE_CHECKING:
    from agrisim.frame import Frame
    from agrisim.render.renderer import Renderer


class Task(NamedTuple):
    frame: int
    parts: tuple[str, ...]  # the layers that the frame lacks, and perhaps `meta`


class Done(NamedTuple):
    task: Task
    renderer: str
    result: Any


class Work(Protocol):
    """Runs in a worker."""

    def draw(self, renderer: "Renderer", task: Task) -> "Frame": ...

    def finish(self, task: Task, frame: "Frame") -> Any:
        """The task's result. It runs on a second thread, while the next frame is drawn."""
