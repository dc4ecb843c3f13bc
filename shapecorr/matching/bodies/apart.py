"""Match each loose body with its twin, and choose between that and the map of the files as one."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.correspondence import Correspondence
from shapecorr.errors import InputError, ShapecorrWarning, held_warnings
from shapecorr.geometry.repair.bodies import only
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.inputs import PinRows
from shapecorr.matching.bodies.pairing import Pairing, pair_bodies
from shapecorr.matching.given import MapLike, read_given
from shapecorr.matching.nearest import nearest
from shapecorr.matching.prepared import MIRROR, Prepared
from shapecorr.matching.result import PARTIAL
from shapecorr.matching.strain import StrainedPins
from shapecorr.shape import Shape

MINOR = 0.1  # of the area: a smaller body whose map is unreliable is only a doubtful region
NO_MATCH = {
    **dict.fromkeys(["vertex_map", "faces"], -1),
    **dict.fromkeys(["barycentric", "confidence", "doubtful"], 0),
    **dict.fromkeys(["points", "expected_error", "error_bound"], np.nan),
}


class Request(NamedTuple):
    """What the user has said, in the files' own terms."""

    pins: PinRows
    initial: MapLike | None
    mirror: str
    aligned: bool


class Outcome(NamedTuple):
    result: Correspondence
    warnings: list[ShapecorrWarning]


MatchAsOne = Callable[[Prepared, Prepared, Request], Correspondence]


class _File:
    """A shape and its bodies."""

    def __init__(self, whole: Prepared) -> None:
        self.shape, self.body = whole.cleaned.shape, whole.bodies
        self.count = int(self.body.max()) + 1
        self.used = np.flatnonzero(
            np.isfinite(self.shape.vertices).all(axis=1) & ~self.shape.ignored
        )
        self.is_debris = self.mostly(whole.cleaned.point_of_vertex < 0)  # unless it has a twin
        self.needed = int(np.count_nonzero(~self.is_debris))

    def prepared(self, body: int, vertices: FloatArray | None = None) -> Prepared:
        shape = only(self.shape, self.body == body)
        return Prepared(clean(shape if vertices is None else _moved(shape, vertices)))

    def bodies_at(self, positions: FloatArray) -> IntArray:
        return self.body[self.used[nearest(positions, self.shape.vertices[self.used])]]

    def mostly(self, chosen: BoolArray) -> BoolArray:
        """(count,), the bodies of which most vertices are `chosen` (n,)."""
        return np.bincount(self.body[self.used], chosen[self.used] - 0.5, self.count) > 0

    def name(self, body: int) -> str:
        vertex = self.used[self.body[self.used] == body][0]
        return f"the loose body of {self.shape.name} that holds vertex {vertex}"


class _Pair(NamedTuple):
    body: int
    twin: int
    share: float  # of the area of all the source's bodies that have a twin
    result: Correspondence  # its rows are the body's vertices alone


def match_bodies(
    match: MatchAsOne, source: Prepared, target: Prepared, request: Request
) -> Outcome:
    """The files are matched as one first: they may be a character and a prop, or a broken bone."""
    ours, theirs = _File(source), _File(target)
    whole = _heard(match, source, target, request)
    found, fewest = whole.result, min(ours.needed, theirs.needed)
    is_matched, is_complete = ours.mostly(found.vertex_map >= 0), ours.needed == theirs.needed
    leaves_out = fewest > 1 and is_matched.sum() < fewest
    is_good = found.reliable and not leaves_out
    whole.warnings.extend(_of_the_unmatched(ours, ~is_matched & ~ours.is_debris))
    if min(ours.count, theirs.count) == 1:  # only a specimen's map may be the better for it
        is_settled = is_complete or found.method != "rigid"
    else:
        is_settled = found.transform is not None and all(is_matched)
    if is_good and is_settled:
        return whole

    bodies = [[end.prepared(body) for body in range(end.count)] for end in (ours, theirs)]
    areas = np.array([each.cleaned.scale**2 for each in bodies[0]])
    pairing = pair_bodies(bodies[0], bodies[1], _votes(ours, theirs, request), request.mirror)
    del bodies
    try:
        pairs, warnings = _matched_pairs(match, ours, theirs, pairing, areas, request)
    except InputError:  # such as for a body with no pins, if those are the only start
        pairs = []
    if pairs and _explain_all(pairs, ours.needed - theirs.needed):
        apart = _joined(found, pairs, ours, theirs)
        rigid = (p.share for p in pairs if p.result.reliable and p.result.method == "rigid")
        if sum(rigid) > 0.5 or is_complete + apart.reliable > is_good:
            left = ours.mostly(apart.vertex_map < 0)
            return Outcome(apart, warnings + _of_the_unmatched(ours, left))

    is_left = ~is_matched & (areas > MINOR * areas.sum())
    if found.reliable and leaves_out and is_left.any():
        reason = f"it leaves out {ours.name(int(is_left.argmax()))}. Pin it to its twin."
        found = replace(found, reliable=False, reason=reason)
    return whole._replace(result=found)


def _heard(match: MatchAsOne, source: Prepared, target: Prepared, request: Request) -> Outcome:
    with held_warnings() as warnings:
        return Outcome(match(source, target, request), warnings)


def _votes(ours: _File, theirs: _File, request: Request) -> FloatArray:
    """(k, l), from an initial map, and above all from the pins."""
    votes, rows = np.zeros((ours.count, theirs.count)), request.pins.rows
    if request.initial is not None:
        hit = np.flatnonzero((twins := read_given(request.initial).vertex_map) >= 0)
        np.add.at(votes, (ours.body[hit], theirs.body[twins[hit]]), 1)
        votes /= np.bincount(ours.body)[:, None]
    if len(rows):
        votes[ours.bodies_at(rows[:, :3]), theirs.bodies_at(rows[:, 3:])] += 2
    return votes


def _matched_pairs(
    match: MatchAsOne,
    ours: _File,
    theirs: _File,
    pairing: Pairing,
    areas: FloatArray,
    request: Request,
) -> tuple[list[_Pair], list[ShapecorrWarning]]:
    """None, if they cannot honour every pin."""
    rows, twin_of = request.pins.rows, np.full(ours.count, -1)
    twin_of[pairing.ours] = pairing.theirs
    pinned = ours.bodies_at(rows[:, :3])
    if (twin_of[pinned] != theirs.bodies_at(rows[:, 3:])).any():
        return [], []

    # With the files in one frame, a smooth body's neighbours tell which way round it lies.
    pose, vertices, mirror = pairing.pose, None, request.mirror
    if len(pairing.ours) > 1:
        mirror, flip = ("yes", MIRROR) if pose.reflect[0] else ("no", np.ones(3))
        if not request.aligned:
            vertices = pose(ours.shape.vertices)[0] * flip
            rows = np.hstack([pose(rows[:, :3])[0] * flip, rows[:, 3:]])

    pairs, warnings = [], []
    for body, twin, tied in zip(pairing.ours, pairing.theirs, pairing.tied, strict=True):
        own, pins = ours.body == body, np.flatnonzero(pinned == body)
        initial = _restricted(request.initial, own, theirs.body == twin)
        given = Request(request.pins._replace(rows=rows[pins]), initial, mirror, request.aligned)
        result, heard = _heard(match, ours.prepared(body, vertices), theirs.prepared(twin), given)
        result = replace(result, **{name: getattr(result, name)[own] for name in NO_MATCH})
        if tied and result.reliable:
            reason = "it is ambiguous: another body fits as well. Pin it to its twin."
            result = replace(result, reliable=False, reason=reason)
        pairs.append(_Pair(body, twin, areas[body] / areas[pairing.ours].sum(), result))
        warnings += [
            StrainedPins(pins[w.pins].tolist()) if isinstance(w, StrainedPins) else w for w in heard
        ]
    return pairs, warnings


def _restricted(given: MapLike | None, ours: BoolArray, theirs: BoolArray) -> Correspondence | None:
    """To a body and its twin, unless it mostly leads elsewhere. The source may have been moved."""
    if given is None:
        return None
    initial = read_given(given)
    kept = ours & theirs[initial.vertex_map] & (initial.vertex_map >= 0)
    if kept.sum() < np.count_nonzero(initial.vertex_map[ours] >= 0) / 2 or not kept.any():
        return None
    vertex_map = np.where(kept, initial.vertex_map, -1)
    return replace(initial, vertex_map=vertex_map, source_fingerprint="", target_fingerprint="")


def _moved(shape: Shape, vertices: FloatArray) -> Shape:
    shape = copy(shape)
    shape.vertices = vertices
    vars(shape).pop("fingerprint", None)
    return shape


def _explain_all(pairs: list[_Pair], surplus: int) -> bool:
    """Not if a file has bodies to spare, which may be what its other bodies lack."""
    lacking = ("source" if surplus > 0 else "target"), "both"
    return surplus == 0 or sum(p.share for p in pairs if p.result.partial in lacking) < 0.5


def _joined(
    whole: Correspondence, pairs: list[_Pair], ours: _File, theirs: _File
) -> Correspondence:
    pairs = sorted(pairs, key=lambda pair: -pair.share)
    columns = {name: np.full_like(getattr(whole, name), none) for name, none in NO_MATCH.items()}
    for body, _, share, result in pairs:
        if result.reliable or share > MINOR or not ours.is_debris[body]:
            doubtful = result.doubtful if result.reliable else result.vertex_map >= 0
            result = replace(
                result, doubtful=(doubtful + columns["doubtful"].max()) * (doubtful > 0)
            )
            for name, column in columns.items():
                column[ours.body == body] = getattr(result, name)

    largest, doubted = pairs[0].result, [pair for pair in pairs if not pair.result.reliable]
    reliable, reason = True, max(pairs, key=lambda pair: pair.result.reliable).result.reason
    if sum(pair.share for pair in doubted) > MINOR:
        reliable, reason = False, f"on {ours.name(doubted[0].body)}, {doubted[0].result.reason}"
        columns["doubtful"][:] = 0
    source_lacks, target_lacks = (
        not np.delete(other.is_debris, paired).all()
        or any(pair.result.partial in (end, "both") for pair in pairs)
        for end, other, paired in (
            ("source", theirs, [pair.twin for pair in pairs]),
            ("target", ours, [pair.body for pair in pairs]),
        )
    )
    return replace(
        whole,
        **columns,
        reliable=reliable,
        reason=reason,
        mirrored=largest.mirrored,
        partial=PARTIAL.get((source_lacks, target_lacks), ""),
        method=largest.method,
        transform=largest.transform if len(pairs) == 1 else None,
        residual=largest.residual if len(pairs) == 1 else None,
    )


def _of_the_unmatched(ours: _File, is_left: BoolArray) -> list[ShapecorrWarning]:
    if ours.count == 1 or not is_left.any():
        return []
    more = f", nor have {is_left.sum() - 1} more" if is_left.sum() > 1 else ""
    return [ShapecorrWarning(f"{ours.name(int(is_left.argmax()))} has no match{more}.")]
