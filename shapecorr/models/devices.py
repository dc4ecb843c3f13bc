"""Where a network runs, and in what precision."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from shapecorr.errors import InputError


def choose_device(name: str) -> torch.device:
    """ "auto" is CUDA where there is one and the processor elsewhere."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError):
        raise InputError(f"device '{name}' is not available here. Use 'auto' or 'cpu'.") from None
    return device


def on_device(array: NDArray[Any], device: torch.device) -> torch.Tensor:
    """Doubles become singles first, since Apple's GPUs have none."""
    return torch.from_numpy(array.astype(np.float32) if array.dtype == float else array).to(device)


def fastest_precision(device: torch.device) -> torch.dtype:
    """bfloat16 on processors that multiply in it; emulated, it is slower than float32."""
    native = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    return torch.bfloat16 if device.type == "cpu" and native() else torch.float32


def mixed_precision(device: torch.device) -> AbstractContextManager[object]:
    """A block whose matrix products take the fastest precision."""
    if fastest_precision(device) == torch.bfloat16:
        return torch.autocast(device.type, torch.bfloat16)
    return nullcontext()  # a device may have no autocast, not even to turn off
