"""Whether a map lays ridges on ridges and hollows on hollows.

Of all single measures, this one best tells a right map from a near-symmetry of it.
"""

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.sample_map import SampleMap

SHARP = 15.0  # a curvature, beyond which only its logarithm counts
NARROW, WIDE = 6, 40  # rounds of averaging, which blur by about 0.05 and 0.12
SMALLEST = 0.25  # a smaller part is blurred as one of this size is
NOISE = 0.01  # relief that varies less than this, as on a sphere, can neither agree nor differ


def relief(shape: Prepared, size: float) -> FloatArray:
    """(n, 2), both principal curvatures of the shape at `size` times its scale, band-passed."""
    rounds = max(size, SMALLEST) ** -2
    # A part's samples lie closer, and would show fingers that those of the whole pass over.
    normals = shape.blurred(shape.normals, int(rounds - 1))
    tangents, turning = shape.gradient @ shape.points, shape.gradient @ normals
    mean = np.vecdot(tangents, turning).real / 2
    half_gap = np.abs((tangents * turning).sum(axis=1)) / 2
    values = np.arcsinh(np.column_stack([mean + half_gap, mean - half_gap]) / (size * SHARP))
    narrow = shape.blurred(values, round(NARROW * rounds))
    return narrow - shape.blurred(narrow, round((WIDE - NARROW) * rounds))


def relief_mismatch(mapping: SampleMap) -> tuple[float, FloatArray]:
    """Over what the shapes share, and (n,) at each sample: 0 if it agrees, and 1 if unrelated."""
    ours, theirs = map(relief, mapping.ends, mapping.sizes)
    shared = mapping.shared[0] | (mapping.shared[0].sum() < 4)
    ours, theirs = (
        (each - each[shared].mean(axis=0)) / np.hypot(each[shared].std(axis=0), NOISE)
        for each in (ours, theirs[mapping.forward])
    )
    local = ((ours - theirs) ** 2).mean(axis=1) / 2
    return float(local[shared].mean()), local
