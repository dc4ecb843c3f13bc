"""What scanners and exporters do to a mesh, done on purpose, with the ground truth kept."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.spatial import ConvexHull, KDTree

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.datasets import damage
from shapecorr.datasets.ground_truth import Annotated
from shapecorr.geometry.repair.subdivision import split_long_edges
from shapecorr.geometry.triangles import face_areas, unit_vectors, vertex_normals
from shapecorr.shape import Shape

Random = np.random.Generator
Defect = Callable[[Annotated, Random], Annotated]


def intact(given: Annotated, random: Random) -> Annotated:
    return given


def cut(given: Annotated, random: Random, kept: tuple[float, float] = (0.4, 0.7)) -> Annotated:
    """By a plane or a geodesic ball. Half of the time, loose pieces stay."""
    vertices, faces = _unit(given)
    knife = damage.cut_by_plane if random.random() < 2 / 3 else damage.cut_by_ball
    left = knife(vertices, faces, random.uniform(*kept), random)
    piece = damage.largest_piece(vertices, left)
    if random.random() < 0.5 and face_areas(vertices, piece).sum() >= kept[0]:
        left = piece
    return _of_faces(given, vertices, left)


def holes(given: Annotated, random: Random) -> Annotated:
    vertices, faces = _unit(given)
    return _of_faces(given, vertices, damage.with_holes(vertices, faces, 0.9, random))


def one_side(given: Annotated, random: Random) -> Annotated:
    vertices, faces = _unit(given)
    return _of_faces(given, vertices, damage.one_side(vertices, faces, random))


def debris(given: Annotated, random: Random) -> Annotated:
    """Thirty crumbs in and around the shape, and vertices that no face uses."""
    vertices, faces = _unit(given)
    for center in random.normal(vertices.mean(axis=0), 0.4, (30, 3)):
        vertices, faces = _with_ball(vertices, faces, center, 0.005, random)
    return _reshaped(given, np.vstack([vertices, random.normal(size=(50, 3))]), faces)


def inner_parts(given: Annotated, random: Random) -> Annotated:
    """A second skin under the first, as a body under its clothes."""
    vertices, faces = _unit(given)
    inner = vertices - 0.004 * vertex_normals(vertices, faces)
    return _reshaped(given, np.vstack([vertices, inner]), np.vstack([faces, faces + len(inner)]))


def bad_faces(given: Annotated, random: Random) -> Annotated:
    """Duplicate faces, faces of no area, and fins that make edges non-manifold."""
    vertices, faces = _unit(given)
    twice, flat, finned = (faces[random.choice(len(faces), 200)] for _ in range(3))
    tips = vertices[finned[:, 0]] + 0.01 * vertex_normals(vertices, faces)[finned[:, 0]]
    fins = np.column_stack([finned[:, :2], len(vertices) + np.arange(len(tips))])
    faces = np.vstack([faces, twice, flat[:, [0, 1, 1]], fins])
    return _reshaped(given, np.vstack([vertices, tips]), faces)


def inward(given: Annotated, random: Random) -> Annotated:
    return _reshaped(given, given.shape.vertices, given.shape.faces[:, ::-1])


def mixed_winding(given: Annotated, random: Random) -> Annotated:
    faces = given.shape.faces
    flipped = random.random((len(faces), 1)) < 0.5
    return _reshaped(given, given.shape.vertices, np.where(flipped, faces[:, ::-1], faces))


def nan_vertices(given: Annotated, random: Random) -> Annotated:
    vertices = given.shape.vertices.copy()
    vertices[random.choice(len(vertices), 10)] = np.nan
    scored = np.isfinite(vertices[given.vertices, 0])
    shape = Shape(vertices, given.shape.faces)
    return Annotated(shape, given.vertices[scored], given.template_points[scored])


def far_away(given: Annotated, random: Random) -> Annotated:
    """In millimetres, a hundred metres from the origin, in single precision."""
    vertices, faces = _unit(given)
    return _reshaped(given, (1400 * vertices + 1e5).astype(np.float32), faces)


def soup(given: Annotated, random: Random) -> Annotated:
    """Three vertices for each triangle, as in an STL file."""
    corners = given.shape.faces.ravel()
    corner_of_vertex = np.zeros(len(given.shape.vertices), np.int64)
    corner_of_vertex[corners] = np.arange(len(corners))
    shape = Shape(given.shape.vertices[corners], np.arange(len(corners)).reshape(-1, 3))
    return Annotated(shape, corner_of_vertex[given.vertices], given.template_points)


def separate_parts(given: Annotated, random: Random) -> Annotated:
    """Sliced by three planes, with a ring of faces missing at each."""
    vertices, faces = _unit(given)
    sides = (vertices - vertices[random.choice(len(vertices), 3), None]) @ random.normal(size=3) > 0
    return _of_faces(given, vertices, faces[(sides[:, faces].sum(axis=2) % 3 == 0).all(axis=0)])


def noise(given: Annotated, random: Random) -> Annotated:
    vertices, faces = _unit(given)
    return _reshaped(given, vertices + random.normal(0, 0.002, vertices.shape), faces)


def cloud(given: Annotated, random: Random) -> Annotated:
    vertices, faces = _unit(given)
    points = damage.scattered_points(vertices, faces, 10_000, random)
    nearest = KDTree(points).query(vertices[given.vertices])[1]
    return Annotated(Shape(points), nearest, given.template_points)


def dense(given: Annotated, random: Random) -> Annotated:
    """About half a million triangles."""
    return _reshaped(given, *split_long_edges(*_unit(given), 0.004)[:2])


DEFECTS: dict[str, Defect] = {
    "none": intact,
    "debris and unused vertices": debris,
    "a hidden inner skin": inner_parts,
    "holes in 10% of the area": holes,
    "duplicate, flat and non-manifold faces": bad_faces,
    "inward winding": inward,
    "mixed winding": mixed_winding,
    "NaN vertices": nan_vertices,
    "millimetres, far from the origin": far_away,
    "unwelded triangles": soup,
    "separate parts": separate_parts,
    "noise of 0.2% of sqrt(area)": noise,
    "10,000 scattered points": cloud,
    "seen from one side": one_side,
    "half a million triangles": dense,
}


def _unit(given: Annotated) -> tuple[FloatArray, IntArray]:
    vertices, faces = given.shape.vertices, given.shape.faces
    return vertices / np.sqrt(face_areas(vertices, faces).sum()), faces


def _reshaped(given: Annotated, vertices: FloatArray, faces: IntArray) -> Annotated:
    return replace(given, shape=Shape(vertices, faces))


def _of_faces(given: Annotated, vertices: FloatArray, faces: IntArray) -> Annotated:
    used, corners = np.unique(faces, return_inverse=True)
    scored = np.isin(given.vertices, used)
    shape = Shape(vertices[used], corners.reshape(-1, 3))
    renumbered = np.searchsorted(used, given.vertices[scored])
    return Annotated(shape, renumbered, given.template_points[scored])


def _with_ball(
    vertices: FloatArray, faces: IntArray, center: FloatArray, radius: float, random: Random
) -> tuple[FloatArray, IntArray]:
    ball = center + radius * unit_vectors(random.normal(size=(12, 3)))
    hull = ConvexHull(ball).simplices + len(vertices)
    return np.vstack([vertices, ball]), np.vstack([faces, hull])
