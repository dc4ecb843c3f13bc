"""The nearest points around each point of a cloud, and the plane that fits them."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.triangles import unit_vectors

NEIGHBORS = 10  # enough to fit a plane through noise, few enough to stay on one side of a wrist


class Neighborhoods(NamedTuple):
    nearest: IntArray  # (n, 1 + NEIGHBORS), each row starts with the point itself
    distances: FloatArray  # to those
    centers: FloatArray  # (n, 3)
    spreads: FloatArray  # (n, 3), the standard deviations along the axes, the least first
    axes: FloatArray  # (n, 3, 3), as columns

    @classmethod
    def of(
        cls, points: FloatArray, *, among: FloatArray | None = None, with_own: bool = True
    ) -> "Neighborhoods":
        """Of all points, or of those `among` them. `with_own` fits the point itself too."""
        distances, nearest = KDTree(points).query(points if among is None else among, NEIGHBORS + 1)
        around = points[nearest if with_own else nearest[:, 1:]]
        around -= (centers := around.mean(axis=1))[:, None]
        variances, axes = np.linalg.eigh(around.mT @ around / around.shape[1])
        return cls(nearest, distances, centers, np.sqrt(variances.clip(0)), axes)

    @property
    def radii(self) -> FloatArray:
        return self.distances[:, -1]

    @property
    def normals(self) -> FloatArray:
        """(n, 3), of either sign."""
        return self.axes[:, :, 0]

    def rounded_normals(self, points: FloatArray) -> FloatArray:
        """For a sparse cloud, where a neighbourhood may go all round a limb.

        Each is the normal of the ellipse that the cross-section forms, and tends to the plane's as
        that flattens.
        """
        axes, (thickness, width, _) = self.axes[:, :, :2], self.spreads.T + 1e-9
        slopes = np.einsum("ni,nik->nk", points - self.centers, axes)
        slopes /= np.column_stack([thickness, width]) ** 2
        slopes[:, 0] += np.copysign((1 / thickness - 1 / width) / 2, slopes[:, 0])
        return unit_vectors(np.einsum("nk,nik->ni", slopes, axes))
