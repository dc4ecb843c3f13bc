"""The patch of floor or turntable that a scan takes along. Lengths are shares of sqrt(area)."""

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry.graph import components
from shapecorr.geometry.triangles import area_vectors, boundary_halfedges, halfedges

SHORTEST_RIM = 0.6
THICKNESS = 0.006  # either side of its plane
LEVEL = 0.8  # the cosine between a face of the floor and its plane
LEAST_AREA = 0.03
SUNKEN = 0.01  # the share of an object's area that may lie below the floor
LOWEST_OBJECT = 0.3  # over its own sqrt(area); anything lower is a relief, and the floor its ground
FOOTPRINT = 0.5  # the longest seam between the two, over the floor's rim


def floor_faces(vertices: FloatArray, faces: IntArray) -> BoolArray:
    """(m,), a flat sheet with an open rim, on which all the rest stands, joined to it or not."""
    edges = boundary_halfedges(faces)
    loop = components(len(vertices), edges)[edges[:, 0]]
    lengths = np.bincount(loop, _lengths(vertices, edges))
    for each in np.argsort(-lengths)[:4]:
        if lengths[each] > SHORTEST_RIM:
            floor = _within(vertices, faces, edges[loop == each])
            if floor.any():
                return floor
    return np.zeros(len(faces), bool)


def _within(vertices: FloatArray, faces: IntArray, rim: IntArray) -> BoolArray:
    nothing, around = np.zeros(len(faces), bool), vertices[rim[:, 0]]
    up = np.linalg.eigh(np.cov(around.T))[1][:, 0]
    heights = (vertices - around.mean(axis=0)) @ up
    if np.quantile(np.abs(heights[rim]), 0.9) > THICKNESS:
        return nothing
    vectors = area_vectors(vertices, faces)
    areas = np.linalg.norm(vectors, axis=1)
    flat = (np.abs(heights[faces]).max(axis=1) < THICKNESS) & (
        np.abs(vectors @ up) >= LEVEL * areas
    )
    sheet = components(len(vertices), halfedges(faces[flat]))
    floor = flat & np.isin(sheet[faces[:, 0]], sheet[rim])  # soles are flat too, but lie apart
    if areas @ floor < LEAST_AREA or areas @ ~floor < LEAST_AREA:
        return nothing

    rest, levels = areas[~floor], heights[faces[~floor]].mean(axis=1)
    levels *= np.sign(rest @ levels)
    outline = boundary_halfedges(faces[floor])
    seam = outline[np.isin(outline, faces[~floor]).all(axis=1)]
    stands = (
        rest @ (levels < -3 * THICKNESS) < SUNKEN * rest.sum()
        and levels.max() > LOWEST_OBJECT * np.sqrt(rest.sum())
        and np.isin(rim[:, 0], faces[~floor]).mean() < 0.1
        and _lengths(vertices, seam).sum() < FOOTPRINT * _lengths(vertices, rim).sum()
    )
    return floor if stands else nothing


def _lengths(vertices: FloatArray, edges: IntArray) -> FloatArray:
    return np.linalg.norm(vertices[edges[:, 0]] - vertices[edges[:, 1]], axis=1)
