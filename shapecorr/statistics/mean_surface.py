"""A mean shape, and how the specimens that its vertices were fitted to differ from it."""

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.harmonic import harmonic_extension
from shapecorr.geometry.procrustes import Similarity
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.shape import Shape
from shapecorr.statistics.procrustes import alignment
from shapecorr.statistics.thin_plate import ThinPlateSpline

SAMPLES = 2048
KNOTS = 128  # from which missing vertices are estimated
SEAM = 0.1  # of sqrt(area): the spacing of the knots
STRUT_ENDS, STRUTS_EACH = 512, 6


class MeanSurface:
    """A fit is (n, 3), each vertex on a specimen, in its frame; NaN where it has no such point.

    Attributes:
        samples: (s,), vertices that are evenly spread, as every prefix of them is. Statistics use
            these, so that small triangles count no more than large ones.
        normals: (n, 3), outward.
        scale: sqrt(area).
    """

    def __init__(self, shape: Shape) -> None:
        cleaned = clean(shape)
        self.shape, self.vertices, self.scale = shape, shape.vertices, cleaned.scale
        self.samples: IntArray = cleaned.vertex_of_point[cleaned.surface.sample(SAMPLES).samples]
        self.normals: FloatArray = cleaned.surface.normals[cleaned.point_of_vertex]

    def alignment(self, fit: FloatArray, mirrored: bool) -> Similarity:
        return alignment(fit[self.samples], self.vertices[self.samples], mirrored)

    def coverage(self, fit: FloatArray) -> float:
        """The share of the area that the specimen has."""
        return float(np.isfinite(fit[self.samples, 0]).mean())

    def completed(self, fit: FloatArray) -> FloatArray:
        """With the missing vertices estimated by a thin-plate spline (Gunz et al. 2009)."""
        known = np.isfinite(fit[:, 0])
        knots, whole = self.samples[known[self.samples]][:KNOTS], fit.copy()
        if not known.all() and len(knots):
            warped = ThinPlateSpline(self.vertices[knots])(fit[knots], self.vertices)
            # The spline misses the known vertices between its knots, which would leave a step.
            mesh, misses = (self.vertices, self.shape.faces), (fit - warped)[known]
            whole[~known] = warped[~known] + harmonic_extension(
                *mesh, known, misses, SEAM * self.scale
            )
        return whole

    def bend(self, aligned: FloatArray) -> float:
        """How far the farthest tenth lies from the mean, in sqrt(area). A moved limb shows here."""
        gaps = np.linalg.norm((aligned - self.vertices)[self.samples], axis=1)
        return float(np.quantile(np.nan_to_num(gaps), 0.9) / self.scale)

    def strain(self, aligned: FloatArray) -> float:
        """The relative change in the vectors between near samples; NaN if there are none.

        It sees a lost cusp or condyle, which hardly adds to the Procrustes distance of a long bone.
        """
        ends = self.samples[:STRUT_ENDS]
        others = ends[KDTree(self.vertices[ends]).query(self.vertices[ends], STRUTS_EACH + 1)[1]]
        before, after = (x[others[:, 1:]] - x[ends, None] for x in (self.vertices, aligned))
        known = np.isfinite(after[..., 0])
        with np.errstate(invalid="ignore"):
            return float(np.linalg.norm((after - before)[known]) / np.linalg.norm(before[known]))
