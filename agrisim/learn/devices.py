"""Where, and in what precision, the network runs."""

import ctypes
import platform

import torch

from agrisim.errors import AgrisimError


def choose_device(name: str | None = None) -> torch.device:
    if name is None or name.casefold() == "auto":
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        device = torch.device(f"cuda:{name}" if name.isdecimal() else name.casefold())
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError):
        raise AgrisimError(
            f"PyTorch cannot use the device '{name}' here: choose cpu, cuda, cuda:N or mps"
        ) from None
    return device


def training_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it. Emulated, it is slower than float32."""
    if device.type == "cpu":
        native = torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported()
    else:
        native = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float32


def computing_in(device: torch.device, dtype: torch.dtype | None = None) -> torch.autocast:
    """Within this context, layers run in `dtype`: by default the device's `training_dtype`."""
    return torch.autocast(device.type, torch.bfloat16, (dtype or training_dtype(device)) == torch.bfloat16)


def keep_freed_memory() -> None:
    """Stop glibc handing each step's activations back to the kernel, which must then clear them again."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(-1, 1 << 30)  # M_TRIM_THRESHOLD
        mallopt(-3, 32 << 20)  # M_MMAP_THRESHOLD, at its maximum
