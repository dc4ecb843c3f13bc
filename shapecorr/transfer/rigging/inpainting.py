"""Continue skin weights from where they are known (Abdrashitov et al. 2023)."""

import numpy as np
from scipy import sparse

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry.arap import sparse_lu
from shapecorr.geometry.closest_points import AABBTree
from shapecorr.geometry.triangles import corner_matrix, norms
from shapecorr.transfer.rigging.anatomy import Anatomy
from shapecorr.transfer.rigging.skin import Skin

FAINTEST = 0.005  # of the weights that are kept
COLUMNS = 16  # solved at a time
CONTACT = 0.004  # of sqrt(area)
GRIP = 0.1  # of a loose shell's vertices, the nearest to the rest, by which it hangs
HANDLE = 0.4  # a shell whose grip spans less of its size than this is rigid
HELD = 0.75  # and so is one with this much of its grip on one limb
FIST = 3  # its size, in radii of the hand
ROUNDS = 6


def completed(
    weights: sparse.csr_array, known: BoolArray, skin: Skin, anatomy: Anatomy
) -> sparse.csr_array:
    """(n, j) for all the vertices, from the rows of the leaders that are `known` (n,).

    A shell with none of them hangs from what it comes closest to. So a blade follows its hilt,
    and that the hand, and not the leg beside it.
    """
    used = skin.areas > 0
    weights, known = _inpainted(weights, known & used, skin)
    for round_ in range(ROUNDS):
        if known[used].all():
            break
        weights, held = _gripped(weights, known, skin, anatomy, is_last=round_ == ROUNDS - 1)
        weights, known = _inpainted(weights, held, skin)
    return weights


def normalized(weights: sparse.csr_array) -> sparse.csr_array:
    return sparse.diags_array(1 / weights.sum(axis=1).clip(1e-30)) @ weights


def with_rows(weights: sparse.csr_array, rows: BoolArray, new: sparse.sparray) -> sparse.csr_array:
    """`new` has one row for each that is marked."""
    places = np.where(rows, len(rows) + np.cumsum(rows) - 1, np.arange(len(rows)))
    return sparse.vstack([weights, new], format="csr")[places]


def _inpainted(
    weights: sparse.csr_array, known: BoolArray, skin: Skin
) -> tuple[sparse.csr_array, BoolArray]:
    """Over each shell that has known vertices, with the least Dirichlet and Laplacian energy.

    Edges weigh by their shortness, since the cotangents of artists' slivers would give overshoots.
    """
    free = np.isin(skin.shells, skin.shells[known]) & ~known & (skin.areas > 0)
    if not free.any():
        return weights, known
    graph = skin.graph
    edges = graph._replace(lengths=skin.size / (graph.lengths + 1e-4 * skin.size)).matrix
    degrees = edges.sum(axis=1)
    laplacian = (sparse.diags_array(degrees) - edges).tocsr()
    energy = laplacian[free] + (laplacian[free] * (1 / degrees.clip(1e-30))) @ laplacian
    solve, forces = sparse_lu(energy[:, free]), (-energy[:, known] @ weights[known]).tocsc()
    active, blocks = np.flatnonzero(np.diff(forces.indptr)), []
    for first in range(0, len(active), COLUMNS):
        block = solve(forces[:, active[first : first + COLUMNS]].toarray())
        blocks.append(sparse.csr_array(block * (block > FAINTEST)))
    found = sparse.hstack(blocks) @ sparse.eye_array(weights.shape[1], format="csr")[active]
    return with_rows(weights, free, normalized(found)), known | free


def _gripped(
    weights: sparse.csr_array, known: BoolArray, skin: Skin, anatomy: Anatomy, *, is_last: bool
) -> tuple[sparse.csr_array, BoolArray]:
    """The loose shells that are nearest to the known ones get weights where they touch."""
    faces, loose = skin.faces[known[skin.faces[:, 0]]], np.flatnonzero(~known & (skin.areas > 0))
    loose = loose[np.argsort(skin.shells[loose], kind="stable")]
    found = AABBTree(skin.vertices, faces)(skin.vertices[loose])
    gaps = norms(found.interpolate(skin.vertices, faces) - skin.vertices[loose])
    reach = np.inf if is_last else 2 * gaps.min() + CONTACT * skin.size

    touched = corner_matrix(faces[found.faces], found.weights, len(known)) @ weights
    takers, rows = [], []
    for own in np.split(np.arange(len(loose)), np.flatnonzero(np.diff(skin.shells[loose])) + 1):
        if gaps[own].min() <= reach:
            grip = own[gaps[own] <= np.quantile(gaps[own], GRIP) + CONTACT * skin.size / 2]
            span, size = (_extent(skin, loose[each]) for each in (grip, own))
            holder = _holder(touched[grip].mean(axis=0), anatomy, span, size)
            takers.append(loose[grip if holder is None else own])
            rows.append(
                touched[grip] if holder is None else sparse.csr_array(holder[None])[0 * own]
            )
    order = np.concatenate(takers)
    held = np.isin(np.arange(len(known)), order)
    new = sparse.vstack(rows, format="csr")[np.argsort(order)]
    return with_rows(weights, held, new), known | held


def _extent(skin: Skin, vertices: IntArray) -> float:
    return float(norms(np.ptp(skin.vertices[vertices], axis=0))) / skin.size


def _holder(mean: FloatArray, anatomy: Anatomy, span: float, size: float) -> FloatArray | None:
    """(j,), the weights of a rigid shell, from the `mean` at its grip; None for one that bends.

    What a limb holds follows one bone, or it would shrink. Unless it is as small as a ring or a
    nail, that is no finger. The grip's `span` and the shell's `size` are shares of sqrt(area).
    """
    if (anatomy.below[anatomy.limbs] @ mean).max(initial=0) < HELD:
        return mean if span < HANDLE * size else None
    for hand in anatomy.hands[size > FIST * anatomy.radii[anatomy.hands] / anatomy.skin.size]:
        mean = np.where(anatomy.below[hand], 0, mean) + (mean @ anatomy.below[hand]) * (
            np.arange(len(mean)) == hand
        )
    return 1.0 * (np.arange(len(mean)) == mean.argmax())
