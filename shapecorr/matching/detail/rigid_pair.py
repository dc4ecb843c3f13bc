"""Two versions of one object, such as levels of detail or repeated scans, map by closest points.

Lengths are shares of sqrt(area).
"""

from dataclasses import replace

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.correspondence import Correspondence
from shapecorr.geometry.icp import icp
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
ICP_ROUNDS = 6


def closest_if_rigid(result: Correspondence, mapping: SampleMap, hints: Hints) -> Correspondence:
    """If a similarity lays one shape on the other to within their noise, the map that it gives."""
    source, target = mapping.ends
    ours, theirs = AllParts(source.cleaned), AllParts(target.cleaned)
    places = target.cleaned.inward(source.at_samples(result.points))
    known, flip = np.isfinite(places[:, 0]), MIRROR if result.mirrored else 1
    if not known.any() or not (pose := _pose(source.points[known] * flip, places[known], theirs)):
        return result
    pose = pose._replace(rotation=pose.rotation * flip)

    here, there = pose.scale * _noise(source), _noise(target)
    # Vertices lie on the true surface, but the triangles between them only on a fine mesh.
    if np.mean(here) > np.mean(there):
        pose = icp(_own_vertices(source, known), theirs.project, pose, ICP_ROUNDS)
    else:
        probes = _own_vertices(target, mapping.shared[1])
        pose = icp(probes, ours.project, pose.inverse(), ICP_ROUNDS).inverse()
    laid = pose(source.points)
    heights, normals, off = _heights(theirs, laid, here + there[mapping.forward])
    back = pose.inverse()(target.points * flip), (there + here[mapping.backward]) / pose.scale
    shares = _share(source, off, known), _share(target, _heights(ours, *back)[2], mapping.shared[1])
    if min(shares) > MOVED or max(shares) > ADDED:
        return result
    fits = known & ~off
    if _share_of_stretch(laid[fits], normals[fits], heights[fits]) > STRETCHED:
        return result

    matrix = _in_the_files_frames(pose, source, target)
    residual = float(np.sqrt(np.mean(heights[fits] ** 2))) * target.cleaned.scale
    if hints.pins is not None:  # which the map must honour
        starts, goals = (end.positions for end in hints.pins)
        misses = norms(starts @ matrix[:3, :3].T + matrix[:3, 3] - goals)
        if misses.max() > 2 * residual + LEAST_NOISE * target.cleaned.scale:
            return result
    result = replace(result, transform=matrix, residual=residual)
    if mapping.vertex_map is not None:  # it is exact already
        return result
    noise = float(np.quantile(here, 0.9) + np.quantile(there, 0.9))
    return _by_closest_points(result, pose, ours, theirs, noise)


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


def _own_vertices(shape: Prepared, shared: BoolArray) -> FloatArray:
    """Of the file, one beside each of these samples."""
    cleaned = shape.cleaned
    return cleaned.vertices[np.unique(cleaned.vertex_of_point[shape.sampling.samples[shared]])]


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


def _share(shape: Prepared, off: BoolArray, shared: BoolArray) -> float:
    """Of the shared samples, those that lie off in company. A lone one is the tail of the noise."""
    return float(np.mean((off & (off[shape.neighbors].sum(axis=1) > 2))[shared]))


def _share_of_stretch(points: FloatArray, normals: FloatArray, heights: FloatArray) -> float:
    """How much of the residual an affine map explains, beyond a similarity and an even offset.

    Two specimens may differ by less than the noise at each point, and still all one way.
    """
    similar = np.column_stack(
        [np.cross(points, normals), normals, np.vecdot(points, normals), np.ones(len(points))]
    )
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


def _by_closest_points(
    result: Correspondence, pose: Similarity, ours: AllParts, theirs: AllParts, noise: float
) -> Correspondence:
    source, target, residual = ours.cleaned, theirs.cleaned, result.residual or 0
    rows = np.flatnonzero((np.abs(source.vertices) < 1e9).all(axis=1) & ~source.shape.ignored)
    points, normals = pose(source.vertices[rows]), ours.vertex_normals()[rows] @ pose.rotation.T
    places = theirs.places(points, normals, 2 * residual / target.scale)
    gaps = norms(target.inward(places.points) - points)
    kept = gaps < 2 * noise
    if result.partial not in ("target", "both"):  # then what a simpler mesh lost keeps a place
        kept |= result.vertex_map[rows] >= 0
    for column, none in zip(places, (-1, np.nan, -1, 0), strict=True):
        column[~kept] = none
    errors = np.where(kept, np.hypot(gaps * target.scale, residual), np.nan)
    return with_measured_errors(moved_to(result, rows, places), rows, errors, target.scale)
