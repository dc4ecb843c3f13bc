"""Landmarks that specimens already have, which pin their fits to the reference."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.groupwise.fits import Fit
from shapecorr.groupwise.references import NO_LANDMARKS
from shapecorr.shape import Shape
from shapecorr.statistics.procrustes import alignment
from shapecorr.transfer.anchors import Projector
from shapecorr.transfer.landmarks import geometric_median


class Guides(NamedTuple):
    labels: Sequence[str]
    points: Mapping[Path, FloatArray]  # (p, 3) for those that have any; NaN where missing

    def on_the_mean(self, mean: Shape, fits: Mapping[Path, Fit]) -> FloatArray:
        """(p, 3), each one's median over the specimens, once those are aligned to the mean."""
        aligned = [
            alignment(fit.points, mean.vertices, fit.mirrored)(self.points[path])
            for path, fit in fits.items()
            if path in self.points
        ]
        if not aligned:
            return NO_LANDMARKS
        return Projector(mean)(geometric_median(np.array(aligned))).points

    def pins(self, on_reference: FloatArray, path: Path) -> FloatArray | None:
        """(q, 6), of the landmarks that both have; or None."""
        if path not in self.points or not len(on_reference):
            return None
        rows = np.hstack([on_reference, self.points[path]])
        rows = rows[np.isfinite(rows).all(axis=1)]
        return rows if len(rows) else None


UNGUIDED = Guides((), {})
