"""PyTorch's autocast, on any device. Where there is none, even to turn it off is an error."""

from contextlib import AbstractContextManager, nullcontext

import torch


def autocast_dtype(device: torch.device) -> torch.dtype | None:
    """The precision of matrix products, if this is inside an autocast block."""
    on = torch.amp.is_autocast_available(device.type) and torch.is_autocast_enabled(device.type)
    return torch.get_autocast_dtype(device.type) if on else None


def full_precision(device: torch.device) -> AbstractContextManager[object]:
    """A block in which autocast is off."""
    return torch.autocast(device.type, enabled=False) if autocast_dtype(device) else nullcontext()
