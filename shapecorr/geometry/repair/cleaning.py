"""The way in: from a shape as the user gave it to one connected, outward surface of unit area."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.errors import InputError
from shapecorr.geometry.closest_points import SurfaceWalk, barycentric_coordinates
from shapecorr.geometry.graph import components, link
from shapecorr.geometry.repair.floor import floor_faces
from shapecorr.geometry.repair.parts import (
    IN_A_SCAN,
    IN_A_VIEW,
    Debris,
    accessory_faces,
    assemble,
    hidden_faces,
)
from shapecorr.geometry.repair.point_cloud import (
    is_one_sided,
    normals_and_edges,
    point_areas,
    surface_points,
)
from shapecorr.geometry.repair.subdivision import split_long_edges
from shapecorr.geometry.repair.welding import distinct_rows, proper_faces, weld
from shapecorr.geometry.repair.winding import inward_faces
from shapecorr.geometry.surface import Surface
from shapecorr.geometry.threads import cached_property
from shapecorr.geometry.triangles import (
    boundary_halfedges,
    face_areas,
    halfedges,
    unit_vectors,
    vertex_areas,
)
from shapecorr.range_map import RangeMap
from shapecorr.shape import Shape

# Lengths are shares of sqrt(area).
SEAM_WIDTH = 1e-5  # text formats round coordinates to about this
LONGEST_EDGE = 0.022
FEWEST_WORKING_POINTS = 2_300  # edges that short leave at least this many on any mesh
REACH = 0.08  # a vertex set aside this near the surface follows it; half a torso's depth
DEPTH = 0.2  # as does one this far under it, such as the scalp in a large hat
LONG_BOUNDARY = 0.4  # about a waist's girth, and more than eyes and a mouth together
PARTLY_SHOWN = 0.2  # of the area of a part
FEWEST_VERTICES = 8
FEWEST_CLOUD_POINTS = 100
CLOUD_POINTS = range(2_500, 15_000)  # a cloud is filled in or thinned to about this many


class Stencils(NamedTuple):
    corners: IntArray  # (q, 3), vertices of a file
    weights: FloatArray  # (q, 3)

    def __call__(self, values: FloatArray) -> FloatArray:
        """(q, d) from (vertices, d). A NaN counts as unknown."""
        weights = self.weights[..., None] * np.isfinite(at_corners := values[self.corners])
        sums = np.sum(weights * np.where(weights > 0, at_corners, 0), axis=1)
        totals = weights.sum(axis=1)
        return sums / np.where(totals > 0.5, totals, np.nan)


@dataclass(frozen=True)
class Cleaned:
    """A shape's surface, centred and of unit area, with all that is needed to go back."""

    shape: Shape
    surface: Surface
    origin: FloatArray  # (3,), a surface point p lies at origin + scale * p in the shape's frame
    scale: float  # sqrt(area), in the shape's units
    own_point: IntArray  # (n,), the surface point that each vertex became, or -1
    face_origin: IntArray  # for each face of the surface, the face of the shape that it lies in

    @cached_property
    def vertices(self) -> FloatArray:
        """(n, 3), the shape's vertices in the surface's frame."""
        return self.inward(self.shape.vertices)

    @cached_property
    def point_of_vertex(self) -> IntArray:
        """(n,), each vertex's own point or else the nearest; -1 if it is not finite or far off."""
        points = self.own_point.copy()
        aside = np.flatnonzero((points < 0) & (np.abs(self.vertices) < 1e100).all(axis=1))
        aside = aside[~self.shape.ignored[aside]]
        if len(aside):
            gaps, nearest = self.tree.query(self.vertices[aside], distance_upper_bound=DEPTH)
            found = np.isfinite(gaps)
            aside, gaps, nearest = aside[found], gaps[found], nearest[found]
            offsets = self.vertices[aside] - self.surface.points[nearest]
            is_inside = np.vecdot(offsets, self.surface.normals[nearest]) < 0
            points[aside] = np.where((gaps < REACH) | is_inside, nearest, -1)
        return points

    @cached_property
    def vertex_of_point(self) -> IntArray:
        """For each point of the surface, the first vertex that became it, or else the nearest."""
        vertices = self.nearest_vertices(self.surface.points)
        own = np.flatnonzero(self.own_point >= 0)
        points, first = np.unique(self.own_point[own], return_index=True)
        vertices[points] = own[first]
        return vertices

    @cached_property
    def tree(self) -> KDTree:
        """Of the surface's points."""
        return KDTree(self.surface.points, balanced_tree=False)

    @cached_property
    def walk(self) -> SurfaceWalk:
        return SurfaceWalk(self.surface.points, self.surface.faces)

    def nearest_vertices(self, points: FloatArray) -> IntArray:
        """(q,), among those that have a point."""
        usable, tree = self._usable_vertices
        return usable[tree.query(points)[1]]

    @cached_property
    def _usable_vertices(self) -> tuple[IntArray, KDTree]:
        usable = np.flatnonzero(self.point_of_vertex >= 0)
        return usable, KDTree(self.vertices[usable], balanced_tree=False)

    def stencils(self, points: IntArray) -> "Stencils":
        """The vertices that these points of the surface lie between. In a cloud, the nearest."""
        surface = self.surface
        if not len(surface.faces):
            nearest = self.nearest_vertices(surface.points[points])
            return Stencils(np.tile(nearest[:, None], 3), np.full((len(points), 3), 1 / 3))
        face_of_point = np.zeros(len(surface), np.int64)
        face_of_point[surface.faces] = self.face_origin[:, None]
        corners = self.shape.faces[face_of_point[points]]
        weights = barycentric_coordinates(self.vertices[corners], surface.points[points])
        return Stencils(corners, weights)

    def cropped(self, kept: BoolArray) -> "Cleaned":
        """These points (p,) of a mesh's surface, split and joined anew at their own size."""
        inside = kept[self.surface.faces].all(axis=1)
        used = np.unique(faces := self.surface.faces[inside])
        points, faces = self.surface.points[used], np.searchsorted(used, faces)
        center, size = points.mean(axis=0), float(np.sqrt(face_areas(points, faces).sum()))
        points, faces, parent = split_long_edges((points - center) / size, faces, LONGEST_EDGE)
        joined, links = _assemble_mesh(points, faces, IN_A_VIEW)
        index, whole = np.cumsum(joined) - 1, joined[faces[:, 0]]
        new_point = np.full(len(self.surface) + 1, -1)  # the last serves for "none"
        new_point[used] = np.where(joined, index, -1)[: len(used)]
        crop = Surface.of_mesh(points[joined], index[faces[whole]], index[links])
        origins = self.face_origin[inside][parent[whole]]
        frame = self.outward(center), self.scale * size
        return _centered(self.shape, crop, *frame, new_point[self.own_point], origins)

    def inward(self, positions: FloatArray) -> FloatArray:
        return (positions - self.origin) / self.scale

    def outward(self, points: FloatArray) -> FloatArray:
        return self.origin + self.scale * points


def clean(shape: Shape, *, split: bool = True) -> Cleaned:
    """Weld seams, turn faces outward, set debris, floor and hidden parts aside, and join the rest.

    With `split`, long edges and sparse clouds gain points, so that they can be sampled evenly.
    Without, the surface is one to deform, and so leaves out accessories such as eyes too.

    Raises:
        InputError: the shape has too few points or no extent.
    """
    vertices, usable, origin, radius = normalized(shape.vertices)
    _require_points(shape, int(usable.sum()))
    if len(shape.faces):
        surface, scale, own_point, face_origin = _clean_mesh(shape, vertices, usable, split)
    else:
        surface, scale = _clean_cloud(shape, vertices, usable, split)
        own_point, face_origin = np.full(len(vertices), -1), np.empty(0, np.int64)
    return _centered(shape, surface, origin, scale * radius, own_point, face_origin)


def _centered(
    shape: Shape,
    surface: Surface,
    origin: FloatArray,
    scale: float,
    own_point: IntArray,
    face_origin: IntArray,
) -> Cleaned:
    center, size = surface.center, float(np.sqrt(surface.areas.sum()))
    graph = surface.graph._replace(lengths=surface.graph.lengths / size)
    points, areas = (surface.points - center) / size, surface.areas / size**2
    surface = Surface(points, surface.normals, areas, graph, surface.faces)
    return Cleaned(shape, surface, origin + scale * center, scale * size, own_point, face_origin)


def normalized(vertices: FloatArray) -> tuple[FloatArray, BoolArray, FloatArray, float]:
    """Centre vertices at about unit radius, with zeros for any that are NaN or absurdly far off.

    Returns the vertices, which of them are usable (n,), and the centre (3,) and radius they had.
    """
    finite = vertices[np.isfinite(vertices).all(axis=1)]
    with np.errstate(over="ignore"):
        # Medians, because one stray vertex can be anywhere.
        origin = np.median(finite, axis=0) if len(finite) else np.zeros(3)
        radii = np.abs(finite - origin).max(axis=1)
        radius = float(np.median(radii[radii > 0])) if radii.any() else 1.0
        vertices = (vertices - origin) / radius
    usable = np.abs(vertices).max(axis=1) < 1e9
    vertices[~usable] = 0
    return vertices, usable, origin, radius


def _clean_mesh(
    shape: Shape, vertices: FloatArray, usable: BoolArray, split: bool
) -> tuple[Surface, float, IntArray, IntArray]:
    origin = np.flatnonzero((usable & ~shape.ignored)[shape.faces].all(axis=1))
    origin = origin[proper_faces(shape.faces[origin])]
    scale = _require_area(shape, face_areas(vertices, shape.faces[origin]).sum())
    vertices = vertices / scale

    leader = weld(vertices, shape.faces[origin], SEAM_WIDTH)
    if (leader != np.arange(len(leader))).any():
        origin = origin[proper_faces(leader[shape.faces[origin]])]
    faces = leader[shape.faces[origin]]
    if (floor := floor_faces(vertices, faces)).any():
        faces, origin = faces[~floor], origin[~floor]
        size = _require_area(shape, face_areas(vertices, faces).sum())
        vertices, scale = vertices / size, scale * size
    _require_points(shape, int(np.count_nonzero(np.bincount(faces.ravel()))))
    if split:
        vertices, faces, parent = split_long_edges(vertices, faces, LONGEST_EDGE)
        origin = origin[parent]

    debris = IN_A_VIEW if isinstance(shape, RangeMap) else IN_A_SCAN
    kept, links = _assemble_mesh(vertices, faces, debris)
    if split and not kept[faces].all() and _is_cut_open(vertices, faces[kept[faces[:, 0]]]):
        kept, links = _assemble_mesh(vertices, faces, debris := IN_A_VIEW)
    faces, origin = faces[kept[faces[:, 0]]], origin[kept[faces[:, 0]]]
    index = np.cumsum(kept) - 1
    if len(links):
        part = components(len(vertices), halfedges(faces))[kept]
        shown = ~hidden_faces(vertices[kept], index[faces], part)
        if not split and debris is IN_A_SCAN:  # a template's parts stay whole, or go
            whole = _mostly(shown, part[index[faces[:, 0]]], face_areas(vertices, faces))
            whole[whole] = ~accessory_faces(vertices, faces[whole], shown[whole])
            shown = whole
        kept, links = _assemble_mesh(vertices, faces[shown], debris)
        shown &= kept[faces].all(axis=1)
        faces, origin, index = faces[shown], origin[shown], np.cumsum(kept) - 1

    vertices, faces = vertices[kept], index[faces]
    if split and len(vertices) < FEWEST_WORKING_POINTS:  # what was set aside held much of the area
        longest = LONGEST_EDGE * np.sqrt(face_areas(vertices, faces).sum())
        vertices, faces, parent = split_long_edges(vertices, faces, longest)
        origin = origin[parent]
    faces = np.where(inward_faces(vertices, faces)[:, None], faces[:, ::-1], faces)
    own_point = np.where(kept, index, -1)[leader]
    return Surface.of_mesh(vertices, faces, index[links]), scale, own_point, origin


def _mostly(shown: BoolArray, part: IntArray, areas: FloatArray) -> BoolArray:
    return (np.bincount(part, areas * shown) >= PARTLY_SHOWN * np.bincount(part, areas))[part]


def _is_cut_open(vertices: FloatArray, faces: IntArray) -> bool:
    """Then what floats beside it is likelier a severed limb than debris."""
    tails, heads = boundary_halfedges(faces).T
    return bool(np.linalg.norm(vertices[heads] - vertices[tails], axis=1).sum() > LONG_BOUNDARY)


def _assemble_mesh(
    vertices: FloatArray, faces: IntArray, debris: Debris
) -> tuple[BoolArray, IntArray]:
    return assemble(vertices, vertex_areas(vertices, faces), halfedges(faces), debris)


def _clean_cloud(
    shape: Shape, vertices: FloatArray, usable: BoolArray, split: bool
) -> tuple[Surface, float]:
    rows = np.flatnonzero(usable)[np.sort(distinct_rows(vertices[usable])[0])]
    _require_points(shape, len(points := vertices[rows]))
    spread = np.linalg.svd(points.clip(-100, 100) - np.median(points, axis=0), compute_uv=False)
    _require_area(shape, spread[1] ** 2 / len(points))

    points, given = surface_points(points, CLOUD_POINTS.stop), None
    if shape.normals is not None:
        nearest = rows[KDTree(vertices[rows], balanced_tree=False).query(points)[1]]
        given = np.nan_to_num(shape.normals[nearest], posinf=0, neginf=0).astype(np.float64)
    areas = point_areas(points)
    scale = _require_area(shape, areas.sum())
    points, areas = points / scale, areas / scale**2
    normals, edges = normals_and_edges(points, areas, given)
    debris = IN_A_VIEW if is_one_sided(normals, areas) else IN_A_SCAN
    kept, links = assemble(points, areas, edges, debris)
    edges = (np.cumsum(kept) - 1)[np.vstack([edges[kept[edges[:, 0]]], links])]
    surface = Surface(points[kept], normals[kept], areas[kept], link(points[kept], edges))
    while split and len(surface) < CLOUD_POINTS.start:
        surface = _with_midpoints(surface)
    return surface, scale


def _with_midpoints(surface: Surface) -> Surface:
    edges = surface.graph.edges
    middle = len(surface) + np.arange(len(edges))
    points = np.vstack([surface.points, surface.points[edges].mean(axis=1)])
    normals = np.vstack([surface.normals, unit_vectors(surface.normals[edges].sum(axis=1))])
    areas = np.concatenate([surface.areas, surface.areas[edges].mean(axis=1)])
    halves = np.stack([edges.ravel(), np.repeat(middle, 2)], axis=1)
    nearest = KDTree(np.hstack([points, normals * np.median(surface.graph.lengths)]))
    around = nearest.query(nearest.data, 7)[1]
    across = np.stack([np.repeat(np.arange(len(points)), 7), around.ravel()], axis=1)
    graph = link(points, np.vstack([halves, across]))
    return Surface(points, normals, areas * surface.areas.sum() / areas.sum(), graph)


def _require_points(shape: Shape, count: int) -> None:
    kind, fewest = (
        ("mesh", FEWEST_VERTICES) if len(shape.faces) else ("point cloud", FEWEST_CLOUD_POINTS)
    )
    if count < fewest:
        raise InputError(
            f"{shape.name}: has too few points: {count} distinct and finite, where a {kind} "
            f"needs {fewest}. Export the whole shape, at a higher resolution."
        )


def _require_area(shape: Shape, area: float) -> float:
    if not area > 1e-10:
        raise InputError(
            f"{shape.name}: has no extent: its surface collapses to a point or a line. "
            "Check the scale and precision that it was exported with."
        )
    return float(np.sqrt(area))
