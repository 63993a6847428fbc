"""A worker process: a job and then tasks arrive on stdin, and each is answered on stdout."""

import os
import pickle
import sys
from typing import BinaryIO

from agrisim.batch.job import Job
from agrisim.batch.messages import Done, Task
from agrisim.datasets.files import META
from agrisim.datasets.writer import encode_frame
from agrisim.errors import AgrisimError
from agrisim.render.renderer import Renderer


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    """Ends when either pipe closes, so no worker outlives its run, however that ends."""
    job: Job
    job, device = pickle.load(requests)
    try:
        with Renderer(device=device) as renderer:
            first = True
            while True:
                task: Task = pickle.load(requests)
                layers = [part for part in task.parts if part != META] or ["label"]
                frame = renderer.render(job.recipe.scene(seed=job.seed, index=task.frame), layers)
                files = encode_frame(frame, task.parts)
                if not first:
                    job.writer.write(task.frame, files)
                _send(replies, Done(task, renderer.name, files if first else None))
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
