"""Points that are tied to the mean's triangles, and so have a place on every fit."""

from pathlib import Path

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.formats.landmarks.base import is_present
from shapecorr.groupwise.rounds import Groupwise
from shapecorr.shape import Shape
from shapecorr.statistics.posterior import posterior
from shapecorr.statistics.procrustes import is_mirrored
from shapecorr.statistics.shape_model import ShapeModel
from shapecorr.transfer.anchors import Anchors, Projector


def between(vertices: FloatArray, anchors: Anchors) -> FloatArray:
    """(p, 3), the anchored points on another copy of their mesh."""
    points = np.einsum("pc,pci->pi", anchors.weights, vertices[anchors.corners])
    return np.where(is_present(anchors.points)[:, None], points, np.nan)


def on_the_fit(group: Groupwise, path: Path, points: FloatArray) -> tuple[Anchors, FloatArray]:
    """A specimen's own points tied to the mean's vertices, and (p,) how far they were from them."""
    anchors = Projector(Shape(group.fits[path].points, group.mean.shape.faces))(points)
    return anchors, np.linalg.norm(anchors.points - points, axis=1) / group.surveys[path].scale


def by_the_posterior(model: ShapeModel, anchors: Anchors, points: FloatArray) -> FloatArray:
    """(p, 3), on a specimen that has only some of the mean's (n, 3) vertices."""
    return between(posterior(model, points, is_mirrored(points, model.mean)).points, anchors)
