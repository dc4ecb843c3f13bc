"""PyTorch's spelling of the functions that the networks are written in."""

import torch
from torch import Tensor
from torch.nn import functional

from shapecorr.models.operations import Operations


def torch_operations(precision: torch.dtype) -> Operations:
    return Operations(
        linear=functional.linear,
        patches=lambda x, patches: patches(x).flatten(1),
        standardize=lambda x: functional.layer_norm(x, x.shape[-1:]),
        softmax=lambda x: x.softmax(-1),
        log_softmax=lambda x: x.log_softmax(-1),
        silu=functional.silu,
        gelu=functional.gelu,
        relu=functional.relu,
        exp=lambda x: x.clamp(min=-30).exp(),
        asinh=torch.asinh,
        concatenate=torch.cat,
        constant=lambda x: x.detach().to(precision),
        single=Tensor.float,
    )
