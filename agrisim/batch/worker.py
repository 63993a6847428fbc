"""A worker process: its work and then tasks arrive on stdin, and each is answered on stdout."""

import os
import pickle
import sys
from typing import BinaryIO

from agrisim.batch.messages import Done, Task, Work
from agrisim.errors import AgrisimError
from agrisim.render.renderer import Renderer


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    """Ends when either pipe closes, so no worker outlives its run, however that ends."""
    work: Work
    work, device = pickle.load(requests)
    try:
        with Renderer(device=device) as renderer:
            first = True
            while True:
                task: Task = pickle.load(requests)
                _send(replies, Done(task, renderer.name, work.do(renderer, task, first)))
                first = False
    except (AgrisimError, OSError) as error:
        _send(replies, error)


def _send(replies: BinaryIO, reply: Done | Exception) -> None:
    pickle.dump(reply, replies)
    replies.flush()


if __name__ == "__main__":
    # Whatever a driver prints must not end up among the replies.
    reply_pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    serve(sys.stdin.buffer, reply_pipe)
