"""Stand-ins for bones, heads and ears. Individuals of one kind share their vertex order."""

import numpy as np

from tests import shapes
from tests.matching.pairs import part_of
from tools.results.specimens import capped

KNOBS = [[1, 0, 2.2], [-0.6, 0.7, 1.8], [0.2, -1, 1], [1, 0.6, -2], [-1, 0.3, -2.5]]


def bumps(points, centers, heights, width):
    squared = ((points[:, None] - np.array(centers)) ** 2).sum(axis=2)
    return np.exp(-squared / width**2) @ np.array(heights)


def varied(vertices, individual):
    """By a smooth bend of space."""
    return vertices + 0.05 * individual * np.sin(1.3 * vertices[:, [1, 2, 0]] + individual)


def bone(individual=0):
    """A shaft along z from -2 to 2, with unlike knobs at its ends."""
    sphere, faces = shapes.icosphere(18)
    knobs = KNOBS / np.linalg.norm(KNOBS, axis=1, keepdims=True)
    girth = 0.3 + 0.5 * sphere[:, 2] ** 4 + bumps(sphere, knobs, [1.3, 0.7, 0.3, 0.9, 0.6], 0.3)
    vertices = sphere * np.column_stack([girth, girth, np.full(len(girth), 2)])
    return shapes.Mesh(varied(vertices, individual), faces)


def fragment(level, cap, individual=1):
    """The bone above a level, and the bone's vertices that it starts with."""
    whole = bone(individual)
    mesh, kept = part_of(whole, bone().vertices[:, 2] > level)
    return shapes.Mesh(*capped(*mesh)) if cap else mesh, kept


def hollow(mesh, depth):
    """With an inner wall, joined to the outer round the hole that its first triangle leaves."""
    (vertices, faces), count = mesh, len(mesh.vertices)
    inner = vertices * [1 - depth, 1 - depth, 1 - depth / 5]
    a, b = faces[0], np.roll(faces[0], -1)
    tunnel = np.column_stack([a, b, b + count]), np.column_stack([a, b + count, a + count])
    walls = faces[1:], faces[1:, ::-1] + count
    return shapes.Mesh(np.vstack([vertices, inner]), np.vstack([*walls, *tunnel]))


def head(individual=0, lopsided=0.0):
    """Facing z, and symmetric in x unless one cheek is swollen."""
    sphere, faces = shapes.icosphere(18)
    features = [[0, 0, 1], [0.35, 0.3, 0.9], [-0.35, 0.3, 0.9], [0, -0.65, 0.75], [0.5, -0.3, 0.8]]
    radii = 1 + bumps(sphere, features, [0.35, -0.15, -0.15, 0.2, lopsided], 0.2)
    proportions = np.array([0.8, 1.1, 1]) + individual * np.array([0.03, -0.03, 0.02])
    return shapes.Mesh(sphere * radii[:, None] * proportions, faces)


def ear(margin=1.0, size=50, noise=0.0, wart=(9, 9)):
    """A relief on a sheet, which goes on flat for a margin."""
    grid, faces = shapes.plane(size)
    points = (2 * (grid - grid.min(axis=0)) / np.ptp(grid[:, 0]) - [1, 1, 0]) * margin
    ring = np.hypot(points[:, 0], 0.8 * points[:, 1])
    heights = 0.2 * np.exp(-(((ring - 0.6) / 0.12) ** 2)) * (1 + np.tanh(5 * points[:, 0])) / 2
    heights += bumps(points, [[-0.2, -0.25, 0], [-0.55, 0.55, 0]], [-0.3, 0.15], 0.2)
    heights += bumps(points, [[*wart, 0]], [0.012], 0.08)
    heights += np.random.default_rng(0).normal(0, noise, len(heights))
    return shapes.Mesh(np.column_stack([0.7 * points[:, 0], points[:, 1], heights]), faces)
