"""Shapes for tests. Each is a (vertices, faces) pair, wound counter-clockwise seen from outside."""

from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

# Direction and length. No two limbs are alike and no plane mirrors them, so one map is right.
LIMBS = [
    ((0.10, 0.05, 1.00), 2.4),
    ((-0.15, 0.10, -1.00), 1.0),
    ((1.00, 0.00, -0.08), 2.0),
    ((-0.15, 1.00, 0.05), 1.65),
    ((-0.75, -0.70, 0.15), 1.3),
]
LIMB_CAP = 0.7  # radians of the sphere that are drawn out into a limb; the caps do not overlap
LIMB_RADIUS = 0.3


class Mesh(NamedTuple):
    vertices: np.ndarray  # (n, 3)
    faces: np.ndarray  # (m, 3)


def plane(size=21):
    """The unit square in z = 0, facing +z, with `size` vertices a side."""
    x, y = np.meshgrid(*[np.linspace(0, 1, size)] * 2, indexing="ij")
    vertices = np.stack([x, y, 0 * x], axis=2).reshape(-1, 3)
    return Mesh(vertices, _grid_faces(np.arange(size * size).reshape(size, size)))


def cylinder(around=48, along=33, height=4.0):
    """An open tube of radius one about the z axis, from z = 0 to `height`."""
    angle, z = np.meshgrid(
        np.arange(around) * 2 * np.pi / around, np.linspace(0, height, along), indexing="ij"
    )
    vertices = np.stack([np.cos(angle), np.sin(angle), z], axis=2).reshape(-1, 3)
    grid = np.arange(around * along).reshape(around, along)
    return Mesh(vertices, _grid_faces(np.vstack([grid, grid[:1]])))


def cube():
    """The unit cube, in twelve triangles."""
    return _hull(np.array(list(product([0.0, 1.0], repeat=3))))


def icosphere(resolution=8):
    """The unit sphere with 10 resolution^2 + 2 vertices."""
    golden = (1 + 5**0.5) / 2
    corners = [np.roll([0, a, b * golden], k) for a in (1, -1) for b in (1, -1) for k in range(3)]
    corners, faces = _hull(np.array(corners))
    weights = [(i, j, resolution - i - j) for i, j in product(range(resolution + 1), repeat=2)]
    points = (np.array([w for w in weights if w[2] >= 0]) @ corners[faces]).reshape(-1, 3)
    points = points[np.unique(points.round(6), axis=0, return_index=True)[1]]
    return _hull(points / np.linalg.norm(points, axis=1, keepdims=True))


def creature(pose=0, resolution=16):
    """A closed blob with five limbs and no symmetry, on 10 resolution^2 + 2 vertices.

    Each `pose` but 0 bends the limbs its own way and keeps the vertex order. Each `resolution`
    tessellates the same surface, so nearest vertices in one pose are the truth between two.
    """
    sphere, faces = icosphere(resolution)
    vertices, random = sphere.copy(), np.random.default_rng(pose)
    for direction, length in LIMBS:
        axis = np.array(direction) / np.linalg.norm(direction)
        inside = sphere @ axis > np.cos(LIMB_CAP)
        height = sphere[inside] @ axis
        sideways = sphere[inside] - np.outer(height, axis)
        t = np.arccos(height) / LIMB_CAP  # 0 at the tip and 1 at the root
        radius = LIMB_RADIUS * np.tanh(6 * t) + (np.sin(LIMB_CAP) - LIMB_RADIUS) * t**6
        reach = (1 - t**1.5) * (1 - t**8)
        sideways *= (radius / np.sin(LIMB_CAP * t))[:, None]
        limb = sideways + np.outer(height + length * reach, axis)

        hinge = np.cross(axis, random.normal(size=3))
        hinge *= (pose != 0) * random.uniform(0.4, 0.9) / np.linalg.norm(hinge)
        joint = (1 + 0.35 * length) * axis
        bend = Rotation.from_rotvec(np.outer(np.clip(2 * reach - 0.2, 0, 1), hinge))
        vertices[inside] = joint + bend.apply(limb - joint)
    # An uneven swelling leaves no two places alike, on the body either.
    waves = np.sin(
        sphere @ [[2.1, -1.3, 0.4], [0.7, 2.6, -1.9], [-1.1, 0.5, 3.1]] + [0.3, 1.4, 2.2]
    )
    return Mesh(vertices + 0.03 * waves.sum(axis=1, keepdims=True) * sphere, faces)


def moved(mesh, seed=0, scale=3.7):
    """The mesh turned, scaled and shifted."""
    random = np.random.default_rng(seed)
    turned = Rotation.from_quat(random.normal(size=4)).apply(np.array(mesh[0]))
    return Mesh(scale * (turned + random.normal(size=3)), mesh[1])


def shuffled(mesh, seed=0):
    """The mesh with vertices and faces in another order, and (n,) where each vertex went."""
    vertices, faces = mesh
    random = np.random.default_rng(seed)
    new_index = random.permutation(len(vertices))
    return Mesh(vertices[np.argsort(new_index)], random.permutation(new_index[faces])), new_index


def joined(*meshes):
    """Several meshes as one, in the order given."""
    starts = np.cumsum([0, *(len(vertices) for vertices, _ in meshes[:-1])])
    faces = [faces + start for (_, faces), start in zip(meshes, starts, strict=True)]
    return Mesh(np.vstack([vertices for vertices, _ in meshes]), np.vstack(faces))


def faces_on_edge(faces):
    """(3m,), how many faces share each halfedge's edge."""
    ends = np.sort(np.stack([faces, np.roll(faces, -1, axis=1)], axis=2).reshape(-1, 2))
    _, edge, counts = np.unique(ends @ [1 << 32, 1], return_inverse=True, return_counts=True)
    return counts[edge]


def write_ply(path, vertices, faces=()):
    """Write a binary PLY in full precision, making its folder, and return the path."""
    path = Path(path)
    records = np.zeros(len(faces), [("corners", "u1"), ("indices", "<i4", 3)])
    records["corners"], records["indices"] = 3, np.reshape(faces, (-1, 3))
    header = (
        f"ply\nformat binary_little_endian 1.0\nelement vertex {len(vertices)}\n"
        "property double x\nproperty double y\nproperty double z\n"
        f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(header.encode() + np.asarray(vertices, "<f8").tobytes() + records.tobytes())
    return path


def write_parts(path, parts):
    """Write an OBJ with an object for each (name, mesh), making its folder, and return the path."""
    lines, first = [], 1
    for name, (vertices, faces) in parts:
        lines += [f"o {name}", *(f"v {x} {y} {z}" for x, y, z in vertices)]
        lines += [f"f {a} {b} {c}" for a, b, c in faces + first]
        first += len(vertices)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines))
    return path


def write_poses(folder, count=5, resolution=5):
    """Write a collection in one vertex order, pose0.ply and so on, and return its folder."""
    for pose in range(count):
        write_ply(Path(folder) / f"pose{pose}.ply", *creature(pose, resolution))
    return Path(folder)


def _grid_faces(grid):
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3)


def _hull(points):
    hull = ConvexHull(points)
    faces = hull.simplices.astype(np.int64)
    a, b, c = points[faces].transpose(1, 0, 2)
    inward = np.sum(np.cross(b - a, c - a) * hull.equations[:, :3], axis=1) < 0
    return Mesh(points, np.where(inward[:, None], faces[:, ::-1], faces))
