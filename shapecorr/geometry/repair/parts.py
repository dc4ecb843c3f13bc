"""Tell the real parts of an object from debris and from what is hidden inside, and join them.

Lengths are shares of sqrt(area).
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry.closest_points import AABBTree
from shapecorr.geometry.graph import components
from shapecorr.geometry.repair.welding import distinct_rows, grid_cells
from shapecorr.geometry.triangles import area_vectors, face_areas, halfedges, total_by
from shapecorr.geometry.visibility import exposure

CONTACT = 0.02  # parts this close touch; just under the longest edge of a split mesh
SKIN, ALONGSIDE = 0.5, 0.03  # its least share of the area, and the gap to an accessory
CRUMB = 0.01
MOST_CLUSTERS, MOST_PARTS = 64, 5_000


class Debris(NamedTuple):
    """Which loose clusters are no part of the object. Areas are shares of the largest one's."""

    remainder: float = 0.02  # all beside one component, if it is under this share of the whole
    crumb: float = CRUMB  # any that is smaller than this
    far: float = 0.15  # and one beyond this gap
    small: float = 0.15  # that is smaller than this


IN_A_SCAN = Debris()
# What hides a limb's root leaves the limb afloat.
IN_A_VIEW = Debris(remainder=0.003, crumb=0.003, far=0.6)


def assemble(
    points: FloatArray, areas: FloatArray, edges: IntArray, debris: Debris = IN_A_SCAN
) -> tuple[BoolArray, IntArray]:
    """Which points belong to the object (n,), and the links (l, 2) that make those connected."""
    part = components(len(points), edges)
    part_areas = np.bincount(part, areas)
    if part_areas.max() >= (1 - debris.remainder) * part_areas.sum():
        return part == part_areas.argmax(), np.empty((0, 2), np.int64)

    # One point for each part in each small cube keeps the searches bounded on dense meshes.
    used = np.flatnonzero(part_areas[part] > 0)
    cubes = np.column_stack([grid_cells(points[used], CONTACT / 3), _unless_soup(part[used])])
    first, cube = distinct_rows(cubes)
    delegates = used[first]
    near = delegates[KDTree(points[delegates]).query_pairs(CONTACT, output_type="ndarray")]
    near = np.vstack([near, np.column_stack([used, delegates[cube]])])
    contacts = near[part[near[:, 0]] != part[near[:, 1]]]
    cluster = components(len(part_areas), part[contacts])[part]

    sizes = total_by(cluster, areas)
    sizes /= sizes.max()
    main, *loose = (c for c in np.argsort(-sizes)[:MOST_CLUSTERS] if sizes[c] >= debris.crumb)
    reaches = {c: np.inf if sizes[c] > debris.small else debris.far for c in loose}
    kept, bridges = _bridge(points, delegates, cluster, main, reaches)
    return kept, np.vstack([contacts[kept[contacts[:, 0]]], bridges])


def accessory_faces(vertices: FloatArray, faces: IntArray, shown: BoolArray) -> BoolArray:
    """(m,), the parts that are `shown` (m,) only along one skin, such as eyes, lashes and belts.

    They add nothing to its shape, and the links to them would tie the skin together.
    """
    part = components(len(vertices), halfedges(faces))
    shares = np.bincount(part[faces[:, 0]], face_areas(vertices, faces), part.max() + 1)
    skin, shares = shares.argmax(), shares / shares.sum()
    if not SKIN < shares[skin] < 1 - IN_A_SCAN.remainder:
        return np.zeros(len(faces), bool)
    on_skin = part[faces[:, 0]] == skin
    others = np.unique(faces[shown & ~on_skin])
    closest = AABBTree(vertices, faces[on_skin])(vertices[others])
    gaps = np.linalg.norm(closest.interpolate(vertices, faces[on_skin]) - vertices[others], axis=1)
    stands_out = np.bincount(part[others], gaps > ALONGSIDE, len(shares)) > 0
    return ~on_skin & ~stands_out[part[faces[:, 0]]]


def hidden_faces(
    vertices: FloatArray, faces: IntArray, part: IntArray, *, wound: bool = False
) -> BoolArray:
    """(m,), the faces that cannot be seen from outside. `part` (n,) numbers the components.

    If they are `wound` outward, a back that shows through an open neck does not count.
    """
    # A small face can fall between pixels, so those of one part in one cube stand together, if
    # they face one way: the lining of a boot must not stand with its outside.
    cubes = grid_cells(vertices[faces].mean(axis=1), CONTACT)
    normals = area_vectors(vertices, faces)
    facing = np.hstack([normals, -normals]).argmax(axis=1)
    group = distinct_rows(np.column_stack([cubes, _unless_soup(part[faces[:, 0]]), facing]))[1]
    front, back = exposure(vertices, faces)
    return (np.bincount(group, front if wound else front + back) == 0)[group]


def _unless_soup(part: IntArray) -> IntArray:
    """Loose triangles count as one part, or each would touch hundreds."""
    return part * (np.count_nonzero(np.bincount(part)) < MOST_PARTS)


def _bridge(
    points: FloatArray, delegates: IntArray, cluster: IntArray, main: int, loose: dict[int, float]
) -> tuple[BoolArray, IntArray]:
    """Grow from the `main` cluster, across the narrowest gap to a `loose` one in its reach."""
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
        within_reach = [c for c in gaps if gaps[c][0] < loose[c]]
        if not within_reach:
            break
        joined.append(min(within_reach, key=gaps.__getitem__))
        bridges.append(gaps.pop(joined[-1])[1:])
    return np.isin(cluster, joined), np.array(bridges, np.int64).reshape(-1, 2)
