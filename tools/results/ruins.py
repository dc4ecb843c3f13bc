"""Specimens that are ruined on purpose, for an atlas to leave out.

Lengths are shares of sqrt(area). The limits in `groupwise/verdicts.py` were chosen with the
`TUNED_ON` kinds alone.
"""

from collections.abc import Callable

import numpy as np
from scipy.spatial import ConvexHull

from shapecorr import Shape
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.geometry.repair.subdivision import split_long_edges
from shapecorr.geometry.surface import Surface
from shapecorr.geometry.triangles import norms

Mesh = tuple[np.ndarray, np.ndarray]


def leak(surface: Surface, random: np.random.Generator) -> Mesh:
    """A patch swells into a ball of radius 0.17, as where a segmentation leaks."""
    site, radius, neck = _site(surface, random), 0.17, 0.07
    origin, normal = surface.points[site], surface.normals[site]
    points, faces, _ = split_long_edges(surface.points, surface.faces, 0.01)
    offsets = points - origin
    inside = norms(offsets) < neck
    along = offsets[inside] - np.outer(offsets[inside] @ normal, normal)
    angles = (np.pi - np.arcsin(neck / radius)) * norms(offsets[inside])[:, None] / neck
    sideways = along / (norms(along)[:, None] + 1e-12)
    ball = np.sin(angles) * sideways + (np.cos(angles) + np.cos(np.arcsin(neck / radius))) * normal
    points = points.copy()
    points[inside] += radius * ball - along
    return points, faces


def lumps(surface: Surface, random: np.random.Generator) -> Mesh:
    """Heights of 0.015, at a wavelength of 0.1."""
    heights = 0.015 * _waves(surface.points, 0.1, random)
    return surface.points + heights[:, None] * surface.normals, surface.faces


def crushed(surface: Surface, random: np.random.Generator) -> Mesh:
    """To a third of its length, as with a wrong spacing of the slices."""
    return surface.points @ _axes(surface) * [1, 1, 1 / 3], surface.faces


def spikes(surface: Surface, random: np.random.Generator) -> Mesh:
    heights = 0.12 * (random.random(len(surface)) < 150 / len(surface))
    return surface.points + heights[:, None] * surface.normals, surface.faces


def slipped(surface: Surface, random: np.random.Generator) -> Mesh:
    """Each of twelve slabs is shifted by 0.04 either way, as if the patient had moved."""
    points = surface.points @ _axes(surface)
    slab = np.digitize(points[:, 2], np.linspace(points[:, 2].min(), points[:, 2].max(), 13)[1:-1])
    return points + (random.normal(0, 0.04, (12, 3)) * [1, 1, 0])[slab], surface.faces


def doubled(surface: Surface, random: np.random.Generator) -> Mesh:
    """Two specimens that touch were taken for one."""
    points = surface.points @ _axes(surface)
    other = points * [1, -1, -1] + [0, 0.6 * np.ptp(points[:, 1]), 0.2 * np.ptp(points[:, 2])]
    return np.vstack([points, other]), np.vstack([surface.faces, surface.faces + len(points)])


def snapped(surface: Surface, random: np.random.Generator) -> Mesh:
    """One half is glued back on at a right angle."""
    x, y, z = (surface.points @ _axes(surface)).T
    angles = np.pi / 2 * np.clip(z / 0.1 + 0.5, 0, 1)
    cos, sin = np.cos(angles), np.sin(angles)
    return np.column_stack([x, cos * y - sin * z, sin * y + cos * z]), surface.faces


def wrapped(surface: Surface, random: np.random.Generator) -> Mesh:
    """The convex hull: every hollow is filled."""
    return surface.points, ConvexHull(surface.points).simplices.astype(np.int64)


def noise(surface: Surface, random: np.random.Generator) -> Mesh:
    return surface.points + random.normal(0, 0.015, surface.points.shape), surface.faces


TUNED_ON, HELD_OUT = (leak, lumps, crushed, spikes), (slipped, doubled, snapped, wrapped, noise)


def ruined(shape: Shape, kind: Callable[..., Mesh], seed: int) -> Shape:
    cleaned = clean(shape)
    points, faces = kind(cleaned.surface, np.random.default_rng(seed))
    return Shape(cleaned.outward(points), faces)


def _axes(surface: Surface) -> np.ndarray:
    """A rotation, whose last column is the longest axis."""
    axes = np.linalg.eigh(np.cov(surface.points.T, aweights=surface.areas))[1]
    return axes * np.linalg.det(axes)


def _site(surface: Surface, random: np.random.Generator) -> int:
    """A point that faces away from the centre."""
    outward = np.vecdot(surface.points, surface.normals) / norms(surface.points)
    return int(random.choice(np.flatnonzero(outward > 0.9)))


def _waves(points: np.ndarray, wavelength: float, random: np.random.Generator) -> np.ndarray:
    """Of unit variance."""
    directions = random.normal(size=(32, 3))
    phases = (
        2 * np.pi * (points @ (directions.T / norms(directions)) / wavelength + random.random(32))
    )
    return np.sin(phases).sum(axis=1) / 4
