"""A first look at each specimen, and the choice of the mesh that the mean starts from."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.errors import ShapecorrWarning
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.geometry.repair.welding import proper_faces
from shapecorr.shape import Shape
from shapecorr.statistics.shape_distribution import most_typical, shape_distribution
from shapecorr.workflows.landmarks.templates import listed
from shapecorr.workflows.part_choice import PartChoice

MOST_VERTICES = 40_000  # of a mean, unless the user's template has more
GAP_BETWEEN_UNITS = 4  # what is left of a factor of ten between specimens that vary in size


class Survey(NamedTuple):
    fingerprint: str
    scale: float  # sqrt(area)
    is_mesh: bool
    distribution: FloatArray
    part_names: tuple[str, ...] = ()


def survey(parts: PartChoice, path: Path) -> Survey:
    cleaned = clean(shape := parts.load(path))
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


def warn_of_units(surveys: Mapping[Path, Survey]) -> str:
    """Returns the warning, if there is one. Sizes may truly differ this much, so it is no error."""
    paths = sorted(surveys, key=lambda path: surveys[path].scale)
    scales = np.array([surveys[path].scale for path in paths])
    cut = int(np.argmax(scales[1:] / scales[:-1])) + 1
    if scales[cut] < GAP_BETWEEN_UNITS * scales[cut - 1]:
        return ""
    ratio = float(f"{np.median(scales[cut:]) / np.median(scales[:cut]):.2g}")
    odd, word = (paths[:cut], "smaller") if 2 * cut < len(paths) else (paths[cut:], "larger")
    message = (
        f"{listed([path.name for path in odd])}: about {ratio:,g} times {word} than the other "
        "specimens, as if the units were mixed. That leaves the shapes right and the centroid "
        "sizes wrong. Save all in the same units."
    )
    warnings.warn(message, ShapecorrWarning, stacklevel=4)
    return message
