"""Many similarities at once, scored and improved against a grid of closest points.

Shapes are (n, 6) rows of a position and a unit normal, evenly spread over a surface of unit area.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry.compiled import compiled
from shapecorr.geometry.triangles import unit_vectors

CELL, MOST_CELLS = 0.0125, 2_000_000
REACH = 0.1  # the grid knows no closest point farther off than this
SLIDE = 0.018  # a miss along the surface up to this is only the spacing of its points
DAMPING, SCALE_DAMPING = 1e-3, 2e-3  # for motions that a surface does not resist, as along a tube
GRACE = 3  # probes that may miss before a pose is hopeless


class Poses(NamedTuple):
    rotations: FloatArray  # (r, 3, 3), which may reflect
    scales: FloatArray  # (r,)
    shifts: FloatArray  # (r, 3)

    def __call__(self, points: FloatArray) -> FloatArray:
        """(n, 3) to (r, n, 3)."""
        return self.scales[:, None, None] * points @ self.rotations.mT + self.shifts[:, None]

    @classmethod
    def identity(cls) -> "Poses":
        return cls(np.eye(3)[None], np.ones(1), np.zeros((1, 3)))

    @classmethod
    def frames(cls, points: FloatArray, normals: FloatArray) -> "Poses":
        """From each point's frame. The centre sets x, so that the file's axes do not matter."""
        across = unit_vectors(np.cross(normals, points + 1e-6 * np.array([1.0, 2.0, 3.0])))
        rotations = np.stack([across, np.cross(normals, across), normals], axis=2)
        return cls(rotations, np.ones(len(points)), points)

    @classmethod
    def joined(cls, groups: list["Poses"]) -> "Poses":
        return cls(*map(np.concatenate, zip(*groups, strict=True)))

    @property
    def reflect(self) -> BoolArray:
        return np.linalg.det(self.rotations) < 0

    def take(self, which: IntArray | BoolArray | list[int]) -> "Poses":
        return Poses(*(part[which] for part in self))

    def inverse(self) -> "Poses":
        shifts = -np.einsum("rji,rj->ri", self.rotations, self.shifts) / self.scales[:, None]
        return Poses(self.rotations.mT, 1 / self.scales, shifts)

    def then(self, other: "Poses") -> "Poses":
        shifts = other.scales[:, None] * np.einsum("rij,rj->ri", other.rotations, self.shifts)
        rotations = other.rotations @ self.rotations
        return Poses(rotations, other.scales * self.scales, shifts + other.shifts)


class ClosestPointGrid(NamedTuple):
    oriented: FloatArray  # (n, 6)
    owners: IntArray  # the point nearest to each cell, or -1
    corner: FloatArray
    cells_a_unit: float
    two_sided: bool = False  # then a normal's sign means nothing

    @classmethod
    def of(cls, oriented: FloatArray) -> "ClosestPointGrid":
        points = oriented[:, :3]
        corner, extents = points.min(axis=0) - REACH, np.ptp(points, axis=0) + 2 * REACH
        cell = max(CELL, float(extents.prod() / MOST_CELLS) ** (1 / 3))
        owners = np.full((extents / cell).astype(int) + 2, -1, np.int16)
        _claim((points - corner) / cell - 0.5, REACH / cell, owners)
        return cls(oriented, owners, corner, 1 / cell)


def agreement(
    probes: FloatArray,
    poses: Poses,
    grid: ClosestPointGrid,
    widths: FloatArray,
    hopeless: float = 0.0,
) -> FloatArray:
    """(..., r), the share of (..., p, 6) probes within about (r,) widths of a like-facing surface.

    A pose whose first probes show a share under `hopeless` is given up.
    """
    layouts = np.ascontiguousarray(probes.reshape(-1, *probes.shape[-2:]))
    shares = _contacts(layouts, _packed(poses), grid, widths, hopeless, np.empty((0, 7, 8)))
    return shares.reshape(*probes.shape[:-2], -1)


def icp_step(probes: FloatArray, poses: Poses, grid: ClosestPointGrid, width: float) -> Poses:
    """Point-to-plane (Chen and Medioni 1992) with robust weights and a free scale.

    The width is in the probes' units, and they turn and grow about their own origin.
    """
    systems = np.zeros((len(poses.scales), 7, 8))
    _contacts(probes[None], _packed(poses), grid, width * poses.scales, 0.0, systems)
    damping = len(probes) * np.diag([0.05 * DAMPING] * 3 + [DAMPING] * 3 + [SCALE_DAMPING])
    steps = np.linalg.solve(systems[..., :7] + damping, systems[..., 7:])[..., 0]
    return Poses(
        Rotation.from_rotvec(steps[:, :3]).as_matrix() @ poses.rotations,
        poses.scales * np.exp(steps[:, 6]),
        poses.shifts + poses.scales[:, None] * steps[:, 3:6],
    )


def _packed(poses: Poses) -> Poses:
    """In one memory layout, so that one compilation serves."""
    return Poses(*map(np.ascontiguousarray, poses))


@compiled
def _claim(points: FloatArray, reach: float, owners: IntArray) -> None:
    nearest = np.full(owners.shape, reach**2, np.float32)
    for point in range(len(points)):
        x, y, z = points[point, 0], points[point, 1], points[point, 2]
        for i in range(int(x - reach + 1), int(x + reach + 1)):
            for j in range(int(y - reach + 1), int(y + reach + 1)):
                across = (i - x) ** 2 + (j - y) ** 2
                along = np.sqrt(max(reach**2 - across, 0.0))
                for k in range(int(z - along + 1), int(z + along + 1)):
                    squared = across + (k - z) ** 2
                    if squared < nearest[i, j, k]:
                        nearest[i, j, k], owners[i, j, k] = squared, point


@compiled
def _contacts(
    layouts: FloatArray,
    poses: Poses,
    grid: ClosestPointGrid,
    widths: FloatArray,
    hopeless: float,
    systems: FloatArray,
) -> FloatArray:
    """The agreeing shares. It also sums the normal equations of each pose that has a system."""
    (rotations, scales, shifts), (theirs, owners, corner, density, two_sided) = poses, grid
    shares, row, count = np.zeros((len(layouts), len(scales))), np.empty(8), layouts.shape[1]
    ours, (cx, cy, cz), (wide, deep, high) = layouts.reshape(-1, 6), corner, owners.shape
    for pose in range(len(scales)):
        (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotations[pose]
        scale, (tx, ty, tz), sharpness = scales[pose], shifts[pose], widths[pose] ** -2
        for layout in range(len(layouts)):
            total, first = 0.0, layout * count
            for probe in range(first, first + count):
                if total < hopeless * (probe - first - GRACE):
                    break
                a, b, c = ours[probe, 0], ours[probe, 1], ours[probe, 2]
                x, y = xx * a + xy * b + xz * c, yx * a + yy * b + yz * c
                z = zx * a + zy * b + zz * c
                px, py, pz = scale * x + tx, scale * y + ty, scale * z + tz
                i, j, k = (px - cx) * density, (py - cy) * density, (pz - cz) * density
                if not (0 <= i < wide and 0 <= j < deep and 0 <= k < high):
                    continue
                near = owners[int(i), int(j), int(k)]
                if near < 0:
                    continue
                nx, ny, nz = theirs[near, 3], theirs[near, 4], theirs[near, 5]
                a, b, c = ours[probe, 3], ours[probe, 4], ours[probe, 5]
                facing = nx * (xx * a + xy * b + xz * c) + ny * (yx * a + yy * b + yz * c)
                facing += nz * (zx * a + zy * b + zz * c)
                if facing <= 0 and not two_sided:
                    continue
                ex, ey, ez = theirs[near, 0] - px, theirs[near, 1] - py, theirs[near, 2] - pz
                height = ex * nx + ey * ny + ez * nz
                miss = max(height**2, ex**2 + ey**2 + ez**2 - SLIDE**2)
                weight = facing**2 / (1 + miss * sharpness)
                total += weight
                if pose < len(systems):
                    row[0], row[1], row[2] = y * nz - z * ny, z * nx - x * nz, x * ny - y * nx
                    row[3], row[4], row[5], row[6] = nx, ny, nz, x * nx + y * ny + z * nz
                    row[7] = height / scale
                    for m in range(7):
                        for n in range(8):
                            systems[pose, m, n] += weight**2 * row[m] * row[n]
            shares[layout, pose] = total / count
    return shares
