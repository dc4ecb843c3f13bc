"""Surface flow between two shapes, from wide features to fine ones."""

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.correspondence import Correspondence
from shapecorr.errors import InputError
from shapecorr.geometry.calculus import Calculus
from shapecorr.geometry.closest_points import SurfaceWalk
from shapecorr.geometry.procrustes import best_similarity
from shapecorr.geometry.repair.cleaning import Cleaned
from shapecorr.geometry.sliding import SlidingPoints, SlidingSurface
from shapecorr.geometry.threads import side_by_side
from shapecorr.geometry.triangles import norms
from shapecorr.geometry.triangulation import resampled
from shapecorr.matching.detail.working_mesh import WorkingMesh
from shapecorr.matching.fit.presets import FLOW_ON_SAMPLES, FLOW_ON_VERTICES
from shapecorr.matching.fit.surface_flow import RINGS, Channels, FlowLevel, SurfaceFlow
from shapecorr.matching.prepared import SAMPLES, SPACING
from shapecorr.matching.upsampling import landed, moved_to
from shapecorr.shape import Shape

# Correlations: colours under the first are unrelated, and curvatures over the second are those of
# one individual.
RELATED, ALIKE = 0.3, 0.8
BESIDE_COLOR = 0.4  # the weight that curvature keeps, since it changes with the pose
NEAR_RIGID = 0.1  # how far from a similarity a map between specimens may be
PIN_STIFFNESS = 1e4  # one spacing from the pin


class PairFlow:
    """Two shapes, made ready for surface flow from the map `rough`.

    Args:
        scale: length on the target's cleaned surface for each length on the source's.
        pins: (p, 3), positions on the source whose places stay as they are.
    """

    def __init__(
        self,
        rough: Correspondence,
        source: Cleaned,
        target: Cleaned,
        scale: float = 1.0,
        *,
        color: bool = True,
        pins: FloatArray | None = None,
    ) -> None:
        kinds = ["curvature", *shared_kinds(source.shape, target.shape, color)]
        kinds += ["normals"] * (rough.method == "rigid")
        widths = [level.width for level in (*FLOW_ON_SAMPLES, *FLOW_ON_VERTICES)]
        self.ours, self.theirs = side_by_side(
            lambda: WorkingMesh(source, min(scale, 1), rough.mirrored, kinds, widths),
            lambda: WorkingMesh(target, min(1 / scale, 1), False, kinds, widths),
        )
        self.rough, self.ground = rough, SlidingSurface(self.theirs.calculus)
        self.pins = KDTree(self.ours.inward(np.empty((0, 3)) if pins is None else pins))
        self.start, mapped = self._places(rough)
        pinned = PIN_STIFFNESS / (self._from_pins(self.ours.surface.points) ** 6 + 1e-4)
        self.fine = SurfaceFlow(self.ours.calculus, self.ground, self.start.points, mapped, pinned)
        self.turn = self._specimens_turn() if "normals" in kinds and mapped.any() else None

    def flowed(self) -> Correspondence:
        calculus, fine, land = self.ours.calculus, self.fine, self.ground.land
        samples, cell = sampling = calculus.surface.sample(SAMPLES)
        mesh = Calculus(resampled(calculus.surface, sampling))
        pinned = np.bincount(cell, fine.pinned * calculus.areas) / mesh.areas
        coarse = SurfaceFlow(mesh, self.ground, fine.rough[samples], fine.mapped[samples], pinned)
        places = land(coarse.rough, self.start.under.faces[samples])
        for level in FLOW_ON_SAMPLES:
            places = coarse(places, self._channels(coarse, places, level, samples), level)

        shifts = np.column_stack([places.points - coarse.rough, np.ones(len(samples))])
        shifts = calculus.local_mean((shifts * coarse.mapped[:, None])[cell], RINGS)
        half, places = shifts[:, :3] / (2 * shifts[:, 3:] + 1e-9), self.start
        for _ in range(2):  # one whole step would leave a curved surface
            places = land(places.points + half, places.under.faces)
        for level in FLOW_ON_VERTICES:
            places = fine(places, self._channels(fine, places, level, slice(None)), level)
        return self._carried(places)

    def color_mismatch(self, mapping: Correspondence) -> float:
        """Under any map: 0 if colour or features agree, and 1 if they are unrelated or absent."""
        given = self._given(FLOW_ON_VERTICES[0], slice(None))
        return min([1 - self.fine.correlation(x, self._places(mapping)[0]) for x in given] + [1])

    def _places(self, mapping: Correspondence) -> tuple[SlidingPoints, BoolArray]:
        """Of the working mesh's points, and which of them have one."""
        stencils = self.ours.cleaned.stencils(self.ours.rows)
        goals, hits = (
            self.theirs.inward(stencils(mapping.points)),
            mapping.vertex_map[stencils.corners],
        )
        near = hits[np.arange(len(hits)), (stencils.weights * (hits >= 0)).argmax(axis=1)]
        places = self.ground.land(np.nan_to_num(goals), self.theirs.faces_near(near))
        return places, np.isfinite(goals[:, 0])

    def _given(self, level: FlowLevel, rows: IntArray | slice) -> list[Channels]:
        a, b = self.ours.channels[level.width], self.theirs.channels[level.width]
        kinds = (kind for kind in ("color", "features") if kind in a and kind in b)
        return [Channels(a[kind][rows], b[kind], level.color) for kind in kinds]

    def _channels(
        self, flow: SurfaceFlow, places: SlidingPoints, level: FlowLevel, rows: IntArray | slice
    ) -> list[Channels]:
        a, b = self.ours.channels[level.width], self.theirs.channels[level.width]
        channels = [x for x in self._given(level, rows) if flow.correlation(x, places) > RELATED]
        weight = level.curvature * (BESIDE_COLOR if channels else 1)
        channels.append(Channels(a["curvature"][rows], b["curvature"], weight))
        if self.turn is not None:
            channels.append(Channels(a["normals"][rows] @ self.turn.T, b["normals"], level.normals))
        return channels

    def _specimens_turn(self) -> FloatArray | None:
        """The rotation between two individuals in one pose, such as teeth or bones.

        Their fine curvature differs, but after that rotation their normals still agree.
        """
        points, goals = (x.points[self.fine.mapped] for x in (self.ours.surface, self.start))
        pose, width = best_similarity(points, goals), FLOW_ON_VERTICES[0].width
        ours, theirs = (end.channels[width]["curvature"] for end in (self.ours, self.theirs))
        is_bent = np.quantile(norms(pose(points) - goals), 0.95) > NEAR_RIGID
        is_alike = self.fine.correlation(Channels(ours, theirs), self.start) > ALIKE
        return None if is_bent or is_alike else pose.rotation

    def _from_pins(self, points: FloatArray) -> FloatArray:
        return self.pins.query(points)[0] / SPACING

    def _carried(self, places: SlidingPoints) -> Correspondence:
        """To the file's vertices. One inside a torn triangle, or at a pin, stays where it was."""
        rough, ours, theirs, faces = self.rough, self.ours, self.theirs, self.ours.surface.faces
        vertices = np.flatnonzero((rough.vertex_map >= 0) & (ours.cleaned.point_of_vertex >= 0))
        positions = ours.cleaned.vertices[vertices] * ours.axes
        under = SurfaceWalk(ours.surface.points, faces).slide(positions, ours.faces_near(vertices))
        hubs = under.nearest_corners(faces)
        is_corner = self.fine.mapped[hubs] & (under.weights.max(axis=1) > 1 - 1e-6)
        kept = self.fine.membrane.intact[under.faces] | is_corner
        goals = under.interpolate(places.points, faces)
        held = np.exp(-4 * self._from_pins(positions) ** 2)[:, None]
        goals += held * (theirs.inward(rough.points[vertices]) - goals)
        near = theirs.rows[places.under.nearest_corners(theirs.surface.faces)[hubs[kept]]]
        return moved_to(
            rough, vertices[kept], landed(theirs.cleaned, goals[kept] / theirs.axes, near)
        )


def shared_kinds(source: Shape, target: Shape, color: bool) -> list[str]:
    """Of "color" and "features", those that both shapes have."""
    kinds = ["color"] * (
        color and all(x.colors is not None or bool(x.texture) for x in (source, target))
    )
    widths = [0 if x.features is None else x.features.shape[1] for x in (source, target)]
    if widths[0] != widths[1]:
        raise InputError(
            f"{source.name} has {widths[0]} features at each vertex, but {target.name} has "
            f"{widths[1]}. Give both the same columns."
        )
    return kinds + ["features"] * bool(widths[0])
