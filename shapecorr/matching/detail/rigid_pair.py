"""Two versions of one object, such as levels of detail or repeated scans, map by closest points.

Lengths are shares of sqrt(area).
"""

from dataclasses import dataclass, replace

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.correspondence import Correspondence
from shapecorr.geometry.icp import firmness, icp, lifts
from shapecorr.geometry.procrustes import Similarity, best_similarity
from shapecorr.geometry.triangles import norms
from shapecorr.matching.detail.all_parts import AllParts
from shapecorr.matching.prepared import MIRROR, SPACING, Prepared
from shapecorr.matching.quality.uncertainty import with_measured_errors
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.stages import Hints
from shapecorr.matching.upsampling import moved_to

LEAST_NOISE, MOST_NOISE = 3e-4, 6e-3
# Shares of the overlap that may lie off the other shape. What has moved lies off on both shapes,
# and what was added or removed only on one.
MOVED, ADDED = 0.005, 0.15
STRETCHED = 0.15  # of the residual's variance; noise and decimation give under 0.03
SAME_UNITS, AS_WELL = 0.05, 1.1  # a scale's logarithm, and a ratio of residuals
SLIDING = 0.03  # a firmness; the back of a skull has 0.015, and most overlaps over 0.1
ICP_ROUNDS = 6


@dataclass(frozen=True)
class RigidFit:
    """The similarity that best lays one cleaned surface on another.

    As a `Detail` stage, it maps by closest points, unless it misses a pin. The pose reflects if the
    map is to a mirror image.
    """

    pose: Similarity
    ours: AllParts
    theirs: AllParts
    residual: float
    noise: float
    firmness: float
    misfit: float  # over 1 where something has moved, much was added, or one shape is stretched

    def __call__(self, result: Correspondence, mapping: SampleMap, hints: Hints) -> Correspondence:
        matrix, unit = _in_the_files_frames(self.pose, *mapping.ends), self.theirs.cleaned.scale
        if hints.pins is not None:
            starts, goals = (end.positions for end in hints.pins)
            misses = norms(starts @ matrix[:3, :3].T + matrix[:3, 3] - goals)
            if misses.max() > (2 * self.residual + LEAST_NOISE) * unit:
                return result
        result = replace(result, transform=matrix, residual=self.residual * unit)
        if mapping.vertex_map is not None:  # it is exact already
            return result
        is_held = hints.aligned or hints.pins is not None or self.firmness > SLIDING
        if result.reliable and not is_held:
            reason = "the shapes fit, but one could slide or turn on the other. Give a few pins."
            result = replace(result, reliable=False, reason=reason)
        return _by_closest_points(result, self)


def closest_if_rigid(result: Correspondence, mapping: SampleMap, hints: Hints) -> Correspondence:
    """If a similarity lays one shape on the other to within their noise, the map that it gives."""
    source, target = mapping.ends
    places = target.cleaned.inward(source.at_samples(result.points))
    known, flip = np.isfinite(places[:, 0]), MIRROR if result.mirrored else 1
    onto = AllParts(target.cleaned)
    if not known.any() or not (pose := _pose(source.points[known] * flip, places[known], onto)):
        return result
    pose = pose._replace(rotation=pose.rotation * flip)
    fit = rigid_fit(mapping.within(known, shared := mapping.shared[1]), pose, known, shared)
    return fit(result, mapping, hints) if fit.misfit <= 1 else result


def rigid_fit(mapping: SampleMap, pose: Similarity, *tested: BoolArray) -> RigidFit:
    """Over the map's overlap, from `pose`. The `tested` samples of each must lie on the other."""
    (source, target), shared = mapping.ends, mapping.shared
    ours, theirs = AllParts(source.cleaned), AllParts(target.cleaned)
    here, there = pose.scale * _noise(source), _noise(target)
    # Vertices lie on the true surface, but the triangles between them only on a fine mesh.
    if np.mean(here) > np.mean(there):
        pose = _settled(source, shared[0], theirs, pose)
    else:
        pose = _settled(target, shared[1], ours, pose.inverse()).inverse()
    laid = pose(source.points)
    heights, normals, off = _heights(theirs, laid, here + there[mapping.forward])
    returned = pose.inverse()(target.points * (MIRROR if target.mirrored else 1))
    offs = off, _heights(ours, returned, (there + here[mapping.backward]) / pose.scale)[2]
    shares = [*map(_share, mapping.ends, offs, tested, shared)]
    noise, fits = float(np.quantile(here, 0.9) + np.quantile(there, 0.9)), tested[0] & ~off
    if not fits.any():
        return RigidFit(pose, ours, theirs, np.inf, noise, 0, np.inf)
    stretch = _share_of_stretch(laid[fits], normals[fits], heights[fits])
    misfit = max(min(shares) / MOVED, max(shares) / ADDED, stretch / STRETCHED)
    turned, under = source.normals[fits] @ pose.rotation.T, mapping.forward[fits]
    beneath = target.normals[under] * (MIRROR if target.mirrored else 1)
    held = firmness(laid[fits], turned * np.sign(np.vecdot(turned, beneath))[:, None], beneath)
    residual = float(np.sqrt(np.mean(heights[fits] ** 2)))
    return RigidFit(pose, ours, theirs, residual, noise, held, misfit)


def _settled(shape: Prepared, shared: BoolArray, onto: AllParts, pose: Similarity) -> Similarity:
    """By ICP from the file's vertices. The files' own scale is kept if it fits about as well."""
    cleaned = shape.cleaned
    probes = cleaned.vertices[np.unique(cleaned.vertex_of_point[shape.sampling.samples[shared]])]
    free, scale = icp(probes, onto.project, pose, ICP_ROUNDS), cleaned.scale / onto.cleaned.scale
    if abs(np.log(free.scale / scale)) > SAME_UNITS:
        return free
    shift = free.shift + (free.scale - scale) * free.rotation @ probes.mean(axis=0)
    start = Similarity(free.rotation, scale, shift)
    kept = icp(probes, onto.project, start, ICP_ROUNDS, scaling=False)
    misses = (np.abs(_heights(onto, x(probes), np.zeros(1))[0]) / x.scale for x in (kept, free))
    with_own, with_any = (np.quantile(each, [0.25, 0.5, 0.75]).sum() for each in misses)
    return kept if with_own <= AS_WELL * with_any else free


def _pose(points: FloatArray, places: FloatArray, onto: AllParts) -> Similarity | None:
    """The similarity that most of the map follows, unless the shapes plainly differ."""
    pose = best_similarity(points, places)
    for _ in range(2):
        misses = norms(pose(points) - places)
        most = misses <= np.median(misses)
        pose = best_similarity(points[most], places[most])
    if np.median(misses) > SPACING:
        return None
    pose = icp(points, onto.tangent_planes, pose, ICP_ROUNDS)
    feet, normals = onto.tangent_planes(moved := pose(points))
    if np.median(np.abs(np.vecdot(feet - moved, normals))) > MOST_NOISE / 2:
        return None
    return pose


def _noise(shape: Prepared) -> FloatArray:
    """At each sample, how far the file's surface may lie from the true one.

    Both scanner noise and flat triangles on a curved surface put a vertex off its neighbours'
    tangent planes.
    """
    cleaned, samples = shape.cleaned, shape.sampling.samples
    if len(cleaned.surface.faces):
        corners = cleaned.stencils(samples).corners
        points, normals = (
            cleaned.vertices[corners],
            cleaned.surface.normals[cleaned.own_point[corners]],
        )
    else:
        around = cleaned.tree.query(cleaned.surface.points[samples], 3)[1]
        points, normals = cleaned.surface.points[around], cleaned.surface.normals[around]
    heights = np.abs(np.vecdot(points[:, None] - points[:, :, None], normals[:, None]))
    return (heights.max(axis=(1, 2))[shape.neighbors].max(axis=1) / 3).clip(LEAST_NOISE, MOST_NOISE)


def _heights(
    onto: AllParts, points: FloatArray, noise: FloatArray
) -> tuple[FloatArray, FloatArray, BoolArray]:
    """Signed heights over the surface, its normals there, and which are more than noise.

    Past a boundary the surface may curve away, so more is allowed there.
    """
    feet, normals = onto.project(points)
    heights = np.vecdot(points - feet, normals)
    return heights, normals, np.abs(heights) > noise + norms(points - feet) - np.abs(heights)


def _share(shape: Prepared, off: BoolArray, tested: BoolArray, shared: BoolArray) -> float:
    """Of the shared samples, those that lie off in company. A lone one is the tail of the noise."""
    return float(np.sum(tested & off & (off[shape.neighbors].sum(axis=1) > 2)) / shared.sum())


def _share_of_stretch(points: FloatArray, normals: FloatArray, heights: FloatArray) -> float:
    """How much of the residual an affine map explains, beyond a similarity and an even offset.

    Two specimens may differ by less than the noise at each point, and still all one way.
    """
    most = np.abs(heights) <= 5 * np.median(np.abs(heights)) + LEAST_NOISE
    points, normals, heights = points[most], normals[most], heights[most]
    similar = np.column_stack([lifts(points, normals), np.ones(len(points))])
    affine = np.hstack([similar, (points[:, :, None] * normals[:, None]).reshape(-1, 9)])
    before, after = (
        np.var(heights - x @ np.linalg.lstsq(x, heights)[0]) for x in (similar, affine)
    )
    return float((before - after) / (before + LEAST_NOISE**2 / 10))


def _in_the_files_frames(pose: Similarity, source: Prepared, target: Prepared) -> FloatArray:
    matrix = np.eye(4)
    matrix[:3, :3] = pose.scale * target.cleaned.scale / source.cleaned.scale * pose.rotation
    matrix[:3, 3] = target.cleaned.outward(pose(source.cleaned.inward(np.zeros(3))))
    return matrix


def _by_closest_points(result: Correspondence, fit: RigidFit) -> Correspondence:
    pose, ours, theirs = fit.pose, fit.ours, fit.theirs
    source, target = ours.cleaned, theirs.cleaned
    rows = np.flatnonzero((np.abs(source.vertices) < 1e9).all(axis=1) & ~source.shape.ignored)
    points, normals = pose(source.vertices[rows]), ours.vertex_normals()[rows] @ pose.rotation.T
    places = theirs.places(points, normals, 2 * fit.residual)
    gaps = norms(target.inward(places.points) - points)
    kept = gaps < 2 * fit.noise
    kept |= norms(target.vertices[places.vertices] - points) < theirs.reach(places.vertices)
    if result.partial not in ("target", "both"):  # then what a simpler mesh lost keeps a place
        kept |= result.vertex_map[rows] >= 0
    for column, none in zip(places, (-1, np.nan, -1, 0), strict=True):
        column[~kept] = none
    errors = np.where(kept, np.hypot(gaps, fit.residual) * target.scale, np.nan)
    return with_measured_errors(moved_to(result, rows, places), rows, errors, target.scale)
