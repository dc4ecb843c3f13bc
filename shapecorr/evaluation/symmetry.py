"""Each vertex's twin on the other side of a symmetric shape, by which flips are forgiven."""

from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import IntArray
from shapecorr.datasets.collection import Collection
from shapecorr.datasets.ground_truth import true_pairs
from shapecorr.matching.matcher import Matcher
from shapecorr.matching.result import as_correspondence
from shapecorr.matching.stages import Hints
from shapecorr.shape import Shape

GIVEN, ESTIMATED = "mirror.txt", "estimated, by matching each target to its mirror image"


def symmetric_vertices(path: Path, collection: Collection) -> IntArray:
    """(n,), with -1 for none: through the reference's `mirror.txt`, or else estimated."""
    shape = collection.shape(path)
    if (mirror := collection.mirror()) is None:
        return estimated_symmetry(shape)
    own, shown = true_pairs(collection.read(path), collection.reference)
    places = np.nan_to_num(collection.reference.shape.vertices)
    twins = np.full(len(shape.vertices), -1)
    twins[own] = own[KDTree(places[shown]).query(places[mirror[shown]])[1]]
    return twins


def estimated_symmetry(shape: Shape) -> IntArray:
    """A map onto the mirror image that keeps the orientation has to swap the sides."""
    image = Shape(shape.vertices * [-1, 1, 1], shape.faces[:, ::-1], name=shape.name)
    matcher = Matcher(method="all")
    found = matcher.candidates(matcher.prepare(shape), matcher.prepare(image), Hints())
    best = min(found, key=lambda each: (each.mapping.target.mirrored, each.assessment.cost))
    return as_correspondence(best, matcher.verdict, None).vertex_map
