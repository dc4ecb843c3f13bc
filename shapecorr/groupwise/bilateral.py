"""Asymmetry: the mean's two sides are paired once, and the pairing reaches all specimens."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.errors import InputError
from shapecorr.groupwise.rounds import Groupwise
from shapecorr.matching.matcher import Matcher
from shapecorr.shape import Shape
from shapecorr.statistics.asymmetry import asymmetry
from shapecorr.statistics.procrustes import REFLECTION, alignment

MOST_ASYMMETRY = 0.03  # of sqrt(area), between the mean's points and their mirrored twins


def asymmetries(group: Groupwise) -> Iterator[tuple[Path, FloatArray, float]]:
    """Each specimen's (n,) asymmetry in the mean's units, and the factor to its own.

    Raises:
        InputError: at once, if the mean has no two sides.
    """
    mean = group.mean
    image = Shape(mean.vertices @ REFLECTION, mean.shape.faces[:, ::-1], name="its mirror image")
    pairing = Matcher().match(mean.shape, image, mirror="no")
    twins = pairing.pull(mean.vertices)
    misses = (alignment(twins, mean.vertices, True)(twins) - mean.vertices)[mean.samples]
    if not (miss := np.nanmean(np.linalg.norm(misses, axis=1)) / mean.scale) < MOST_ASYMMETRY:
        raise InputError(
            f"the mean is not bilateral: it differs from its mirror image by {miss:.1%} of "
            "sqrt(area). Drop --bilateral, which is for whole skulls, faces and the like."
        )

    def each() -> Iterator[tuple[Path, FloatArray, float]]:
        for path, fit in group.fits.items():
            align = mean.alignment(points := fit.points, fit.mirrored)
            aligned = align(points)
            yield path, asymmetry(aligned, pairing.pull(aligned), mean.normals), 1 / align.scale

    return each()
