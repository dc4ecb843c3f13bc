"""A first look at each specimen, and the mesh that the mean starts from."""

from collections.abc import Collection, Mapping
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.geometry.graph import components
from shapecorr.geometry.remeshing import remesh
from shapecorr.geometry.repair.cleaning import LONG_BOUNDARY, clean
from shapecorr.geometry.repair.manifold import boundary_loops, fill_holes, manifold
from shapecorr.geometry.surface import Surface
from shapecorr.geometry.triangles import edge_keys, halfedges
from shapecorr.shape import Shape
from shapecorr.statistics.shape_distribution import most_typical, shape_distribution

VERTICES = 5000  # of a mean, by default
VERTEX_COUNTS = range(500, 100_001)


class Survey(NamedTuple):
    fingerprint: str
    scale: float  # sqrt(area)
    is_mesh: bool
    distribution: FloatArray
    part_names: tuple[str, ...] = ()
    openings: int = 0  # long boundaries, such as a crown's base or a break. Holes do not count
    handles: int = 0


def survey(shape: Shape) -> Survey:
    cleaned = clean(shape)
    is_mesh, distribution = len(shape.faces) > 0, shape_distribution(cleaned.surface)
    topology = _topology(cleaned.surface) if is_mesh else (0, 0)
    return Survey(
        shape.fingerprint, cleaned.scale, is_mesh, distribution, shape.part_names, *topology
    )


def usual_openings(surveys: Mapping[Path, Survey]) -> int:
    return median_low([each.openings for each in surveys.values() if each.is_mesh] or [0])


def seed_among(surveys: Mapping[Path, Survey], preferred: Collection[Path] = ()) -> Path:
    """The most typical mesh that is no more broken than most, nor has more handles.

    So neither the files' order nor a stray object decides.
    """
    openings = usual_openings(surveys)
    paths = [path for path, each in surveys.items() if each.is_mesh] or list(surveys)
    paths = [path for path in paths if surveys[path].openings <= openings]
    paths = [path for path in paths if path in preferred] or paths
    handles = median_low(surveys[path].handles for path in paths)
    paths = [path for path in paths if surveys[path].handles <= handles]
    return paths[most_typical(np.array([surveys[path].distribution for path in paths]))]


def seed_mesh(specimen: Shape, count: int, openings: int) -> Shape:
    """An even, outward manifold of about `count` vertices, open only at its longest boundaries."""
    cleaned = clean(specimen)
    points, faces = cleaned.surface.points, cleaned.surface.faces
    if len(faces):
        points, faces = remesh(*fill_holes(*manifold(points, faces), openings), count)
    else:
        points = points[cleaned.surface.sample(count).samples]
    seed = Shape(cleaned.outward(points), faces, name=specimen.name)
    seed.space = cleaned.shape.space
    return seed


def _topology(surface: Surface) -> tuple[int, int]:
    points, faces = surface.points, surface.faces
    lengths = boundary_loops(points, faces)[2]
    euler = len(points) - len(np.unique(edge_keys(faces))) + len(faces) + len(lengths)
    pieces = int(components(len(points), halfedges(faces)).max()) + 1
    return int(np.sum(lengths > LONG_BOUNDARY)), max(pieces - euler // 2, 0)
