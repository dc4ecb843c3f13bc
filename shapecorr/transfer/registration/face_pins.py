"""Pins on the lips and lids of two human faces, which the fit's stiff rounds would smooth away."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from shapecorr.arrays import FloatArray
from shapecorr.correspondence import Correspondence
from shapecorr.geometry.procrustes import best_similarity
from shapecorr.geometry.repair.cleaning import Cleaned
from shapecorr.geometry.triangles import boundary_halfedges, norms, sum_by
from shapecorr.matching.detail.face.anatomy import Face
from shapecorr.models.face import FEATURES, LIDS_AND_LIPS

MOUTH = FEATURES.max()
# Lengths are millimetres on the mean face.
DISPUTED = 15.0  # the median gap between the map and the pins, past which one of them is wrong
OWN_ERROR = 2.0  # an eye or a mouth that is this near its goal, in the mean, needs no pins
RIM = 4.0  # the edge of a hole in a scan passes for a lid
TOUCHING = 1.5  # landmarks this near lie on shut lids, where a pin may take the wrong one
GIVES_WAY = 12.0  # to a pin of the user's


def face_pins(
    template: Cleaned,
    scan: Cleaned,
    faces: tuple[Face, Face],
    mapping: Correspondence,
    given: FloatArray,
    is_precise: bool,
) -> FloatArray:
    """(p, 6) in the files' frames, beside the `given` pins."""
    our_mm, their_mm = (face.frame.scale for face in faces)
    ours, theirs = (face.frame.inverse()(face.landmarks[LIDS_AND_LIPS]) for face in faces)
    vertices = template.nearest_vertices(template.inward(ours))
    placed = best_similarity(ours, theirs)
    offsets = placed(ours) - placed(template.shape.vertices[vertices])
    gaps = their_mm * np.linalg.norm(mapping.points[vertices] + offsets - theirs, axis=1)
    if np.mean(gaps < DISPUTED) < 0.5:
        return given[:0]
    rim = scan.outward(scan.surface.points[boundary_halfedges(scan.surface.faces)[:, 0]])
    usable = np.isfinite(gaps) & (their_mm * KDTree(rim).query(theirs)[0] > RIM)
    usable &= our_mm * KDTree(ours).query(ours, [2])[0][:, 0] > TOUCHING
    usable &= our_mm * cdist(ours, given[:, :3]).min(axis=1, initial=np.inf) > GIVES_WAY
    if not is_precise:  # pins fold thin lids, so an eye gets them only to change its shape
        changes = their_mm * (theirs - placed(ours))
        changes -= (sum_by(FEATURES, changes, 0) / np.bincount(FEATURES)[:, None])[FEATURES]
        gaps = np.maximum(gaps, np.where(FEATURES == MOUTH, np.inf, norms(changes)))
    astray = np.bincount(FEATURES, np.where(usable, gaps - OWN_ERROR, 0)) > 0
    return np.hstack([ours, theirs])[usable & astray[FEATURES]]
