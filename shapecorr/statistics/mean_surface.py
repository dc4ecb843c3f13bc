"""A mean shape, and how the specimens that its vertices were fitted to differ from it."""

from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.harmonic import harmonic_extension
from shapecorr.geometry.procrustes import Similarity
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.geometry.triangles import tangent_frames, unit_vectors
from shapecorr.shape import Shape
from shapecorr.statistics.procrustes import alignment
from shapecorr.statistics.thin_plate import ThinPlateSpline

SAMPLES = 2048
KNOTS = 128  # from which missing vertices are estimated
SEAM = 0.1  # of sqrt(area): the spacing of the knots
STRUT_ENDS, STRUTS_EACH = 512, 6
PATCHES, PATCH = 1024, 30  # on which relief is measured, and the samples in each
APART = 0.04  # the weight of normals, which keeps the two sides of a thin plate in two patches
SMOOTH = 0.03  # relief that varies by less is noise; that of a bone varies by 0.12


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

    def differences(self, aligned: FloatArray, share: float = 0) -> tuple[float, float]:
        """The strain and the mismatch of a fit, from the mean less its own `share` of that.

        Mismatch is 0 if the two bulge and sink alike at each place, and 1 if that is unrelated.
        Both are NaN if the fit has too few points, or is all of the mean.
        """
        rest, own = self.vertices[self.samples], aligned[self.samples]
        if share >= 1:
            return np.nan, np.nan
        strain = strain_between(rest, own) / (1 - share)
        ours, theirs = self._relief((rest - share * own) / (1 - share)), self._relief(own)
        if not (known := np.isfinite(theirs)).any():
            return strain, np.nan
        ours, theirs = ours[known], theirs[known]
        return strain, float(np.var(ours - theirs) / (ours.var() + theirs.var() + SMOOTH**2))

    def _relief(self, points: FloatArray) -> FloatArray:
        """How far the middle of each patch stands over the rest, in its radius. From (s, 3)."""
        patches, tangents = self._patches
        offsets = points[patches] - points[patches].mean(axis=1, keepdims=True)
        normals = unit_vectors(np.cross(*(tangents.mT @ offsets).swapaxes(0, 1)))
        radii = np.sqrt(np.square(offsets).sum(axis=2).mean(axis=1))
        return np.vecdot(offsets[:, 0], normals) / (radii + 1e-12 * self.scale)

    @cached_property
    def _patches(self) -> tuple[IntArray, FloatArray]:
        """(r, k) samples with the middle one first, and (r, k, 2) their places in its plane."""
        points, normals = self.vertices[self.samples] / self.scale, self.normals[self.samples]
        oriented = np.hstack([points, APART * normals])
        patches = KDTree(oriented).query(oriented[:PATCHES], min(PATCH, len(points)))[1]
        offsets = points[patches] - points[patches].mean(axis=1, keepdims=True)
        return patches, offsets @ tangent_frames(normals[:PATCHES]).mT


def strain_between(rest: FloatArray, aligned: FloatArray) -> float:
    """The relative change in the vectors between near points; NaN if there are none.

    It sees a lost cusp or condyle, which hardly adds to the Procrustes distance of a long bone.
    The leading ones of the (n, 3) points are evenly spread, and `aligned` may have NaN rows.
    """
    ends = rest[:STRUT_ENDS]
    others = KDTree(ends).query(ends, STRUTS_EACH + 1)[1][:, 1:]
    before, after = (x[others] - x[: len(ends), None] for x in (rest, aligned))
    known = np.isfinite(after[..., 0])
    with np.errstate(invalid="ignore"):
        return float(np.linalg.norm((after - before)[known]) / np.linalg.norm(before[known]))
