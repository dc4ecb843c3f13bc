"""The last fit of every match: surface flow, from wide features to fine ones."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.correspondence import Correspondence
from shapecorr.errors import InputError
from shapecorr.geometry.calculus import Calculus
from shapecorr.geometry.closest_points import SurfaceWalk
from shapecorr.geometry.procrustes import best_similarity
from shapecorr.geometry.repair.cleaning import Cleaned
from shapecorr.geometry.sliding import Places, SlidingSurface
from shapecorr.geometry.threads import side_by_side
from shapecorr.geometry.triangles import norms
from shapecorr.geometry.triangulation import resampled
from shapecorr.matching.detail.working_mesh import WorkingMesh
from shapecorr.matching.fit.presets import FLOW_ON_SAMPLES, FLOW_ON_VERTICES
from shapecorr.matching.fit.surface_flow import RINGS, Channels, Level, SurfaceFlow
from shapecorr.matching.prepared import SAMPLES, SPACING
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.stages import Hints
from shapecorr.matching.upsampling import landed, moved_to

# Correlations: colours under the first are unrelated, and curvatures over the second are those of
# one individual.
RELATED, ALIKE = 0.3, 0.8
BESIDE_COLOR = 0.4  # the weight that curvature keeps, since it changes with the pose
NEAR_RIGID = 0.1  # how far from a similarity a map between specimens may be
PIN_STIFFNESS = 1e4  # one spacing from the pin


@dataclass(frozen=True)
class Slide:
    color: bool = True

    def __call__(self, result: Correspondence, mapping: SampleMap, hints: Hints) -> Correspondence:
        if mapping.vertex_map is not None:  # it is exact already
            return result
        pins = None if hints.pins is None else hints.pins.source.positions
        ends = mapping.source.cleaned, mapping.target.cleaned
        return flowed(result, *ends, mapping.scale, color=self.color, pins=pins)


def flowed(
    rough: Correspondence,
    source: Cleaned,
    target: Cleaned,
    scale: float = 1.0,
    *,
    color: bool = True,
    pins: FloatArray | None = None,
) -> Correspondence:
    """The map `rough`, with its points moved by surface flow.

    Args:
        scale: length on the target's cleaned surface for each length on the source's.
        pins: (p, 3), positions on the source whose places stay as they are.
    """
    kinds = ["curvature", *["normals"] * (rough.method == "rigid")]
    if color and all(end.shape.colors is not None or end.shape.texture for end in (source, target)):
        kinds.append("color")
    if (own := source.shape.features) is not None and (other := target.shape.features) is not None:
        if own.shape[1] != other.shape[1]:
            raise InputError(
                f"{source.shape.name} has {own.shape[1]} features at each vertex, but "
                f"{target.shape.name} has {other.shape[1]}. Give both the same columns."
            )
        kinds.append("features")
    widths = [level.width for level in (*FLOW_ON_SAMPLES, *FLOW_ON_VERTICES)]
    ours, theirs = side_by_side(
        lambda: WorkingMesh(source, min(scale, 1), rough.mirrored, kinds, widths),
        lambda: WorkingMesh(target, min(1 / scale, 1), False, kinds, widths),
    )
    stencils, ground = source.stencils(ours.rows), SlidingSurface(theirs.calculus)
    goals = theirs.inward(stencils(rough.points))
    if not (mapped := np.isfinite(goals[:, 0])).any():
        return rough
    hits = rough.vertex_map[stencils.corners]
    near = hits[np.arange(len(hits)), (stencils.weights * (hits >= 0)).argmax(axis=1)]
    start = ground.land(np.nan_to_num(goals), theirs.faces_near(near))
    fine = SurfaceFlow(ours.calculus, ground, start.points, mapped, _pinned(ours, pins))
    turn = _specimens_turn(ours, theirs, fine, start) if "normals" in kinds else None

    def slid(flow: SurfaceFlow, places: Places, level: Level, rows: IntArray | slice) -> Places:
        a, b = ours.channels[level.width], theirs.channels[level.width]
        given = (name for name in ("color", "features") if name in a and name in b)
        channels = [Channels(a[name][rows], b[name], level.color) for name in given]
        channels = [each for each in channels if flow.correlation(each, places) > RELATED]
        weight = level.curvature * (BESIDE_COLOR if channels else 1)
        channels.append(Channels(a["curvature"][rows], b["curvature"], weight))
        if turn is not None:
            channels.append(Channels(a["normals"][rows] @ turn.T, b["normals"], level.normals))
        return flow(places, channels, level)

    samples, cell = sampling = ours.surface.sample(SAMPLES)
    mesh = Calculus(resampled(ours.surface, sampling))
    pinned = np.bincount(cell, fine.pinned * ours.calculus.areas) / mesh.areas
    coarse = SurfaceFlow(mesh, ground, start.points[samples], mapped[samples], pinned)
    places = ground.land(coarse.rough, start.under.faces[samples])
    for level in FLOW_ON_SAMPLES:
        places = slid(coarse, places, level, samples)

    shifts = np.column_stack([places.points - coarse.rough, np.ones(len(samples))])
    shifts = ours.calculus.local_mean((shifts * coarse.mapped[:, None])[cell], RINGS)
    half, places = shifts[:, :3] / (2 * shifts[:, 3:] + 1e-9), start
    for _ in range(2):  # one whole step would leave a curved surface
        places = ground.land(places.points + half, places.under.faces)
    for level in FLOW_ON_VERTICES:
        places = slid(fine, places, level, slice(None))
    return _carried(rough, ours, theirs, fine, places)


def _specimens_turn(
    ours: WorkingMesh, theirs: WorkingMesh, flow: SurfaceFlow, places: Places
) -> FloatArray | None:
    """The rotation between two individuals in one pose, such as teeth or bones.

    Their fine curvature differs, but after that rotation their normals still agree.
    """
    points, goals = ours.surface.points[flow.mapped], places.points[flow.mapped]
    pose, width = best_similarity(points, goals), FLOW_ON_VERTICES[0].width
    curvature = Channels(ours.channels[width]["curvature"], theirs.channels[width]["curvature"])
    is_bent = np.quantile(norms(pose(points) - goals), 0.95) > NEAR_RIGID
    return None if is_bent or flow.correlation(curvature, places) > ALIKE else pose.rotation


def _pinned(mesh: WorkingMesh, pins: FloatArray | None) -> FloatArray:
    """(n,), a stiffness that is all but infinite at each pin, and falls off steeply."""
    if pins is None:
        return np.zeros(len(mesh.surface))
    ranges = KDTree(mesh.inward(pins)).query(mesh.surface.points)[0] / SPACING
    return PIN_STIFFNESS / (ranges**6 + 1e-4)


def _carried(
    rough: Correspondence, ours: WorkingMesh, theirs: WorkingMesh, flow: SurfaceFlow, places: Places
) -> Correspondence:
    """To the file's own vertices. One that lies inside a torn triangle stays where it was."""
    source, faces = ours.cleaned, ours.surface.faces
    vertices = np.flatnonzero((rough.vertex_map >= 0) & (source.point_of_vertex >= 0))
    walk = SurfaceWalk(ours.surface.points, faces)
    under = walk.slide(source.vertices[vertices] * ours.axes, ours.faces_near(vertices))
    hubs = under.nearest_corners(faces)
    is_corner = flow.mapped[hubs] & (under.weights.max(axis=1) > 1 - 1e-6)
    kept = flow.membrane.intact[under.faces] | is_corner
    goals = under.interpolate(places.points, faces)[kept] / theirs.axes
    near = theirs.rows[places.under.nearest_corners(theirs.surface.faces)[hubs[kept]]]
    return moved_to(rough, vertices[kept], landed(theirs.cleaned, goals, near))
