"""Sculpted heads with hair, on a neck, on shoulders or on a pedestal."""

from functools import partial

import numpy as np
from numpy.random import Generator

from shapecorr.arrays import FloatArray
from tools.bodies.mesh import Mesh, unit
from tools.bodies.remesh import voxel_remesh
from tools.bodies.skeleton import UP, rotation
from tools.bodies.warp import warped, waves
from tools.families.characters import physiques
from tools.families.characters.mannequin import HEAD, Box, Worn
from tools.families.characters.outfits import headwear
from tools.families.family import Family, Individual
from tools.families.fusing import fused
from tools.families.lofts import lathe, placed
from tools.families.traits import Traits, family_traits, ratio

CELL, VERTEX_COUNT = 0.0115, 5000
MAGNIFICATION = 2.5  # of the template, so that a bust has about unit area there
# On the template, whatever is below the neck lies on this ellipsoid.
BASE = Box(np.array([0, -0.27, 0]), np.array([0.22, 0.13, 0.13]))


def family(random: Generator) -> Family:
    return Family([_bust(traits, random) for traits in family_traits(random)], symmetric=True)


def _bust(traits: Traits, random: Generator) -> Individual:
    body = physiques.person(random, 13_000)
    head, on_head = body.box(*HEAD), body.figure.share(*HEAD) >= 0.5
    twins = body.twins.copy()
    twins[:, :3] = MAGNIFICATION * (twins[:, :3] - np.median(twins[on_head, :3], axis=0) * UP)
    height = head.radii[1]
    depth, width = height * traits.size(1.1, 3), height * traits.size(0.8, 2.3)
    worn = [Worn(shell, "head", HEAD) for shell in headwear(head, 0.55, random)]
    worn += [Worn(_curls(head, random), "head", HEAD)] * (random.random() < 0.65)
    floor = head.center[1] - depth
    foot = height * traits.size(0.5, 1.2) * (random.random() < 0.35)
    if foot:
        profile = [(0, -1), (1, -1), (1, -0.7), (ratio(random, 0.4, 1), -0.4), (0.7, 0.5), (0, 0.5)]
        center = np.array([0, floor, body.figure.joint["head"][2]])
        pedestal = placed(lathe(profile, 16, random.choice([2, 30])), center, foot)
        worn.append(Worn(pedestal, "spine", ("spine",)))
    bare = len(twins)
    body = body._replace(twins=twins).wearing(worn)

    turns = {"head": rotation(random.normal(0, (6, 14, 4)))}
    turns |= {"upperarm_l": rotation([0, 0, -75]), "upperarm_r": rotation([0, 0, 75])}
    posed = body.figure.posed(body.figure.chain(turns))
    is_skin, (x, y, _) = np.arange(len(posed.vertices)) < bare, posed.vertices.T
    near = ~is_skin | ((y > floor - 0.6 * height) & (np.abs(x) < width + 0.6 * height))
    posed = Mesh(posed.vertices, posed.faces[near[posed.faces].any(axis=1)])
    slant = random.choice([0, 0, 0.4, 0.8])

    def beyond(x: FloatArray, y: FloatArray, z: FloatArray) -> FloatArray:
        cut = np.maximum(floor + slant * (np.abs(x) - 0.7 * height).clip(0) - y, np.abs(x) - width)
        stand = np.maximum(np.hypot(x, z - body.figure.joint["head"][2]) - foot, floor - foot - y)
        return np.minimum(cut, stand) if foot else cut

    below = body.figure.share(*HEAD) < 0.5
    marked = Individual(posed, np.column_stack([body.twins, below]))
    mesh, twins = fused(
        marked, random, CELL, VERTEX_COUNT, partial(voxel_remesh, cut=beyond), np.inf
    )
    base, twins = twins[:, 6] > 0.5, twins[:, :6]
    if base.any():
        points = mesh.vertices[base]
        out = unit(
            (points - (points.min(axis=0) + points.max(axis=0)) / 2) / np.ptp(points, axis=0)
        )
        twins[base] = np.hstack([BASE.center + BASE.radii * out, out])
    folds = waves(mesh.vertices, ratio(random, 0.06, 0.15) * mesh.size, random)[:, :1]
    relief = random.uniform(0, 0.004) * mesh.size * base[:, None] * folds * mesh.normals
    return Individual(warped(mesh.moved(mesh.vertices + relief), random), twins)


def _curls(head: Box, random: Generator) -> Mesh:
    angles = np.linspace(-np.pi / 2, np.pi / 2, 25)
    cap = lathe(np.column_stack([np.cos(angles), np.sin(angles)]), 48)
    depths = 1 + random.uniform(0.02, 0.06) * waves(cap.vertices, ratio(random, 0.3, 0.6), random)
    cap = placed(
        cap.moved(cap.vertices * depths[:, :1]), (0, 0.3, -0.2), ratio(random, 0.9, 1.2, 3)
    )
    return placed(cap, *head)
