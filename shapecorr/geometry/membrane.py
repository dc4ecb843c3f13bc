"""An elastic membrane that slides on a surface, and resists stretch, shear and folding.

In the surface's tangent plane, a triangle's differential is z -> a z + b conj(z). An isometry has
|a| = 1 and b = 0, and a fold has |b| > |a|. The energy is (|a| - 1)^2 + |b|^2, as in ARAP, but
rotations are not held fixed during a step, so Gauss-Newton needs only a few.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from shapecorr.arrays import BoolArray, ComplexArray, FloatArray, IntArray
from shapecorr.geometry.calculus import Calculus
from shapecorr.geometry.compiled import compiled
from shapecorr.geometry.triangles import tangent_frames, unit_vectors

YIELD = 0.15  # the strain at which it is half as stiff
UNFOLDING = 4.0  # what a fold adds to its stiffness


class Strain(NamedTuple):
    a: ComplexArray  # (m,)
    b: ComplexArray  # (m,)
    planes: FloatArray  # (m, 2, 3), the axes x and y of the surface under each image


class Loads(NamedTuple):
    """A quadratic energy of each point's step in its own tangent plane."""

    hessians: FloatArray  # (n, 2, 2)
    gradients: FloatArray  # (n, 2)


class Membrane:
    """Of the triangles of `rest` that are `intact` (m,). Its overall scale is free."""

    def __init__(self, rest: Calculus, intact: BoolArray) -> None:
        self.rest, self.intact, faces = rest, intact, rest.surface.faces
        linked = sparse.csr_array(
            rest.at_faces.T @ rest.at_faces + sparse.eye_array(len(rest.areas))
        )
        linked.data = np.arange(linked.nnz, dtype=np.uint32)
        self._rows = linked.indptr.astype(np.uint32), linked.indices.astype(np.uint32)
        self._diagonal = linked.diagonal()
        pairs = np.repeat(faces, 3, axis=1).ravel(), np.tile(faces, 3).ravel()
        self._mesh = faces, rest.slopes, linked[pairs].reshape(-1, 3, 3)

    def strain(self, points: FloatArray, normals: FloatArray) -> Strain:
        """Once its points lie at (n, 3), on a surface that has these normals there."""
        rest = self.rest
        planes = tangent_frames(unit_vectors(rest.at_faces @ normals))
        z = (points.take(rest.surface.faces, axis=0) @ planes.mT).view(complex)[..., 0]
        a, b = (np.einsum("fc,fc->f", z, each) / 2 for each in (rest.slopes.conj(), rest.slopes))
        scale = np.average(np.abs(a).clip(0.5, 2), weights=rest.face_areas * self.intact + 1e-30)
        return Strain(a / scale, b / scale, planes)

    def step(
        self, points: FloatArray, normals: FloatArray, frames: FloatArray, loads: Loads, rounds: int
    ) -> FloatArray:
        """(n, 3), Gauss-Newton's step in the tangent planes, whose axes are the (n, 2, 3) `frames`.

        It takes so many `rounds` of conjugate gradients, each of which reaches one edge farther.
        """
        blocks, forces = np.zeros((len(self._rows[1]), 2, 2)), -loads.gradients
        blocks[self._diagonal] = loads.hessians
        strain = self.strain(points, normals)
        _assemble(*self._mesh, strain, self._stiffness(strain), frames, blocks, forces)
        (xx, xy), (_, yy) = blocks[self._diagonal].transpose(1, 2, 0)
        inverses = np.column_stack([yy, -xy, xx]) / (xx * yy - xy**2 + 1e-60)[:, None]
        steps = _solve(*self._rows, blocks, inverses, forces, rounds)
        return np.einsum("nt,nti->ni", steps, frames)

    def _stiffness(self, strain: Strain) -> FloatArray:
        """(m,). Skin that is already strained gives way, but resists a fold."""
        a, b, rest = np.abs(strain.a), np.abs(strain.b), self.rest
        amounts = np.sqrt((a - 1) ** 2 + b**2).clip(max=10 * YIELD) * self.intact
        around = rest.at_faces @ rest.local_mean(rest.at_points @ amounts, 3)
        folding = (2 * b / (a + 1e-9) - 1).clip(0, 1) ** 2
        softness = 1 + (around / YIELD) ** 2
        return rest.face_areas * self.intact * (1 + UNFOLDING * folding) / softness


@compiled
def _assemble(
    faces: IntArray,
    slopes: ComplexArray,
    slots: IntArray,
    strain: Strain,
    stiffness: FloatArray,
    frames: FloatArray,
    blocks: FloatArray,
    forces: FloatArray,
) -> None:
    """Add J^T J to the 2 x 2 blocks and take J^T r from the forces, for r = (|a| - 1, b)."""
    a, b, planes = strain
    jacobian = np.empty((3, 2, 3))  # corner, axis of its step, residual
    for face in range(len(faces)):
        weight, size = stiffness[face], np.sqrt(a[face].real ** 2 + a[face].imag ** 2)
        unturn = a[face].conjugate() * (1 / (size + 1e-9))
        for corner in range(3):
            point, slope = faces[face, corner], slopes[face, corner]
            for t in range(2):
                x = y = 0.0
                for axis in range(3):
                    x += planes[face, 0, axis] * frames[point, t, axis]
                    y += planes[face, 1, axis] * frames[point, t, axis]
                half = complex(x / 2, y / 2)
                growth, shear = (half * slope.conjugate() * unturn).real, half * slope
                jacobian[corner, t, 0] = growth
                jacobian[corner, t, 1], jacobian[corner, t, 2] = shear.real, shear.imag
                forces[point, t] -= weight * (
                    growth * (size - 1) + (shear * b[face].conjugate()).real
                )
        for i in range(3):
            for j in range(3):
                slot = slots[face, i, j]
                for t in range(2):
                    for u in range(2):
                        total = 0.0
                        for residual in range(3):
                            total += jacobian[i, t, residual] * jacobian[j, u, residual]
                        blocks[slot, t, u] += weight * total


@compiled
def _solve(
    offsets: IntArray,
    columns: IntArray,
    blocks: FloatArray,
    inverses: FloatArray,
    residual: FloatArray,
    rounds: int,
) -> FloatArray:
    """Conjugate gradients, preconditioned by the (n, 3) `inverses` xx, xy, yy of the diagonal."""
    count = len(residual)
    steps, heading = np.zeros((count, 2)), np.zeros((count, 2))
    scaled, image = np.empty((count, 2)), np.empty((count, 2))
    before = np.inf
    for _ in range(rounds):
        energy = curvature = 1e-300
        for i in range(count):
            for t in range(2):
                scaled[i, t] = inverses[i, t] * residual[i, 0] + inverses[i, t + 1] * residual[i, 1]
            energy += scaled[i, 0] * residual[i, 0] + scaled[i, 1] * residual[i, 1]
        kept, before = energy / before, energy
        for i in range(count):
            for t in range(2):
                heading[i, t] = scaled[i, t] + kept * heading[i, t]
        for i in range(count):
            x = y = 0.0
            for slot in range(offsets[i], offsets[i + 1]):
                u, v = heading[columns[slot], 0], heading[columns[slot], 1]
                x += blocks[slot, 0, 0] * u + blocks[slot, 0, 1] * v
                y += blocks[slot, 1, 0] * u + blocks[slot, 1, 1] * v
            image[i, 0], image[i, 1] = x, y
            curvature += x * heading[i, 0] + y * heading[i, 1]
        length = energy / curvature
        for i in range(count):
            for t in range(2):
                steps[i, t] += length * heading[i, t]
                residual[i, t] -= length * image[i, t]
    return steps
