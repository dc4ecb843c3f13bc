"""The map that runs the other way."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.correspondence import GIVEN, Correspondence, of_vertex_map
from shapecorr.correspondence.surface_map import scale_of, seamless
from shapecorr.geometry.closest_points import SurfacePoints, closest_points_near
from shapecorr.geometry.geodesics import nearest_source
from shapecorr.geometry.graph import link
from shapecorr.geometry.repair.cleaning import normalized
from shapecorr.geometry.triangles import halfedges, sum_by
from shapecorr.shape import Shape

REACH = 0.05  # of the target's median radius, by which a part's boundary is drawn out
OTHER_END = {"source": "target", "target": "source"}


def inverted(
    mapping: Correspondence, source: Shape, target: Shape, *, fill: bool | None = None
) -> Correspondence:
    """Lay the source on the target as `mapping` says, and see what covers each target vertex.

    Between whole shapes, what the source fails to cover is a flaw, and is filled in. `fill` says
    whether they are, which by default only a map that was made here is trusted to know.
    """
    if fill is None:
        fill = mapping.method not in ("", GIVEN) and mapping.partial not in ("source", "both")
    result = of_vertex_map(np.full(len(target.vertices), -1))
    result.confidence[:] = 0
    laid, landed = mapping.points, np.all(np.isfinite(mapping.points), axis=1)
    if landed.any():
        _, usable, _, radius = normalized(target.vertices)
        rows = np.flatnonzero(usable)
        goals = target.vertices[rows]
        nearest = _nearest_landed(mapping, np.flatnonzero(landed), source, target, rows)
        faces, weights = _covering(laid, landed, source, goals, nearest)

        corners = np.tile(nearest[:, None], 3)
        corners[faces >= 0] = source.faces[faces[faces >= 0]]
        blend = np.where(faces[:, None] >= 0, weights, 1 / 3)
        gaps = np.linalg.norm(np.einsum("qc,qcd->qd", blend, laid[corners]) - goals, axis=1)
        kept = fill | (gaps <= REACH * radius + _spacing(laid[landed]))

        rows, corners, blend = rows[kept], corners[kept], blend[kept]
        result.vertex_map[rows] = corners[np.arange(len(rows)), blend.argmax(axis=1)]
        result.points[rows] = np.einsum("qc,qcd->qd", blend, source.vertices[corners])
        result.faces[rows], result.barycentric[rows] = faces[kept], weights[kept]
        twins, scale = result.vertex_map[rows], scale_of(mapping, source)
        result.confidence[rows] = mapping.confidence[twins]
        result.doubtful[rows] = mapping.doubtful[twins]
        result.expected_error[rows] = mapping.expected_error[twins] / scale
        result.error_bound[rows] = mapping.error_bound[twins] / scale
    if mapping.transform is not None and mapping.residual is not None:
        back = np.linalg.inv(mapping.transform)
        residual = mapping.residual * float(np.linalg.norm(back[:3, 0]))
        result = replace(result, transform=back, residual=residual)
    return replace(
        result,
        reliable=mapping.reliable,
        reason=mapping.reason,
        mirrored=mapping.mirrored,
        partial=OTHER_END.get(mapping.partial, mapping.partial),
        method=mapping.method,
        source_fingerprint=target.fingerprint,
        target_fingerprint=source.fingerprint,
        shapes=(target, source),
    )


def _nearest_landed(
    mapping: Correspondence, landed: IntArray, source: Shape, target: Shape, rows: IntArray
) -> IntArray:
    """For these target vertices, the source vertex that lands nearest along the surface.

    Nearest in space would cross over where two limbs touch, so it serves only on loose parts.
    """
    nearest = np.full(len(rows), -1)
    if len(target.faces):
        leader = seamless(target)
        hit = leader[mapping.vertex_map[landed]]
        # Of several that land at one vertex, the one in their middle stands for them.
        positions = source.vertices[landed]
        middles = sum_by(hit, positions, len(leader))[hit] / np.bincount(hit)[hit, None]
        order = np.argsort(np.linalg.norm(positions - middles, axis=1))
        seeds, first = np.unique(hit[order], return_index=True)

        graph = link(normalized(target.vertices)[0], halfedges(leader[target.faces]))
        seed = nearest_source(graph, seeds)[leader[rows]]
        nearest = np.where(seed >= 0, landed[order[first]][seed], -1)
    if (loose := nearest < 0).any():
        tree = KDTree(mapping.points[landed])
        nearest[loose] = landed[tree.query(target.vertices[rows[loose]])[1]]
    return nearest


def _covering(
    laid: FloatArray, landed: BoolArray, source: Shape, goals: FloatArray, near: IntArray
) -> SurfacePoints:
    """The closest points of the laid-out source, on those of its faces that landed whole."""
    leader = seamless(source) if len(source.faces) else np.arange(len(laid))
    whole = np.flatnonzero(landed[leader[source.faces]].all(axis=1))
    found, weights = closest_points_near(laid, leader[source.faces[whole]], goals, leader[near])
    return SurfacePoints(np.append(whole, -1)[found], weights)


def _spacing(points: FloatArray) -> float:
    """The usual distance between neighbours, which even a covered vertex may be off by."""
    return float(np.median(KDTree(points).query(points[:: 1 + len(points) // 1000], k=[2])[0]))
