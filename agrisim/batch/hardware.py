"""How many workers this machine can feed, and how each is kept to its share of it."""

import os
from pathlib import Path

import psutil

_CGROUP = Path("/sys/fs/cgroup")
_THREAD_POOLS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
_WORKER_BYTES, _BYTES_PER_PIXEL = 400_000_000, 200
_LEAST_WORKER_BYTES = 200_000_000
# Each worker has a context of its own, and past this many a GPU gains nothing but lost memory.
_WORKERS_PER_GPU = 16


def usable_cores() -> int:
    """The cores that a scheduler's affinity mask and a container's quota leave us."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if quota := _cgroup_limit("cpu.max"):
        cores = min(cores, -(-quota[0] // quota[1]))
    return cores


def default_workers(pixels: int, gpus: int) -> int:
    memory = min([psutil.virtual_memory().available, *_cgroup_limit("memory.max")])
    workers = min(usable_cores(), memory // (_WORKER_BYTES + _BYTES_PER_PIXEL * pixels))
    return max(1, min(workers, gpus * _WORKERS_PER_GPU) if gpus else workers)


def most_workers() -> int:
    """More could not fit in memory, however small the frames."""
    return max(1, min([psutil.virtual_memory().total, *_cgroup_limit("memory.max")]) // _LEAST_WORKER_BYTES)


def worker_environment(workers: int) -> dict[str, str]:
    """Thread pools only fight over cores that the workers already fill."""
    share = usable_cores() // max(workers, 1)
    # With 0, llvmpipe rasterises on the calling thread and saves handing each tile over.
    return {"LP_NUM_THREADS": str(share if share > 1 else 0), **dict.fromkeys(_THREAD_POOLS, "1")}


def _cgroup_limit(name: str) -> list[int]:
    words = (_CGROUP / name).read_text().split() if (_CGROUP / name).is_file() else []
    return [] if "max" in words else [int(word) for word in words]
