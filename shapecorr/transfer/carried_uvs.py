"""Give a mesh the UVs of the places that it maps to, with each triangle on one side of any seam."""

from dataclasses import replace

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.correspondence.surface_map import SurfaceMap
from shapecorr.formats.materials.appearance import Appearance, Layout, Material, holds_directions
from shapecorr.geometry.closest_points import SurfacePoints, closest_points_near
from shapecorr.geometry.repair.welding import distinct_rows
from shapecorr.transfer.tangent_space import carried_tangents

SAME_UV = 1e-6
SHRINK, MOST_SHRINKS = 0.8, 12
PROBES = np.linspace(0.1, 0.9, 5)[:, None, None, None]  # along each edge
ON_ISLAND = 2e-4  # in UV: under half a texel of a 2048 image


def carry_uvs(
    onto_source: SurfaceMap, look: Appearance, layout: Layout
) -> tuple[Appearance, BoolArray]:
    """The source's `look` on the target, and (m,) the triangles that a seam runs through.

    A triangle belongs to the island under its centre. From there each corner walks to its own
    place over the source cut open along its seams, so a corner beyond a seam stops at it.
    """
    faces, mapping = onto_source.start.faces, onto_source.mapping
    centers = onto_source(SurfacePoints(np.arange(len(faces)), np.full((len(faces), 3), 1 / 3)))
    source_uvs = np.nan_to_num(look.layout.uvs)
    first, cut_faces = _cut(onto_source.end_faces, source_uvs, look.layout.slots)
    vertices = onto_source.end.vertices[onto_source.end.faces.ravel()[first]]

    landed = mapping.faces[faces] >= 0
    goals = np.where(landed[..., None], mapping.points[faces], onto_source.points(centers)[:, None])
    near = centers.nearest_corners(cut_faces)
    ends = closest_points_near(vertices, cut_faces, goals.reshape(-1, 3), near.repeat(3))
    uvs = ends.interpolate(source_uvs).reshape(-1, 3, 2)

    # A corner that arrived takes the very UV of its vertex, which keeps islands in one piece.
    own = SurfacePoints(mapping.faces, mapping.barycentric).interpolate(source_uvs)[faces]
    arrived = np.abs(uvs - own).max(axis=2) < SAME_UV
    uvs[arrived] = own[arrived]
    misses = np.linalg.norm(onto_source.points(ends).reshape(-1, 3, 3) - goals, axis=2)
    widths = np.ptp(goals, axis=1).max(axis=1)
    crossed = (misses.max(axis=1) > 0.01 * widths) & ~arrived.all(axis=1) & (centers.faces >= 0)

    beside_seam = np.flatnonzero(np.isin(faces, faces[crossed]).any(axis=1))
    islands = np.pad(source_uvs.reshape(-1, 2)[first], [(0, 0), (0, 1)]), cut_faces
    uvs[beside_seam] = _drawn_in(
        uvs[beside_seam], centers.interpolate(source_uvs)[beside_seam], near[beside_seam], *islands
    )

    plain = np.array([material.plain for material in look.materials])[look.layout.slots]
    colored = (centers.faces >= 0) & (plain | look.layout.unwrapped)[centers.faces]
    uvs[~colored] = 0
    sources = np.where(colored, look.layout.slots[centers.faces], -1)
    if any(layout.names):  # the target's materials keep their names
        layout, used = layout.divided(np.append(_first_alike(look.materials), -1)[sources])
    else:
        used, slots = np.unique(sources, return_inverse=True)
        names = [*look.layout.names, "unmatched"]
        layout = replace(layout, slots=slots, names=[names[slot] for slot in used])

    tangents = colors = None
    directed = any(holds_directions(kind) for material in look.materials for kind in material.maps)
    if directed and look.layout.tangents is not None:
        tangents = carried_tangents(onto_source, look.layout, ends)
    if look.corner_colors is not None:
        colors = np.rint(ends.interpolate(look.corner_colors.astype(np.float32))).reshape(
            len(faces), 3, -1
        )
        colors = np.where(colored[:, None, None], colors, 255).astype(np.uint8)
    materials = [*look.materials, Material.gray()]
    layout = replace(layout, uvs=uvs, tangents=tangents)
    return Appearance(layout, [materials[slot] for slot in used], colors), crossed


def _first_alike(materials: list[Material]) -> IntArray:
    """For each, the first that differs from it in name alone. Equal images are one array."""
    keys = [
        (
            id(each.pixels),
            {kind: id(pixels) for kind, pixels in each.maps.items()},
            (each.wrap, each.masked, each.filters),
            each.gltf and each.gltf.json | {"name": ""},
        )
        for each in materials
    ]
    return np.array([keys.index(key) for key in keys])


def _cut(faces: IntArray, uvs: FloatArray, slots: IntArray) -> tuple[IntArray, IntArray]:
    """Corners share a vertex only if their UVs and materials agree: its first corner, and faces."""
    rows = np.column_stack([faces.ravel(), slots.repeat(3), np.rint(uvs / SAME_UV).reshape(-1, 2)])
    first, vertex = distinct_rows(rows)
    return first, vertex.reshape(-1, 3)


def _drawn_in(
    uvs: FloatArray, centers: FloatArray, near: IntArray, flat: FloatArray, faces: IntArray
) -> FloatArray:
    """Shrink triangles about their centres until no edge cuts across a bay of its island."""
    rows = np.arange(len(uvs))
    for _ in range(MOST_SHRINKS):
        probes = (1 - PROBES) * uvs[rows] + PROBES * np.roll(uvs[rows], -1, axis=1)
        goals = np.pad(probes.reshape(-1, 2), [(0, 0), (0, 1)])
        starts = np.tile(near[rows].repeat(3), len(PROBES))
        found = closest_points_near(flat, faces, goals, starts)
        gaps = np.linalg.norm(found.interpolate(flat, faces) - goals, axis=1)
        astray = (gaps > ON_ISLAND).reshape(len(PROBES), -1, 3).any(axis=0)
        pulls = (1 - SHRINK) * (astray | np.roll(astray, 1, axis=1))
        uvs[rows] += pulls[..., None] * (centers[rows, None] - uvs[rows])
        rows = rows[astray.any(axis=1)]
    return uvs
