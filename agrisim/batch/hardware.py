"""How many workers this machine can feed, and how each is kept to its share of it."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import psutil

from agrisim.errors import AgrisimError
from agrisim.render.devices import shared_devices, usable_devices

_CGROUP, _OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
_THREAD_POOLS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**27)}
"""Else glibc hands each frame's arrays back to the kernel, and faulting them in takes a sixth of the time."""
_WORKER_BYTES, _BYTES_PER_PIXEL = 400_000_000, 200
_LEAST_WORKER_BYTES, _LEAST_BYTES_PER_PIXEL = 200_000_000, 16  # labels alone take that
# Each worker has a context of its own, and past this many a GPU gains nothing but lost memory.
_WORKERS_PER_GPU = 16


def usable_cores() -> int:
    """The cores that a scheduler's affinity mask and a container's quota leave us."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for group in _cgroups("cpu"):
        quota = _numbers(group / "cpu.max", group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us")
        if len(quota) == 2:
            cores = min(cores, -(-quota[0] // quota[1]))
    return cores


def check_workers(workers: int | None) -> None:
    if workers is not None and not 1 <= workers <= most_workers():
        raise AgrisimError(
            f"`workers=` must be between 1 and {most_workers()}, which fill the memory, not {workers}"
        )


def worker_devices(device: int | None, size: tuple[int, int], workers: int | None = None) -> list[int | None]:
    """A device for each worker: the chosen one, or the job's GPUs in turn."""
    _refuse_small_memory(*size)
    choices = shared_devices(device)
    first = usable_devices()[choices[0] or 0 :][:1]
    gpus = len(choices) if first and not first[0].software else 0
    count = workers or default_workers(size[0] * size[1], gpus)
    return [choices[worker % len(choices)] for worker in range(count)]


def default_workers(pixels: int, gpus: int) -> int:
    memory = min([psutil.virtual_memory().available, *_memory_limits()])
    workers = min(max(usable_cores(), gpus), memory // (_WORKER_BYTES + _BYTES_PER_PIXEL * pixels))
    return max(1, min(workers, gpus * _WORKERS_PER_GPU) if gpus else workers)


def most_workers() -> int:
    """More could not fit in memory, however small the frames."""
    return max(1, _all_memory() // _LEAST_WORKER_BYTES)


def _refuse_small_memory(width: int, height: int) -> None:
    memory = _all_memory()
    if sys.platform == "linux":
        import resource

        limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
        memory = min([memory, *(limit for limit in limits if limit != resource.RLIM_INFINITY)])
    if (needed := _LEAST_WORKER_BYTES + _LEAST_BYTES_PER_PIXEL * width * height) > memory:
        raise AgrisimError(
            f"a frame of {width}x{height} needs over {needed / 1e9:.1f} GB of memory, and this job has "
            f"{memory / 1e9:.1f} GB: choose a smaller size"
        )


def worker_environment(workers: int) -> dict[str, str]:
    """Thread pools only fight over cores that the workers already fill."""
    share = usable_cores() // max(workers, 1)
    # With 0, llvmpipe rasterises on the calling thread and saves handing each tile over.
    threads = {"LP_NUM_THREADS": str(share if share > 1 else 0), **dict.fromkeys(_THREAD_POOLS, "1")}
    return threads | KEEP_MEMORY


def _all_memory() -> int:
    return min([psutil.virtual_memory().total, *_memory_limits()])


def _memory_limits() -> list[int]:
    names = ("memory.max", "memory.limit_in_bytes")
    return _numbers(*(group / name for group in _cgroups("memory") for name in names))


def _cgroups(controller: str) -> Iterator[Path]:
    """Ours and all above it, in cgroup v2 and v1. A container's limit is at the top, and Slurm's is not."""
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.is_file() else ():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            yield from (_CGROUP / controllers / group for group in (own, *own.parents))


def _numbers(*files: Path) -> list[int]:
    """Leaves out `max` and -1, which mean no limit."""
    words = (word for file in files if os.access(file, os.R_OK) for word in file.read_text().split())
    return [int(word) for word in words if word.isdecimal()]
