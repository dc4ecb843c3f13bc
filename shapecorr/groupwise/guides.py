"""Landmarks that specimens already have, which pin their fits to the reference."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from shapecorr.arrays import FloatArray
from shapecorr.correspondence import Correspondence
from shapecorr.groupwise.fits import Fit
from shapecorr.groupwise.references import NO_LANDMARKS
from shapecorr.shape import Shape
from shapecorr.statistics.procrustes import alignment
from shapecorr.transfer.anchors import Projector
from shapecorr.transfer.landmarks import geometric_median

REACH = 0.3  # of the RMS radius: how far a landmark draws the surface along with it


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


def bent_to_pins(
    reference: Shape, pins: FloatArray, earlier: Correspondence
) -> tuple[Shape, FloatArray]:
    """The reference, smoothly warped so that its landmarks are arranged as the specimen's are.

    A pin alone pulls on a small patch, which folds if it has far to go. Returns the pins too, moved
    along. The `earlier` map gives the specimen's pose.
    """
    ours, vertices = pins[:, :3], reference.vertices
    theirs = alignment(earlier.points, vertices, earlier.mirrored)(pins[:, 3:])
    reach = REACH * np.sqrt(np.nanvar(vertices, axis=0).sum())

    def kernel(points: FloatArray) -> FloatArray:
        distances = cdist(points, ours) / reach
        return (1 + distances) * np.exp(-distances)  # Matern 3/2

    # A little slack, so that two near landmarks that disagree do not throw the surface about.
    loads = np.linalg.solve(kernel(ours) + 1e-3 * np.eye(len(ours)), np.nan_to_num(theirs - ours))
    moved = vertices + kernel(vertices) @ loads
    bent = Shape(moved, reference.faces, name=reference.name, colors=reference.colors)
    return bent, np.hstack([ours + kernel(ours) @ loads, pins[:, 3:]])
