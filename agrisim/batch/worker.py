"""A worker process: its work and then tasks arrive on stdin, and each is answered on stdout."""

import os
import pickle
import sys
import traceback
from concurrent.futures import Future, ThreadPoolExecutor
from typing import BinaryIO

from agrisim.batch.messages import Done, Task, Work
from agrisim.errors import AgrisimError
from agrisim.frame import Frame
from agrisim.render.renderer import Renderer

# The run reports these itself. Any other error is a death, and another worker tries the frame.
_FOR_THE_USER = (AgrisimError, OSError, MemoryError)


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    """Ends when either pipe closes, so no worker outlives its run, however that ends."""
    work: Work
    work, device = pickle.load(requests)

    def send(reply: Done | Exception) -> None:
        pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()

    def finish(task: Task, frame: Frame) -> None:
        try:
            send(Done(task, renderer.name, work.finish(task, frame)))
        except _FOR_THE_USER as error:
            send(error)

    try:
        with Renderer(device=device) as renderer, ThreadPoolExecutor(1) as finisher:
            previous: Future[None] | None = None
            while True:
                task: Task = pickle.load(requests)
                frame = work.draw(renderer, task)
                if previous is not None:
                    previous.result()  # a slow disk must not pile frames up in memory
                previous = finisher.submit(finish, task, frame)
                previous.add_done_callback(_die_if_failed)
    except _FOR_THE_USER as error:
        send(error)


def _die_if_failed(finished: Future[None]) -> None:
    """The main thread may be waiting for a task that only this frame's answer would bring."""
    if error := finished.exception():
        traceback.print_exception(error)
        os._exit(1)


if __name__ == "__main__":
    # Whatever a driver prints must not end up among the replies.
    reply_pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    serve(sys.stdin.buffer, reply_pipe)
