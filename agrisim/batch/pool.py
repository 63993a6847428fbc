"""Worker processes that may die at any moment.

They are fresh interpreters, not multiprocessing's: a fork would hang in the driver, and a spawn would run
the user's script again and could not be given its own environment.
"""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections import Counter, deque
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import chain
from queue import Empty, SimpleQueue
from typing import Any

from agrisim.batch.hardware import worker_environment
from agrisim.batch.messages import Done, Task, Work
from agrisim.errors import AgrisimError

_ATTEMPTS = 3
_STUCK_SECONDS = 600.0
# One task runs and one waits, so that a worker never idles while the run is being scheduled.
_TASKS_AHEAD = 2


class _Worker:
    def __init__(
        self, work: Work, device: int | None, environment: dict[str, str], inbox: SimpleQueue
    ) -> None:
        self.device = device
        self.tasks: deque[Task] = deque()
        self.heard_at = time.monotonic()
        # Its second frame goes straight to disk, so it must wait until the run has seen the first.
        self.capacity = 1
        self.last_words = ""
        pipe = subprocess.PIPE
        command = [sys.executable, "-P", "-m", "agrisim.batch.worker"]
        self.process: Any = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment)
        self._log_reader = threading.Thread(target=self._read_log, daemon=True)
        self._log_reader.start()
        threading.Thread(target=self._read_replies, args=(inbox,), daemon=True).start()
        self._send((work, device))

    def give(self, task: Task) -> None:
        if not self.tasks:
            self.heard_at = time.monotonic()
        self.tasks.append(task)
        self._send(task)

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self._log_reader.join(timeout=5)
        with suppress(OSError):
            self.process.stdin.close()

    def cause_of_death(self) -> str:
        code = self.process.returncode
        if code == -9:
            return "killed, stuck or out of memory; try fewer --workers or a smaller --size"
        return self.last_words or f"exit code {code}"

    def _send(self, message: object) -> None:
        with suppress(OSError):  # it has died, which the reader of its replies reports
            self.process.stdin.write(pickle.dumps(message))
            self.process.stdin.flush()

    def _read_replies(self, inbox: SimpleQueue) -> None:
        with self.process.stdout, suppress(Exception):  # a death can cut a reply anywhere
            while True:
                inbox.put((self, pickle.load(self.process.stdout)))
        inbox.put((self, None))

    def _read_log(self) -> None:
        with self.process.stderr:
            for line in self.process.stderr:
                self.last_words = line.decode(errors="replace").strip() or self.last_words


def run_tasks(
    work: Work, tasks: Iterator[Task], devices: list[int | None], peers: int = 1
) -> Generator[Done, None, None]:
    """Start a worker for each of `devices`, and yield tasks as they finish. Closing stops the workers.

    `peers` such runs share this machine.
    """
    environment = {
        **worker_environment(len(devices) * peers),
        **os.environ,
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    inbox: SimpleQueue[tuple[_Worker, Done | Exception | None]] = SimpleQueue()
    workers: list[_Worker] = []
    retries: deque[Task] = deque()
    deaths: Counter[int] = Counter()
    try:
        workers.extend(_Worker(work, device, environment, inbox) for device in devices)
        while True:
            due = chain((retries.popleft() for _ in range(len(retries))), tasks)
            for depth in range(1, _TASKS_AHEAD + 1):
                for worker in workers:
                    if len(worker.tasks) < min(depth, worker.capacity) and (task := next(due, None)):
                        worker.give(task)
            if not any(worker.tasks for worker in workers):
                return
            worker, reply = _next_reply(inbox, workers)
            if isinstance(reply, Exception):
                raise reply
            if reply is not None:
                worker.tasks.popleft()
                worker.heard_at, worker.capacity = time.monotonic(), _TASKS_AHEAD
                yield reply
                continue
            worker.stop()
            workers.remove(worker)
            if worker.tasks:
                frame = worker.tasks[0].frame
                deaths[frame] += 1
                if deaths[frame] == _ATTEMPTS:
                    raise AgrisimError(
                        f"{_ATTEMPTS} workers died on frame {frame}: {worker.cause_of_death()}"
                    )
                retries.extend(worker.tasks)
                workers.append(_Worker(work, worker.device, environment, inbox))
    finally:
        for worker in workers:
            worker.stop()


def _next_reply(inbox: SimpleQueue, workers: list[_Worker]) -> tuple[_Worker, Done | Exception | None]:
    while True:
        for worker in workers:
            if worker.tasks and time.monotonic() - worker.heard_at > _STUCK_SECONDS:
                worker.process.kill()
        with suppress(Empty):
            return inbox.get(timeout=1)
