"""Turn faces so that all of them wind counter-clockwise seen from outside."""

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry.compiled import compiled
from shapecorr.geometry.triangles import area_vectors, edge_keys, norms, sum_by
from shapecorr.geometry.visibility import exposure

# A sheet that encloses less than this share of area^1.5 is too flat to have an inside. A sphere
# encloses 0.094, and a person about 0.03.
LEAST_TELLING_VOLUME = 0.003
CLEAR_MAJORITY = 3  # a side that is seen this many times more than the other is the outside


def inward_faces(vertices: FloatArray, faces: IntArray) -> BoolArray:
    """(m,), the faces to reverse."""
    sheet, reverse = _agree_with_neighbors(*_across_edges(faces))
    count = sheet.max() + 1
    vectors = area_vectors(vertices, faces)
    areas = norms(vectors)
    sheet_areas = np.bincount(sheet, areas).clip(1e-300)
    reverse ^= (np.bincount(sheet, areas * reverse) > sheet_areas / 2)[sheet]

    # Volume about a sheet's own centre has the right sign for a one-sided scan too.
    centers = sum(vertices.take(corner, axis=0) for corner in faces.T) / 3
    centers -= (sum_by(sheet, centers * areas[:, None], count) / sheet_areas[:, None])[sheet]
    cones = np.einsum("ij,ij->i", centers, vectors) * np.where(reverse, -1, 1) / 3
    volumes = np.bincount(sheet, cones)
    telling = np.abs(volumes) > LEAST_TELLING_VOLUME * sheet_areas**1.5
    inward = np.where(telling, volumes, volumes.sum()) < 0

    # A hollow patch of a closed shape encloses a negative volume, but shows only its outside.
    if sheet_areas.max() < 0.99 * sheet_areas.sum():
        sides = np.array(exposure(vertices, faces))
        front, back = (np.bincount(sheet, side) for side in np.where(reverse, sides[::-1], sides))
        clear = np.maximum(front, back) > CLEAR_MAJORITY * np.minimum(front, back)
        inward = np.where(clear, back > front, inward)
    return reverse ^ inward[sheet]


def _across_edges(faces: IntArray) -> tuple[IntArray, BoolArray]:
    """The face across each edge (m, 3), -1 unless there is just one, and if its winding differs."""
    keys = edge_keys(faces)
    order = np.argsort(keys)
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    starts = starts[np.diff(starts, append=len(keys)) == 2]
    one, other = order[starts], order[starts + 1]
    across, differs = np.full(len(keys), -1), np.zeros(len(keys), bool)
    across[one], across[other] = other // 3, one // 3
    tails = faces.ravel()
    differs[one] = differs[other] = tails[one] == tails[other]
    return across.reshape(-1, 3), differs.reshape(-1, 3)


@compiled
def _agree_with_neighbors(across: IntArray, differs: BoolArray) -> tuple[IntArray, BoolArray]:
    """Flood each sheet of faces: its number (m,), and which faces differ from its first (m,)."""
    sheet, reverse = np.full(len(across), -1), np.zeros(len(across), np.bool_)
    queue = np.empty(len(across), np.int64)
    sheets = 0
    for first in range(len(across)):
        if sheet[first] >= 0:
            continue
        sheet[first], queue[0] = sheets, first
        done, queued = 0, 1
        while done < queued:
            face = queue[done]
            done += 1
            for side in range(3):
                neighbor = across[face, side]
                if neighbor >= 0 and sheet[neighbor] < 0:
                    sheet[neighbor], reverse[neighbor] = sheets, reverse[face] ^ differs[face, side]
                    queue[queued] = neighbor
                    queued += 1
        sheets += 1
    return sheet, reverse
