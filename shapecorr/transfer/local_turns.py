"""How a map turns and scales the surroundings of each vertex."""

import numpy as np
from scipy import sparse

from shapecorr.arrays import FloatArray
from shapecorr.correspondence.surface_map import seamless
from shapecorr.geometry.procrustes import nearest_rotations
from shapecorr.geometry.triangles import halfedges, sum_by
from shapecorr.shape import Shape

SMOOTHING = 3  # rounds; a map's jitter would turn each small triangle its own way


def local_turns(mesh: Shape, images: FloatArray, mirrored: bool) -> FloatArray:
    """(n, 3, 3), similarities, from where the (n, 3) vertices go. They reflect if `mirrored`."""
    leader, flip = seamless(mesh), np.array([-1 if mirrored else 1, 1, 1])
    tails, heads = halfedges(leader[mesh.faces]).T
    before, after = (x[heads] - x[tails] for x in (mesh.vertices, images * flip))
    known = np.isfinite(before + after).all(axis=1)
    tails, heads, before, after = (each[known] for each in (tails, heads, before, after))
    products = (after[:, :, None] * before[:, None]).reshape(-1, 9)
    squares = [np.vecdot(each, each) for each in (after, before)]
    sums = sum_by(tails, np.column_stack([products, *squares]), len(leader))
    around = sparse.csr_array((np.ones(len(tails)), (tails, heads)), (len(leader),) * 2)
    for _ in range(SMOOTHING):
        sums = sums + around @ sums
    sums = sums[leader]
    scales = np.sqrt((sums[:, 9] + 1e-300) / (sums[:, 10] + 1e-300))
    return scales[:, None, None] * flip[:, None] * nearest_rotations(sums[:, :9].reshape(-1, 3, 3))
