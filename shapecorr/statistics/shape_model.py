"""A point distribution model (Cootes et al. 1995): a mean shape and its modes of variation."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import InputError
from shapecorr.formats.output import PathLike, check_output
from shapecorr.formats.shape_models import read_shape_model, write_shape_model
from shapecorr.geometry.procrustes import Similarity
from shapecorr.inputs import ShapeLike, as_shape
from shapecorr.shape import Shape
from shapecorr.statistics.procrustes import (
    centroid_size,
    is_mirrored,
    tangent_alignment,
    tangent_alignments,
)

MOST_NUMBERS = 1 << 26  # in all modes together, which is 4,400 modes of 5,000 vertices
BLOCK = 32  # specimens in memory at once


@dataclass(frozen=True, eq=False)
class ShapeModel:
    """The mean of s specimens, with n vertices, and the k = s - 1 principal components around it.

    A shape is `mean` plus the sum of `modes`, each times its score. Scores are in units of
    Procrustes distance, as in an atlas's scores.csv.

    Attributes:
        mean: (n, 3), the vertices of mean.ply.
        faces: (m, 3), its triangles.
        modes: (k, n, 3), how a score of 1 moves each vertex.
        variances: (k,), of the scores, falling.
        member_scores: (s, k), of the specimens that made the model.
        samples: the evenly spread vertices by which shapes are aligned and compared.
        total_variance: the sum of `variances`, unless a huge model has lost its last modes.
        with_size: size is part of what varies. Otherwise all shapes are scaled to the mean's.
        space: "LPS" or "RAS" if the mean's frame is known to be one of them.
    """

    mean: FloatArray = field(repr=False)
    faces: IntArray = field(repr=False)
    modes: FloatArray = field(repr=False)
    variances: FloatArray = field(repr=False)
    member_scores: FloatArray = field(repr=False)
    samples: IntArray = field(repr=False)
    total_variance: float
    with_size: bool = False
    space: str = ""

    @property
    def shares(self) -> FloatArray:
        """(k,), each mode's share of the variance."""
        return self.variances / (self.total_variance or 1)

    def vertices(self, scores: ArrayLike) -> FloatArray:
        """(..., n, 3), of the shapes with these (..., j) scores on the first j modes."""
        given = np.atleast_1d(np.asarray(scores, np.float32))
        if given.shape[-1] > len(self.modes):
            raise InputError(f"there are {given.shape[-1]} scores for {len(self.modes)} modes.")
        return self.mean + np.tensordot(given, self.modes[: given.shape[-1]], 1)

    def sample(self, count: int = 1, *, modes: int | None = None, seed: int = 0) -> FloatArray:
        """(count, n, 3), the vertices of random shapes, from all modes or the first so many."""
        deviations = np.sqrt(self.variances[:modes])
        return self.vertices(
            np.random.default_rng(seed).normal(0, deviations, (count, len(deviations)))
        )

    def project(self, fitted: ShapeLike, *, mirrored: bool | None = None) -> FloatArray:
        """(k,), the scores of a shape that has the mean's vertices, in any pose.

        Args:
            fitted: (n, 3) vertices, a mesh or a file, such as those that `atlas` and `fit` write.
            mirrored: whether it is a mirror image of the mean. By default, whichever fits better.
        """
        shape = as_shape(fitted, "the shape")
        if shape.vertices.shape != self.mean.shape or not np.isfinite(shape.vertices).all():
            raise InputError(
                f"{shape.name}: does not have the model's {len(self.mean):,} vertices, each with a "
                "position. Use 'shapecorr fit' to put the mean's mesh on it first."
            )
        aligned = self.alignment(shape.vertices, mirrored)(shape.vertices)
        mean, modes = self.mean[self.samples], self.modes[:, self.samples]
        return (
            np.einsum("kni,ni->k", modes, aligned[self.samples] - mean) / centroid_size(mean) ** 2
        )

    def alignment(self, points: FloatArray, mirrored: bool | None = None) -> Similarity:
        """The motion that takes (n, 3) points, one for each vertex, into the model's frame."""
        ours, mean = points[self.samples], self.mean[self.samples]
        flip = is_mirrored(ours, mean) if mirrored is None else mirrored
        return tangent_alignment(ours, mean, flip, self.with_size)

    def mean_mesh(self) -> Shape:
        """The mean, as `load` would give it."""
        mesh = Shape(self.mean, self.faces, name="the mean")
        mesh.space = self.space
        return mesh

    def save(self, path: PathLike) -> None:
        """Write a .npz file for `load_shape_model`."""
        write_shape_model(check_output(path), {f.name: getattr(self, f.name) for f in fields(self)})


def load_shape_model(path: PathLike) -> ShapeModel:
    """Read an atlas's model.npz, or a file from `ShapeModel.save`."""
    return ShapeModel(**read_shape_model(path))


def build_shape_model(
    shapes: Callable[[], Iterable[tuple[FloatArray, bool]]],
    like: Shape,
    samples: IntArray,
    *,
    with_size: bool = False,
    most_modes: int | None = None,
) -> ShapeModel:
    """With the triangles, place and side of `like`; and its size, unless `with_size`.

    `shapes` gives each one's (n, 3) vertices and whether it is a mirror image. It is called twice,
    so that only their samples need be in memory together.
    """
    sampled = [(points[samples], mirrored) for points, mirrored in shapes()]
    alignments = tangent_alignments(sampled, like.vertices[samples], with_size)
    rows = np.array([align(points) for align, (points, _) in zip(alignments, sampled, strict=True)])
    center, count = rows.mean(axis=0), len(rows)
    rows = (rows - center).reshape(count, -1) / centroid_size(center)
    most = MOST_NUMBERS // like.vertices.size if most_modes is None else most_modes
    scores, variances = principal_scores(rows, min(count - 1, most))

    # The regression on the scores takes each component from the samples to all vertices.
    weights = scores / (count - 1) / np.where(variances > 0, variances, np.inf)
    total = np.zeros(like.vertices.shape)
    modes = np.zeros((len(variances), *like.vertices.shape), np.float32)
    moves = (
        align(points) - like.vertices
        for align, (points, _) in zip(alignments, shapes(), strict=True)
    )
    for first in range(0, count, BLOCK):
        block = np.array([*islice(moves, BLOCK)])
        total += block.sum(axis=0)
        for mode, own in zip(modes, weights[first : first + BLOCK].T, strict=True):
            mode += np.tensordot(own, block, 1)
    mean, spread = like.vertices + total / count, float(np.sum(rows**2) / (count - 1))
    return ShapeModel(
        mean, like.faces, modes, variances, scores, samples, spread, with_size, like.space
    )


def principal_scores(rows: FloatArray, most: int) -> tuple[FloatArray, FloatArray]:
    """(s, most) scores of (s, d) centred rows, and their falling variances."""
    energies, vectors = (each[..., ::-1][..., :most] for each in np.linalg.eigh(rows @ rows.T))
    energies = np.where(energies > 1e-12 * energies.max(initial=1e-8), energies, 0)
    # A sign from the axis itself, so that the order of the rows cannot flip a plot.
    peaks = np.array([axis[np.abs(axis).argmax()] for axis in vectors.T @ rows])
    return vectors * np.sign(peaks) * np.sqrt(energies), energies / (len(rows) - 1)
