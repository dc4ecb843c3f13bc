"""Whether to trust a map, and where."""

from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.matching.pins import Pins
from shapecorr.matching.quality import local_measures, stretch
from shapecorr.matching.sample_map import SampleMap


class Verdict(NamedTuple):
    doubt: float  # one at the limit of what is reliable
    reason: str
    confidence: FloatArray  # (n,), at the source's samples

    @property
    def reliable(self) -> bool:
        return self.doubt < 1


def judge(mapping: SampleMap, pins: Pins | None) -> Verdict:
    local = local_measures(mapping)
    return Verdict((stretch(mapping) - 1) / 0.3, "it keeps distances.", np.exp(-local.distortion))
