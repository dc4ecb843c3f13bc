"""Tell the real parts of an object from debris and from what is hidden inside, and join them.

Lengths are shares of sqrt(area).
"""

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry.graph import components
from shapecorr.geometry.triangles import total_by
from shapecorr.geometry.visibility import exposure
from shapecorr.geometry.welding import distinct_rows, grid_cells

CONTACT = 0.02  # parts this close touch; just under the longest edge of a split mesh
ALL_THERE_IS = 0.98  # beside a component with this share of the area, the rest is debris
CRUMB = 0.01  # a loose cluster smaller than this, relative to the largest, is debris
FAR, SMALL = 0.15, 0.15  # so is one beyond FAR that is smaller than SMALL
MOST_CLUSTERS = 64


def assemble(points: FloatArray, areas: FloatArray, edges: IntArray) -> tuple[BoolArray, IntArray]:
    """Which points belong to the object (n,), and the links (l, 2) that make those connected."""
    part = components(len(points), edges)
    part_areas = np.bincount(part, areas)
    if part_areas.max() >= ALL_THERE_IS * part_areas.sum():
        return part == part_areas.argmax(), np.empty((0, 2), np.int64)

    # One point for each part in each small cube keeps the searches bounded on dense meshes.
    used = np.flatnonzero(part_areas[part] > 0)
    cubes = np.column_stack([grid_cells(points[used], CONTACT / 3), part[used]])
    delegates = used[distinct_rows(cubes)[0]]
    near = delegates[KDTree(points[delegates]).query_pairs(CONTACT, output_type="ndarray")]
    contacts = near[part[near[:, 0]] != part[near[:, 1]]]
    cluster = components(len(part_areas), part[contacts])[part]

    sizes = total_by(cluster, areas)
    sizes /= sizes.max()
    main, *loose = (c for c in np.argsort(-sizes)[:MOST_CLUSTERS] if sizes[c] >= CRUMB)
    kept, bridges = _bridge(points, delegates, cluster, main, {c: sizes[c] for c in loose})
    return kept, np.vstack([contacts[kept[contacts[:, 0]]], bridges])


def hidden_faces(vertices: FloatArray, faces: IntArray, part: IntArray) -> BoolArray:
    """(m,), the faces that cannot be seen from outside. `part` (n,) numbers the components."""
    # A small face can fall between pixels, so those of one part in one cube stand together.
    cubes = grid_cells(vertices[faces].mean(axis=1), CONTACT)
    group = distinct_rows(np.column_stack([cubes, part[faces[:, 0]]]))[1]
    front, back = exposure(vertices, faces)
    return (np.bincount(group, front + back) == 0)[group]


def _bridge(
    points: FloatArray, delegates: IntArray, cluster: IntArray, main: int, loose: dict[int, float]
) -> tuple[BoolArray, IntArray]:
    """Grow from the `main` cluster, always across the narrowest gap to one of the `loose` ones."""
    members = {c: delegates[cluster[delegates] == c] for c in (main, *loose)}
    gaps = dict.fromkeys(loose, (np.inf, -1, -1))
    joined, bridges = [main], []
    while gaps:
        shore = members[joined[-1]]
        tree = KDTree(points[shore])
        for c in gaps:
            widths, nearest = tree.query(points[members[c]])
            best = widths.argmin()
            gaps[c] = min(gaps[c], (widths[best], members[c][best], shore[nearest[best]]))
        within_reach = [c for c in gaps if gaps[c][0] < FAR or loose[c] > SMALL]
        if not within_reach:
            break
        joined.append(min(within_reach, key=gaps.__getitem__))
        bridges.append(gaps.pop(joined[-1])[1:])
    return np.isin(cluster, joined), np.array(bridges, np.int64).reshape(-1, 2)
