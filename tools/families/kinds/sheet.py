"""Open surfaces with relief: tooth crowns, masks and cloth. Each is a map of the unit disc."""

from functools import cache

import numpy as np
from numpy.random import Generator
from scipy.spatial import Delaunay

from shapecorr.arrays import FloatArray
from tools.bodies.mesh import Mesh
from tools.bodies.skeleton import FORWARD, rotation
from tools.bodies.warp import warped
from tools.families.family import Family, Individual, coordinates
from tools.families.traits import Traits, family_traits

RINGS = 37
MOST_FOLDS = 3


def family(random: Generator) -> Family:
    plan = (crown, mask, cloth)[random.integers(3)]
    shapes = [plan(traits) for traits in family_traits(random)]
    twins = coordinates(_disc().moved(np.mean(shapes, axis=0)))
    meshes = [_disc().moved(_bent(shape, random) if plan is cloth else shape) for shape in shapes]
    return Family([Individual(warped(mesh, random), twins) for mesh in meshes], plan is mask)


def crown(traits: Traits) -> FloatArray:
    """A squarish dome with a ring of unequal cusps around a basin."""
    heights, count = (
        _bump(0, 0, 0.16, 0.16) * -traits.between(0.05, 0.2),
        traits.shared.integers(2, 6),
    )
    for cusp in range(count):
        angle = 2 * np.pi * (cusp + traits.shared.uniform(0, 0.5) + traits.between(0, 0.12)) / count
        reach, width = traits.near(0.33, 0.45, 1.1), traits.near(0.11, 0.18, 1.15)
        height = traits.near(0.15, 0.4, 1.3)
        heights += height * _bump(reach * np.cos(angle), reach * np.sin(angle), width, width)
    dome = _dome(traits.between(88, 105))
    dome /= np.linalg.norm(dome, traits.near(2.6, 3.5, 1.15), axis=1, keepdims=True)
    heights += _scattered(traits, 8, 0.06, (0.06, 0.15))
    return dome * (1 + heights[:, None]) * [traits.near(1, 1.35, 1.1), 1, traits.size(0.7, 0.95)]


def mask(traits: Traits) -> FloatArray:
    eyes, mouth = traits.between(0.15, 0.28), -traits.between(0.36, 0.48)
    apart = traits.between(0.22, 0.32)
    features = [  # height, x, y, width, length
        (traits.size(0.12, 0.4), 0, -0.1, traits.size(0.07, 0.12), 0.09),
        (traits.size(0.05, 0.12), 0, 0.08, 0.05, 0.14),
        (-traits.size(0.08, 0.18), apart, eyes, 0.12, 0.08),
        (traits.size(0.03, 0.1), apart, eyes + 0.15, 0.18, 0.06),
        (traits.size(0.02, 0.12), 0.4, -0.12, 0.15, 0.15),
        (traits.size(0.04, 0.14), 0, mouth, 0.2, 0.1),
        (-traits.size(0.04, 0.15), 0, mouth, traits.size(0.13, 0.22), 0.035),
        (traits.size(0.05, 0.2), 0, -0.75, 0.17, 0.12),
    ]
    heights = sum(
        height * np.maximum(_bump(x, *rest), _bump(-x, *rest)) for height, x, *rest in features
    )
    dome = _dome(traits.near(55, 75, 1.15)) * (1 + heights[:, None])
    dome[:, 0] *= traits.size(0.65, 0.9) * (1 + traits.between(0, 0.25) * dome[:, 1])
    return dome


def cloth(traits: Traits) -> FloatArray:
    """A flat piece, embossed, with an outline that has no symmetry."""
    x, y, _ = _disc().vertices.T
    angles, radii = np.arctan2(y, x), np.hypot(x, y)
    outline = np.zeros(len(x))
    for lobes in range(2, 7):
        wave = np.cos(lobes * angles + traits.shared.uniform(0, 2 * np.pi))
        outline += traits.near(0.1, 0.4, 1.2) / lobes * wave
    spread = np.exp(radii * outline)
    heights = _scattered(traits, 9, traits.near(0.04, 0.14, 1.2), (0.07, 0.2))
    return np.column_stack([traits.near(1, 1.5, 1.1) * spread * x, spread * y, heights])


def _bent(flat: FloatArray, random: Generator) -> FloatArray:
    """Rolled and folded along parallel lines, which stretches nothing."""
    turn = rotation(random.uniform(0, 360) * FORWARD)
    x, y, z = (flat @ turn).T
    stations, step = np.linspace(x.min(), x.max(), 200, retstep=True)
    angles = random.normal(0, 0.7) * stations
    for place in random.uniform(-0.8, 0.8, random.integers(MOST_FOLDS + 1)):
        angles += random.uniform(-0.8, 0.8) * np.tanh(
            (stations - place) / random.uniform(0.15, 0.4)
        )
    tangents = np.exp(1j * angles)
    section = np.interp(x, stations, step * tangents.cumsum())
    section += 1j * z * np.interp(x, stations, tangents)
    return np.column_stack([section.real, y, section.imag])


def _scattered(
    traits: Traits, count: int, height: float, widths: tuple[float, float]
) -> FloatArray:
    """(n,): bumps and dents at places that the family shares."""
    heights = np.zeros(len(_disc().vertices))
    for x, y, sign in traits.shared.uniform(-0.75, 0.75, (count, 3)):
        bump = _bump(x, y, traits.near(*widths, 1.2), traits.near(*widths, 1.2))
        heights += np.sign(sign) * height * traits.size(0.6, 1.4) * bump
    return heights


def _bump(x: float, y: float, width: float, length: float) -> FloatArray:
    offsets = (_disc().vertices[:, :2] - [x, y]) / [width, length]
    return np.exp(-np.vecdot(offsets, offsets) / 2)


def _dome(degrees: float) -> FloatArray:
    """The cap of the unit sphere within an angle of the z axis."""
    flat = np.radians(degrees) * _disc().vertices[:, :2]
    angles = np.linalg.norm(flat, axis=1, keepdims=True)
    return np.hstack([flat * np.sinc(angles / np.pi), np.cos(angles)])


@cache
def _disc() -> Mesh:
    rings = [
        ring * np.exp(2j * np.pi * np.arange(6 * ring) / (6 * ring)) for ring in range(1, RINGS + 1)
    ]
    points = np.concatenate([[0], *rings]) / RINGS
    vertices = np.column_stack([points.real, points.imag, np.zeros(len(points))])
    return Mesh(vertices, Delaunay(vertices[:, :2]).simplices.astype(np.int64))
