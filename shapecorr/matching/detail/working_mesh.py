"""A shape as surface flow sees it: a mesh of bounded size, with channels at its points."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import InputError, warn
from shapecorr.geometry.calculus import Calculus
from shapecorr.geometry.closest_points import barycentric_coordinates
from shapecorr.geometry.geodesics import Sampling
from shapecorr.geometry.repair.cleaning import Cleaned
from shapecorr.geometry.triangles import sum_by, total_by
from shapecorr.geometry.triangulation import resampled, triangulated
from shapecorr.matching.prepared import MIRROR

MOST_POINTS = 40_000
SHARP = 15.0  # a curvature, beyond which only its logarithm counts
TEXTURE_SAMPLES = 300_000
BLACK = 0.1  # of the brightest colour; darker ones are mostly noise


class WorkingMesh:
    """The cleaned surface at `size` times its scale, or an even sample of it if it is large.

    Attributes:
        rows: (n,), which points of the cleaned surface it has.
        cell: the nearest of them to each point of that surface.
        channels: at each of `widths`, the (n, c) values of each of `kinds` that the shape has.
    """

    def __init__(
        self, cleaned: Cleaned, size: float, mirrored: bool, kinds: list[str], widths: list[float]
    ) -> None:
        self.cleaned, self.axes = cleaned, size * (MIRROR if mirrored else np.ones(3))
        surface = triangulated(cleaned.surface.mirrored() if mirrored else cleaned.surface)
        sampling = Sampling(np.arange(len(surface)), np.arange(len(surface)))
        if len(surface) > MOST_POINTS:
            sampling = surface.sample(MOST_POINTS // 2)
            surface = resampled(surface, sampling)
        self.rows, self.cell = sampling
        self.surface = replace(surface, points=size * surface.points, areas=size**2 * surface.areas)
        self.calculus = Calculus(self.surface)
        self.channels = self._band_passed(kinds, widths)

    def inward(self, positions: FloatArray) -> FloatArray:
        """From the frame of the user's file."""
        return self.cleaned.inward(positions) * self.axes

    def faces_near(self, vertices: IntArray) -> IntArray:
        """(q,), a triangle beside each of these vertices of the file."""
        surface, face_of = self.surface, np.full(len(self.surface), -1)
        face_of[surface.faces] = np.arange(len(surface.faces))[:, None]
        if (loose := face_of < 0).any():
            nearest = KDTree(surface.points[~loose]).query(surface.points[loose])[1]
            face_of[loose] = face_of[~loose][nearest]
        return face_of[self.cell[self.cleaned.point_of_vertex[vertices]]]

    def _band_passed(
        self, kinds: list[str], widths: list[float]
    ) -> dict[float, dict[str, FloatArray]]:
        """Each width must be half the one before. Slow variation, as of light, is taken off."""
        sources = {
            "curvature": lambda: np.arcsinh(self.calculus.principal_curvatures() / SHARP),
            "normals": lambda: self.surface.normals,
            "color": self._color,
            "features": self._features,
        }
        named = {kind: values for kind in kinds if (values := sources[kind]()) is not None}
        ends = np.cumsum([each.shape[1] for each in named.values()])[:-1]
        smoothed = self.calculus.smoothed(np.hstack([*named.values()]), [2 * widths[0], *widths])
        scales = [dict(zip(named, np.hsplit(each, ends), strict=True)) for each in smoothed]
        return {
            width: {kind: own[kind] - (kind != "normals") * wider[kind] for kind in named}
            for width, (wider, own) in zip(widths, pairwise(scales), strict=True)
        }

    def _color(self) -> FloatArray | None:
        """(n, 3), in logarithms, to which light and exposure only add."""
        shape = self.cleaned.shape
        layers = [] if shape.colors is None else [self._at_points(shape.colors)]
        try:
            layers += [self._texture()] if shape.texture else []
        except InputError as error:
            warn(f"the match goes without a texture: {str(error).partition('. ')[0]}.")
        logarithms = (np.log(each.clip(0) / (each.max() + 1e-30) + BLACK) for each in layers)
        return sum(logarithms, np.zeros((len(self.surface), 3))) if layers else None

    def _features(self) -> FloatArray:
        assert self.cleaned.shape.features is not None
        values = self._at_points(self.cleaned.shape.features)
        return (values - values.mean(axis=0)) / (
            np.hypot(values.std(axis=0), 1e-6 * np.abs(values).max(axis=0)) + 1e-30
        )

    def _at_points(self, values: FloatArray) -> FloatArray:
        """(n, d), the mean over each point's cell. What is unknown is the mean of the rest."""
        found = np.ma.masked_invalid(self.cleaned.stencils(np.arange(len(self.cell)))(values))
        filled = np.where(found.mask, found.mean(axis=0).filled(0), found.data)
        return self._cell_means(self.cell, filled, self.cleaned.surface.areas)

    def _texture(self) -> FloatArray:
        """Sampled far more finely than the mesh, lest a fine pattern alias."""
        cleaned, surface = self.cleaned, self.cleaned.surface
        faces = np.resize(np.arange(len(surface.faces)), max(TEXTURE_SAMPLES, len(surface.faces)))
        weights = np.random.default_rng(0).dirichlet(np.ones(3), len(faces))
        corners, origins = surface.faces[faces], cleaned.face_origin[faces]
        points = np.einsum("qc,qci->qi", weights, surface.points[corners])
        inside = barycentric_coordinates(cleaned.vertices[cleaned.shape.faces[origins]], points)
        assert cleaned.shape.texture is not None
        colors = cleaned.shape.texture(origins, inside)
        return self._cell_means(self.cell[corners].ravel(), colors.repeat(3, 0), weights.ravel())

    def _cell_means(self, cells: IntArray, values: FloatArray, weights: FloatArray) -> FloatArray:
        count = len(self.surface)
        totals = total_by(cells, weights, count)[:, None] + 1e-30
        return sum_by(cells, weights[:, None] * values, count) / totals
