"""A pattern that shows a map: the checker of Monti et al. 2017, Figure 7."""

from dataclasses import replace

import numpy as np

from shapecorr.formats.materials.appearance import Appearance, Layout, Material, Pixels
from shapecorr.geometry.repair.cleaning import normalized
from shapecorr.geometry.triangles import vertex_areas
from shapecorr.shape import Shape

SQUARES, SQUARE_SIZE = 32, 32  # along the shape's length; texels
HUE_PHASES = np.array([0, 1, 2]) / 3  # of red, green and blue
ALIGNED = 0.95  # the cosine within which a principal axis is taken to mean one of the file's own


def checkered(shape: Shape, layout: Layout) -> Appearance:
    """Project the pattern through the shape from its broadest side, which leaves no seams."""
    vertices, usable, _, _ = normalized(shape.vertices)
    areas = vertex_areas(vertices, shape.faces[usable[shape.faces].all(axis=1)])
    axes = np.linalg.eigh(np.cov(vertices.T, aweights=areas, ddof=0))[1].T[1:]
    nearest = np.eye(3)[np.abs(axes).argmax(axis=1)]
    cosines = (axes * nearest).sum(axis=1)
    axes = nearest if np.abs(cosines).min() > ALIGNED else axes * np.sign(cosines)[:, None]

    flat = vertices @ axes.T
    low, high = flat[areas > 0].min(axis=0), flat[areas > 0].max(axis=0)
    uvs = 0.5 + 0.99 * (flat - (low + high) / 2) / (high - low).max()
    slots = np.zeros_like(layout.slots)
    projected = replace(layout, uvs=uvs[shape.faces], slots=slots, names=["checker"], tangents=None)
    return Appearance(projected, [Material(_pattern())])


def _pattern() -> Pixels:
    """Hue runs along the shape and the pale squares darken across it, so no two places agree."""
    row, column = np.indices((SQUARES, SQUARES))[..., None]
    hues = 0.52 + 0.42 * np.cos(2 * np.pi * (0.85 * row / SQUARES - HUE_PHASES))
    pale = 1 - 0.8 / (1 + np.exp((SQUARES / 2 - column) / 2))
    colors = np.where((row + column) % 2, hues, pale)
    squares = np.rint(255 * np.dstack([colors, np.ones_like(pale)])).astype(np.uint8)
    return squares.repeat(SQUARE_SIZE, axis=0).repeat(SQUARE_SIZE, axis=1)
