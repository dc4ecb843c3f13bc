"""Where both shapes have a face, map it again by its lips, lids and parts, and blend that in."""

from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

import numpy as np
from scipy.spatial.distance import cdist

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.correspondence import Correspondence
from shapecorr.geometry.repair.cleaning import Cleaned
from shapecorr.geometry.triangles import blocks, norms
from shapecorr.matching.detail.face.anatomy import RADIUS, Face
from shapecorr.matching.detail.face.finding import QUICK, find_face
from shapecorr.matching.detail.face.noses import BODIES
from shapecorr.matching.detail.face.pairing import FacePair
from shapecorr.matching.detail.face.parts import EYES, JAWS, Role
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.stages import Hints
from shapecorr.matching.upsampling import Places, moved_to

# Lengths are millimetres on the mean face.
MIDDLE, INNER, OUTER = np.array([0, 5, -25.0]), 95.0, 135.0  # the blend runs between two balls
OWN_ERROR = 1.5  # a map that passes this near the landmarks is as good as they are
ELSEWHERE = 40.0  # past this, the map and the warp cannot be blended
VERDICT = "confidence", "expected_error", "error_bound"
PINNED, NO_COUNTERPART = 20.0, 15.0


@dataclass
class MatchFaces:
    color: bool = True
    _found: WeakKeyDictionary[Prepared, dict[bool, Face | None]] = field(
        default_factory=WeakKeyDictionary
    )

    def __call__(self, result: Correspondence, mapping: SampleMap, hints: Hints) -> Correspondence:
        if mapping.vertex_map is not None or result.transform is not None:
            return result
        are_people = result.method == "network" and not result.partial
        if not (ours := self._face(mapping.source, are_people)):
            return result
        if not (theirs := self._face(mapping.target, are_people)):
            return result
        ends = hints.pins or ()
        pins = np.hstack([end.positions for end in ends]) if ends else np.empty((0, 6))
        return _with_faces(result, ours, theirs, pins, mapping.target.cleaned)

    def _face(self, shape: Prepared, is_person: bool) -> Face | None:
        found = self._found.setdefault(shape, {})
        if is_person not in found:
            effort = QUICK._replace(sizes=BODIES) if is_person else QUICK
            found[is_person] = find_face(shape, effort, color=self.color, mirrored=shape.mirrored)
        return found[is_person]


def _with_faces(
    result: Correspondence, ours: Face, theirs: Face, pins: FloatArray, target: Cleaned
) -> Correspondence:
    points = ours.point_of_vertex
    ranges = norms(ours.points[points] - MIDDLE)
    vertices = np.flatnonzero((ranges < OUTER) & ours.used[points])
    rows, rough = points[vertices], theirs.frame(result.points[vertices])
    roles = ours.roles[rows]
    if not np.mean(norms(rough[(ranges[vertices] < INNER) & (roles == Role.SKIN)]) < RADIUS) > 0.5:
        return result  # another's face, or a map that is past saving
    pair = FacePair(ours, theirs, pins)
    warped = pair.warped(rows)
    misses = np.nan_to_num(norms(rough - warped), nan=np.inf)
    kept = np.maximum(
        _agreement(ours, rows, misses),
        ((ranges[vertices] - INNER) / (OUTER - INNER)).clip(0, 1) * (misses < ELSEWHERE),
    )
    from_pins = cdist(ours.points[rows], ours.frame(pins[:, :3])).min(axis=1, initial=np.inf)
    kept = np.maximum(kept, np.exp(-((from_pins / PINNED) ** 2)))
    goals = warped + kept[:, None] * np.nan_to_num(rough - warped)
    (faces, weights), gaps = pair.landed(rows, goals)

    had_place, is_part = result.vertex_map[vertices] >= 0, np.isin(roles, (*EYES, *JAWS))
    under = theirs.roles[theirs.point_of_vertex[result.vertex_map[vertices]]]
    is_worn, is_near = roles == Role.WORN, ranges[vertices] < INNER
    reach = np.where(is_part | (ours.inside[rows] > 0), np.inf, NO_COUNTERPART * (1 + is_worn))
    # What had no match, as over a hole, gets one only right on its own kind.
    reach[~had_place] = np.where(is_part, NO_COUNTERPART, OWN_ERROR)[~had_place]
    found = (gaps < reach) & (from_pins > 1) & (~is_worn | ((under != Role.WORN) & is_near))
    # Hair and glasses keep the places that they had, but no trust in one on the face.
    strays = (gaps >= reach) & (roles != Role.SKIN) & (under == Role.SKIN) & is_near

    corners, weights = theirs.corners[faces[found]], weights[found]
    nearest = corners[np.arange(len(corners)), weights.argmax(axis=1)]
    positions = np.einsum("qc,qci->qi", weights, target.shape.vertices[corners])
    result = moved_to(result, vertices[found], Places(nearest, positions, faces[found], weights))
    verdict = {name: getattr(result, name).copy() for name in VERDICT}
    for values in verdict.values():
        values[vertices[found & ~had_place]] = np.median(values[vertices[had_place]])
    verdict["confidence"][vertices[strays]] = 0
    return replace(result, **verdict)


def _agreement(face: Face, rows: IntArray, misses: FloatArray) -> FloatArray:
    """(q,), near one where the map already passes through the landmarks round each point."""
    points, skin = face.points[rows], np.flatnonzero(face.roles[rows] == Role.SKIN)
    nearest = skin[cdist(face.landmarks, points[skin]).argmin(axis=1)]
    at_marks, means = misses[nearest].clip(max=ELSEWHERE), []
    for block in blocks(len(rows)):
        weights = (cdist(points[block], face.landmarks, "sqeuclidean") + 15**2) ** -3
        means.append(weights @ at_marks / weights.sum(axis=1))
    return 1 / (1 + (np.concatenate(means) / OWN_ERROR) ** 4) / (1 + (misses / 5) ** 4)
