"""A prepared shape, or a region of one, resampled for the pair network."""

from typing import NamedTuple

import numpy as np

from shapecorr.arrays import BoolArray, IntArray
from shapecorr.geometry.graph import components
from shapecorr.geometry.repair.subdivision import split_long_edges
from shapecorr.geometry.surface import Surface
from shapecorr.geometry.triangles import boundary_vertices, face_areas, halfedges
from shapecorr.matching.nearest import nearest
from shapecorr.matching.prepared import NORMAL_WEIGHT, SPACING, Prepared
from shapecorr.models.pair.tokens import LONGEST_EDGE, Sketch, sketch

MARGIN = 1.5 * SPACING


class Outline(NamedTuple):
    shape: Prepared
    sketch: Sketch
    extent: float  # its sqrt(area), where the shape has one
    samples: IntArray  # the shape's sample at each point of the sketch


def outline(shape: Prepared, first: int | None = None) -> Outline:
    """`first` is the sample that the tokens spread from; the network errs differently on each."""
    drawn = sketch(shape.samples, shape.boundary, first)
    return Outline(shape, drawn, 1.0, drawn.sampling.samples)


def close_up(shape: Prepared, region: BoolArray) -> Outline:
    """The largest piece of a mesh's samples `region` (n,), in the detail of the mesh itself."""
    surface, cell = shape.cleaned.surface, shape.sampling.cell
    surface = surface.mirrored() if shape.mirrored else surface
    region = shape.distances[region].min(axis=0) < MARGIN
    faces = surface.faces[region[cell[surface.faces]].any(axis=1)]
    piece = components(len(surface), halfedges(faces))[faces[:, 0]]
    areas = np.bincount(piece, face_areas(surface.points, faces))
    used, faces = np.unique(faces[piece == areas.argmax()], return_inverse=True)
    extent = float(np.sqrt(areas.max()))
    points, faces, _ = split_long_edges(
        surface.points[used] / extent, faces.reshape(-1, 3), LONGEST_EDGE
    )
    boundary = boundary_vertices(faces, len(points))
    drawn = sketch(Surface.of_mesh(points, faces), boundary)
    oriented = np.hstack([extent * drawn.surface.points, NORMAL_WEIGHT * drawn.surface.normals])
    return Outline(shape, drawn, extent, nearest(oriented, shape.oriented(NORMAL_WEIGHT)))
