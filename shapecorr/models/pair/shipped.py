"""The shipped pair network, loaded without PyTorch."""

from functools import cache
from pathlib import Path

import numpy as np

from shapecorr.models.model_file import read_model_file, section
from shapecorr.models.pair.network import PairNetwork

PAIR_MODEL = Path(__file__).parents[1] / "pair.safetensors"


@cache
def pair_network() -> PairNetwork:
    weights = section(read_model_file(PAIR_MODEL)[1], "network")
    return PairNetwork({name: array.astype(np.float32) for name, array in weights.items()})
