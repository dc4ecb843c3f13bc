"""A first look at each specimen, and the choice of the mesh that the mean starts from."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.geometry.repair.welding import proper_faces
from shapecorr.shape import Shape
from shapecorr.statistics.shape_distribution import most_typical, shape_distribution

MOST_VERTICES = 40_000  # of a mean, unless the user's template has more


class Survey(NamedTuple):
    fingerprint: str
    scale: float  # sqrt(area)
    is_mesh: bool
    distribution: FloatArray
    part_names: tuple[str, ...] = ()


def survey(shape: Shape) -> Survey:
    cleaned = clean(shape)
    is_mesh, distribution = len(shape.faces) > 0, shape_distribution(cleaned.surface)
    return Survey(shape.fingerprint, cleaned.scale, is_mesh, distribution, shape.part_names)


def seed_among(surveys: Mapping[Path, Survey]) -> Path:
    """The most typical mesh, so that neither the files' order nor a stray object decides."""
    paths = [path for path, each in surveys.items() if each.is_mesh] or list(surveys)
    return paths[most_typical(np.array([surveys[path].distribution for path in paths]))]


def seed_mesh(specimen: Shape) -> Shape:
    """Welded, wound outward, without debris, and neither very coarse nor very fine."""
    cleaned = clean(specimen)
    points, faces = cleaned.surface.points, cleaned.surface.faces
    if len(points) > MOST_VERTICES:
        samples, cell = cleaned.surface.sample(MOST_VERTICES)
        points, faces = points[samples], cell[faces][proper_faces(cell[faces])]
    seed = Shape(cleaned.outward(points), faces, name=specimen.name)
    seed.space = cleaned.shape.space
    return seed
