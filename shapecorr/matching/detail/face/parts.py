"""What each connected part of a head is, by its shape and place. Lengths are millimetres."""

from enum import IntEnum

import numpy as np
from scipy import ndimage

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry.closest_points import AABBTree
from shapecorr.geometry.geodesics import nearest_source
from shapecorr.geometry.graph import link
from shapecorr.geometry.triangles import (
    halfedges,
    norms,
)
from shapecorr.matching.detail.face.openings import (
    UNSURE,
    Opening,
)

BITE_SLOPE = -0.1  # of the plane between the jaws, which rises towards the back
PALATE = 14.0  # its least height above that
TOUCHING, ALONG = 2.5, 15.0  # a lash touches the skin and stays near it, and glasses only do that
PROBES = 4_000  # of the vertices of all other parts


class Role(IntEnum):
    NONE = 0  # no part of the head
    SKIN = 1
    RIGHT_EYE = 2  # a ball, or on a scan the surface between the lids
    LEFT_EYE = 3
    UPPER_JAW = 4  # teeth, gums and tongue
    LOWER_JAW = 5
    TRIM = 6  # lashes, brows and the like
    WORN = 7  # hair, glasses, a hat or a collar


EYES, JAWS = (Role.RIGHT_EYE, Role.LEFT_EYE), (Role.UPPER_JAW, Role.LOWER_JAW)


def part_roles(
    points: FloatArray, faces: IntArray, parts: IntArray, openings: list[Opening]
) -> IntArray:
    """(n,). `faces` are the head's, `parts` (n,) is 0 on its skin, and the mouth opens last."""
    roles, skin = np.where(parts == 0, Role.SKIN, Role.WORN), faces[parts[faces[:, 0]] == 0]
    if not len(others := np.unique(faces[parts[faces[:, 0]] > 0])):
        return roles
    labels, middle = np.unique(parts[others]), openings[-1].center
    low, high = (
        np.column_stack([extreme(axis, parts, labels) for axis in points.T])
        for extreme in (ndimage.minimum, ndimage.maximum)
    )
    centers, sizes, of_part = (low + high) / 2, high - low, np.full(parts.max() + 1, Role.WORN)

    probes = others[:: 1 + len(others) // PROBES]
    probes = np.union1d(probes, others[np.unique(parts[others], return_index=True)[1]])
    gaps = norms(AABBTree(points, skin)(points[probes]).interpolate(points, skin) - points[probes])
    touching, along = (ndimage.mean(gaps < gap, parts[probes], labels) for gap in (TOUCHING, ALONG))
    of_part[labels[(touching > 0.15) & (along > 0.9)]] = Role.TRIM

    in_mouth = (np.abs(centers - middle + [0, 0, 40]) < [40, 25, 40]).all(axis=1)
    in_mouth &= (sizes < [95, 75, 110]).all(axis=1) & (high[:, 2] < middle[2] + 2)
    over_bite = points[:, 1] - middle[1] - BITE_SLOPE * (points[:, 2] - middle[2])
    upper = np.zeros(len(of_part))
    upper[labels] = ndimage.mean(over_bite[others] > 0, parts[others], labels)
    of_part[labels[in_mouth]] = np.where(upper[labels[in_mouth]] > 0.5, *JAWS)
    for eye, opening in zip(EYES, openings, strict=False):
        of_part[labels[_of_an_eyeball(centers, sizes, opening)]] = eye

    roles[parts > 0] = of_part[parts[parts > 0]]
    # Gums may be one part for both jaws. Only its top is surely upper, since a tongue may arch.
    is_shared = in_mouth & (high[:, 1] > middle[1] + PALATE) & (low[:, 1] < middle[1] - PALATE)
    is_shared &= np.abs(upper[labels] - 0.5) < 0.3
    if (shared := np.isin(parts, labels[is_shared])).any():
        sure = np.flatnonzero(shared & ((over_bite > PALATE) | (over_bite < -UNSURE)))
        nearest = nearest_source(link(points, halfedges(faces[shared[faces[:, 0]]])), sure)
        roles[shared] = np.where(over_bite[sure[nearest[shared]]] > 0, *JAWS)
    return roles


def _of_an_eyeball(centers: FloatArray, sizes: FloatArray, eye: Opening) -> BoolArray:
    """Of parts with these (p, 3) boxes: the bulkiest behind the lids, and those as round as it.

    So an iris and a cornea belong to it, and lashes and tears do not.
    """
    offsets, aspects = (centers - eye.center) / eye.width, sizes[:, 1] / sizes[:, 0].clip(1e-9)
    is_near = (norms(offsets[:, :2]) < 0.35) & (offsets[:, 2] > -1) & (offsets[:, 2] < 0.3)
    is_near &= sizes.max(axis=1) < 2.5 * eye.width
    bulks = sizes[:, 1] * (sizes[:, 2] + 1) * is_near * (offsets[:, 2] < 0.1) * (aspects > 0.6)
    ball = bulks.argmax()
    is_like = (aspects > 0.75 * aspects[ball]) & (sizes[:, 0] < 1.2 * sizes[ball, 0])
    return is_near & is_like & (bulks[ball] > 0)
