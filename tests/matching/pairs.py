"""Shapes with known maps between them, each prepared once for all tests."""

from functools import cache
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from shapecorr import Matcher, Shape
from shapecorr.datasets.ground_truth import read_annotated
from shapecorr.geometry.triangles import face_areas
from tests import shapes

ASSETS = Path(__file__).parents[2] / "assets"
MATCHER = Matcher()


def part_of(mesh, inside):
    """The faces among the vertices `inside`, and the vertices that they use."""
    kept, corners = np.unique(mesh[1][inside[mesh[1]].all(axis=1)], return_inverse=True)
    return shapes.Mesh(mesh[0][kept], corners.reshape(-1, 3)), kept


CREATURE = shapes.creature(0)
PART, KEPT = part_of(CREATURE, CREATURE.vertices @ [0.3, 0.3, 1] > -0.2)
# The creature in another pose, frame and tessellation, and where its vertices truly went.
POSED = shapes.shuffled(shapes.moved(shapes.creature(2, 21)))[0]
TRUTH = shapes.moved(shapes.creature(2)).vertices
TRUE_MAP = KDTree(POSED.vertices).query(TRUTH)[1]


@cache
def body(name):
    return read_annotated(ASSETS / f"{name}.ply", ASSETS / f"{name}.txt")


@cache
def prepared(name):
    meshes = {"creature": CREATURE, "part": PART, "posed": POSED}
    return MATCHER.prepare(Shape(*meshes[name]) if name in meshes else body(name).shape)


def error(points, truth=TRUTH, target=POSED):
    """The mean straight distance to the true points, in % of sqrt(area); 100 for no match."""
    gaps = np.linalg.norm(points - truth, axis=1) / np.sqrt(face_areas(*target).sum())
    return 100 * np.nan_to_num(gaps, nan=1).mean()


def jittered(share):
    """The true map, with each image moved along the surface by about this share of sqrt(area)."""
    spread = share * np.sqrt(face_areas(*POSED).sum() / 2)
    noise = np.random.default_rng(0).normal(0, spread, TRUTH.shape)
    return KDTree(POSED.vertices).query(TRUTH + noise)[1]


def sample_error(mapping, truth=TRUTH):
    """As `error`, of a rough or fine map between samples. `truth` is at the source's vertices."""
    source, target, count = mapping.source, mapping.target, len(mapping.forward)
    images = target.points[mapping.forward] if mapping.moved is None else mapping.moved
    twins = target.inward(source.at_samples(truth))[:count]
    return 100 * np.linalg.norm(images - twins, axis=1).mean()
