"""The mean of two maps whose errors have different causes is better than either."""

from dataclasses import replace

import numpy as np

from shapecorr.matching.sample_map import SampleMap

SHARE = 0.45  # of the second map
DISPUTE = 0.1  # where they lie farther apart, one is simply wrong, and the first is kept
NORMAL_WEIGHT = 0.03


def averaged(first: SampleMap, second: SampleMap) -> SampleMap:
    """Of two finished maps between the same shapes."""
    assert first.moved is not None and second.moved is not None
    shifts = second.moved - first.moved
    gaps = np.linalg.norm(shifts, axis=1, keepdims=True) / max(1, first.scale)
    moved = first.moved + SHARE * shifts * np.exp(-0.5 * (gaps / DISPUTE) ** 2)
    ours = np.hstack([moved, NORMAL_WEIGHT * first.source.normals_after(first.moved)])
    return replace(first.rematched(ours, first.target.oriented(NORMAL_WEIGHT)), moved=moved)
