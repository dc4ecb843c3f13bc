"""The start from a user's own descriptors."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from shapecorr.arrays import FloatArray
from shapecorr.errors import InputError
from shapecorr.matching.fit.presets import coarse_to_fine
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.stages import Hints, Proposal
from shapecorr.shape import Shape


@dataclass(frozen=True)
class FeatureStart:
    """Nearest neighbours between whole shapes. `features` gives a row for each vertex."""

    features: Callable[[Shape], ArrayLike]
    name: str = "features"

    def __call__(self, source: Prepared, target: Prepared, hints: Hints) -> Iterator[Proposal]:
        ours, theirs = self._at_samples(source), self._at_samples(target)
        yield Proposal([SampleMap.nearest(source, target, ours, theirs)], [coarse_to_fine])

    def _at_samples(self, prepared: Prepared) -> FloatArray:
        shape = prepared.cleaned.shape
        rows = np.array(self.features(shape), np.float64, ndmin=1)
        if len(rows) == len(shape.vertices):
            found = prepared.at_samples(rows.reshape(len(rows), -1))
            if np.isfinite(found).all():
                return found
        raise InputError(
            f"{shape.name}: the features of start '{self.name}' must be finite, with a row for "
            f"each of its {len(shape.vertices):,} vertices."
        )
