"""Which devices EGL offers, and which of them this job may use. Listing them starts no driver."""

import ctypes
import os
import sys
from dataclasses import dataclass

from agrisim.errors import AgrisimError

LIBEGL = "libEGL.so.1"
USES_EGL = sys.platform.startswith("linux")
_EGL_EXTENSIONS = 0x3055
_EGL_CUDA_DEVICE_NV = 0x323A
_MOST_DEVICES = 64


@dataclass(frozen=True)
class Device:
    egl_index: int
    software: bool = False
    nvidia: bool = False
    # The driver asks CUDA for this, so it counts within CUDA_VISIBLE_DEVICES and is None for a hidden GPU.
    cuda_index: int | None = None


def usable_devices() -> list[Device]:
    """What `device=N` counts: the job's GPUs in CUDA's order, other GPUs, then the software renderer."""
    if not USES_EGL:
        return [Device(0)]
    return rank_devices(egl_devices(), restricted="CUDA_VISIBLE_DEVICES" in os.environ)


def shared_devices(chosen: int | None) -> list[int | None]:
    """The devices that workers take in turn. Only NVIDIA GPUs are shared: other drivers' pixels differ."""
    nvidia = [number for number, device in enumerate(usable_devices()) if device.nvidia]
    return [*nvidia] if chosen is None and len(nvidia) > 1 else [chosen]


def rank_devices(devices: list[Device], restricted: bool) -> list[Device]:
    given = [d for d in devices if not (restricted and d.nvidia and d.cuda_index is None)]
    return sorted(given, key=lambda d: (d.software, d.cuda_index is None, not d.nvidia, d.cuda_index or 0))


def egl_devices() -> list[Device]:
    """Every device that EGL lists, including GPUs that belong to other jobs."""
    try:
        egl = ctypes.CDLL(LIBEGL)
    except OSError:
        raise AgrisimError(f"no OpenGL driver: {LIBEGL} is missing; `agrisim doctor` gives the fix") from None
    egl.eglGetProcAddress.restype = pointer = ctypes.c_void_p
    addresses = [
        egl.eglGetProcAddress(name)
        for name in (b"eglQueryDevicesEXT", b"eglQueryDeviceStringEXT", b"eglQueryDeviceAttribEXT")
    ]
    if not all(addresses):
        return []
    query_devices = ctypes.CFUNCTYPE(ctypes.c_uint, ctypes.c_int, pointer, pointer)(addresses[0])
    query_string = ctypes.CFUNCTYPE(ctypes.c_char_p, pointer, ctypes.c_int)(addresses[1])
    query_attribute = ctypes.CFUNCTYPE(ctypes.c_uint, pointer, ctypes.c_int, pointer)(addresses[2])

    handles, count = (pointer * _MOST_DEVICES)(), ctypes.c_int(0)
    query_devices(_MOST_DEVICES, handles, ctypes.byref(count))
    devices = []
    for index, handle in enumerate(handles[: count.value]):
        extensions = (query_string(handle, _EGL_EXTENSIONS) or b"").split()
        nvidia, cuda = b"EGL_NV_device_cuda" in extensions, ctypes.c_ssize_t(-1)
        numbered = nvidia and query_attribute(handle, _EGL_CUDA_DEVICE_NV, ctypes.byref(cuda))
        software = b"EGL_MESA_device_software" in extensions
        devices.append(Device(index, software, nvidia, cuda.value if numbered and cuda.value >= 0 else None))
    return devices
