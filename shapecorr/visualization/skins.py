"""A shape's own colours, from its texture and its vertices, on itself and on another shape."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.correspondence import Correspondence
from shapecorr.correspondence.surface_map import SurfaceMap
from shapecorr.errors import InputError, warn
from shapecorr.geometry.closest_points import SurfacePoints
from shapecorr.geometry.triangles import face_areas
from shapecorr.shape import Shape
from shapecorr.visualization.paints import NO_MATCH

# Gives (q, 3) colours from 0 to 1 at places on a mesh. A cloud's points count as its faces.
Skin = Callable[[SurfacePoints], FloatArray]

TEXELS = 2**20  # on a shape, as in an image of 1,024 by 1,024
TEXELS_A_VERTEX = 32  # if it has no texture
PROBES = 4096  # the fewest places that tell whether it has more than one colour


def own_skin(shape: Shape) -> Skin | None:
    """None if the shape is all of one colour."""
    layers = [] if shape.colors is None else [_of_vertices(shape, shape.colors)]
    faces = np.arange(len(shape.faces) or len(shape.vertices))
    faces = np.resize(faces, max(len(faces), PROBES))
    probes = SurfacePoints(faces, np.random.default_rng(0).dirichlet(np.ones(3), len(faces)))
    varied = [np.ptp(layer(probes), axis=0).max() > 1e-3 for layer in layers]
    if texture := shape.texture:
        try:
            varied.append(np.ptp(texture(*probes), axis=0).max() > 1e-3)
            layers.append(lambda places: texture(*places))
        except InputError as error:
            warn(f"the texture is not shown: {error}")
    if not any(varied):
        return None
    return lambda places: np.prod([layer(places) for layer in layers], axis=0)


def carried_skin(skin: Skin, back: Correspondence, source: Shape, target: Shape) -> Skin:
    """The source's `skin` on the target, through the map `back` from that."""

    def colors(places: SurfacePoints) -> FloatArray:
        if len(source.faces) and len(target.faces):
            found = SurfaceMap(back, target, source)(places)
        elif len(source.faces):
            found = SurfacePoints(back.faces[places.faces], back.barycentric[places.faces])
        else:
            found = _nearest(source, _at(target, back.points, places))
        return np.where(found.faces[:, None] < 0, NO_MATCH, skin(found))

    return colors


def texels(points: FloatArray, faces: IntArray, count: int) -> tuple[IntArray, SurfacePoints]:
    """Cut each face into r * r equal triangles, to get about `count` of much the same size.

    Returns each face's r, and the triangles' middles. Those of a face fill the rows of a square,
    whose far half holds the ones that stand on their tips; viewer/shaders.js looks them up so.
    """
    if not len(faces):
        return np.ones(len(points), np.int64), centers_of(np.arange(len(points)))
    areas = face_areas(points, faces)
    cuts = np.rint(np.sqrt(count * areas / (areas.sum() or 1))).clip(1).astype(np.int64)
    face = np.arange(len(faces)).repeat(cuts**2)
    own, first = cuts[face], (np.cumsum(cuts**2) - cuts**2)[face]
    row, column = np.divmod(np.arange(len(face)) - first, own)
    uv = (np.column_stack([column, row]) + 1 / 3) / own[:, None]
    uv = np.where((row + column < own)[:, None], uv, 1 - uv)
    return cuts, SurfacePoints(face, np.column_stack([1 - uv.sum(axis=1), uv]))


def texel_count(source: Shape) -> int:
    return TEXELS if source.texture else min(TEXELS, TEXELS_A_VERTEX * len(source.vertices))


def centers_of(faces: IntArray) -> SurfacePoints:
    return SurfacePoints(faces, np.full((len(faces), 3), 1 / 3))


def _of_vertices(shape: Shape, colors: FloatArray) -> Skin:
    colors = np.nan_to_num(colors, posinf=0).clip(0)
    white = next((full for full in (1, 255) if colors.max() <= 1.001 * full), colors.max())
    fractions = np.broadcast_to(colors / white, shape.vertices.shape)
    return lambda places: _at(shape, fractions, places)


def _at(shape: Shape, values: FloatArray, places: SurfacePoints) -> FloatArray:
    return places.interpolate(values, shape.faces) if len(shape.faces) else values[places.faces]


def _nearest(cloud: Shape, points: FloatArray) -> SurfacePoints:
    usable, known = (np.isfinite(each).all(axis=1) for each in (cloud.vertices, points))
    nearest = np.full(len(points), -1)
    nearest[known] = np.flatnonzero(usable)[KDTree(cloud.vertices[usable]).query(points[known])[1]]
    return centers_of(nearest)
