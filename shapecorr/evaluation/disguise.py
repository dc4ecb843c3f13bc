"""Hide what a collection's files give away: their vertex order, their frame and their size."""

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.range_map import RangeMap
from shapecorr.shape import Shape

MOST_SCALING = 2.0  # either way; enough to break any radius that is not relative to the shape


@dataclass(frozen=True)
class Disguised:
    shape: Shape
    original: IntArray  # (n,), the index that each vertex had before
    transform: FloatArray = field(default_factory=lambda: np.eye(3))  # acts on row vectors


def disguise(shape: Shape, *, seed: int = 0, scaled: bool = True) -> Disguised:
    """Shuffle vertices and faces, rotate and scale. Under one seed, each shape gets its own."""
    random = np.random.default_rng([seed, int(shape.fingerprint, 16)])
    original = random.permutation(len(shape.vertices))
    faces = np.argsort(original)[random.permutation(shape.faces)]
    # Turning a face's corners keeps its orientation.
    corners = (random.integers(3, size=(len(faces), 1)) + np.arange(3)) % 3
    faces = np.take_along_axis(faces, corners, 1)
    if isinstance(shape, RangeMap):  # its frame and its size are the camera's, and no secret
        vertices, pixels = shape.vertices[original], shape.pixels[original]
        return Disguised(RangeMap(vertices, faces, pixels, shape.camera, name=shape.name), original)
    rotation = Rotation.from_quat(random.normal(size=4)).as_matrix()
    scale = MOST_SCALING ** random.uniform(-1, 1) if scaled else 1
    with np.errstate(invalid="ignore", over="ignore"):  # vertices need not be finite
        vertices = shape.vertices[original] @ rotation.T * scale
    colors, features = (x if x is None else x[original] for x in (shape.colors, shape.features))
    normals = None if shape.normals is None else shape.normals[original] @ rotation.T
    hidden = Shape(
        vertices, faces, name=shape.name, colors=colors, features=features, normals=normals
    )
    return Disguised(hidden, original, rotation.T * scale)


def reveal(vertex_map: IntArray, source: Disguised, target: Disguised) -> IntArray:
    """(n,), a map between two disguised shapes as one between the originals. -1 stays -1."""
    revealed = np.empty(len(source.original), np.int64)
    revealed[source.original] = np.where(vertex_map >= 0, target.original[vertex_map], -1)
    return revealed


def reveal_points(points: FloatArray, source: Disguised, target: Disguised) -> FloatArray:
    """(n, 3), likewise for the points of such a map."""
    return points[np.argsort(source.original)] @ np.linalg.inv(target.transform)
