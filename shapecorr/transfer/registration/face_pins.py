"""Pins on the lips and lids of two human faces, which a map's samples are too coarse to follow."""

from functools import cache

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from shapecorr.arrays import FloatArray
from shapecorr.correspondence import Correspondence
from shapecorr.geometry.procrustes import Similarity, best_similarity
from shapecorr.geometry.repair.cleaning import Cleaned, clean
from shapecorr.geometry.threads import one_blas_thread
from shapecorr.geometry.triangles import boundary_halfedges
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.starts.pose_search import search
from shapecorr.models.face import FEATURES, LIDS_AND_LIPS, START_SPREAD, depth_image, face_model

SCALES = 0.84 ** np.arange(9)  # down to the face of a bust
SHIFTS = START_SPREAD * np.vstack([np.eye(3), -np.eye(3)])[:, None]
# Lengths are millimetres on the mean face.
CONVERGED = 0.6  # on a face, the cascade ends in one place from any start
DISPUTED = 15.0  # the median gap between the map and the pins, past which one of them is wrong
OWN_ERROR = 2.0  # an eye or a mouth that the map takes this near, in the mean, is left to the map
RIM = 4.0  # the edge of a hole in a scan passes for a lid
TOUCHING = 1.5  # landmarks this near lie on shut lids, where a pin may take the wrong one
GIVES_WAY = 12.0  # to a pin of the user's


class FacePins:
    def __init__(self, template: Cleaned) -> None:
        self.template, self.ours = template, landmarks(template)

    def __call__(self, scan: Cleaned, mapping: Correspondence, given: FloatArray) -> FloatArray:
        """(p, 6) in the files' frames, beside the `given` pins; none unless both show a face."""
        if self.ours is None or (theirs := landmarks(scan)) is None:
            return given[:0]
        template, mean = self.template, face_model().landmarks
        our_mm, their_mm = (best_similarity(each, mean).scale for each in (self.ours, theirs))
        ours, theirs = self.ours[LIDS_AND_LIPS], theirs[LIDS_AND_LIPS]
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
        astray = np.bincount(FEATURES, np.where(usable, gaps - OWN_ERROR, 0)) > 0
        return np.hstack([ours, theirs])[usable & astray[FEATURES]]


@one_blas_thread()
def landmarks(shape: Cleaned) -> FloatArray | None:
    """(l, 3) in the file's frame, if the shape is a mesh of a face, a head or a bust."""
    if len(shape.surface.faces) == 0:
        return None
    model, mask = face_model(), _mask()
    poses = search(mask, Prepared(shape), None, reflect=False, scales=SCALES).poses
    found = poses.take([0])(mask.inward(model.landmarks))[0]
    for _ in range(2):  # the second time, in the frame that the landmarks themselves give
        found, spread = _descended(shape, best_similarity(found, model.landmarks))
    return shape.outward(found) if spread < CONVERGED else None


@cache
def _mask() -> Prepared:
    return Prepared(clean(face_model().mask))


def _descended(shape: Cleaned, to_face: Similarity) -> tuple[FloatArray, float]:
    model, surface = face_model(), shape.surface
    ends = model.descend(
        depth_image(to_face(surface.points), surface.faces), model.landmarks + SHIFTS
    )
    spread = np.linalg.norm(ends - ends.mean(axis=0), axis=2).mean()
    return to_face.inverse()(ends.mean(axis=0)), float(spread)
