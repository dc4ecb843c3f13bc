"""One labelled body: physique, clothes, pose, triangulation and noise, in that order."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from shapecorr.arrays import IntArray
from tools.bodies.closest_point import anchor
from tools.bodies.clothing import dressed
from tools.bodies.joints import bone_rotations
from tools.bodies.mesh import Mesh
from tools.bodies.physique import HAND, random_physique, scaled, stylised
from tools.bodies.pose import SPREAD_EAGLE, random_pose
from tools.bodies.remesh import decimated, voxel_remesh
from tools.bodies.skeleton import IDENTITY, Figure
from tools.bodies.template import Template
from tools.bodies.warp import scanned, warped

STYLISED_SHARE, DRESSED_SHARE, WARPED_SHARE = 0.25, 0.4, 0.7
NATIVE_SHARE, FUSED_SHARE, DECIMATED_SHARE = 0.15, 0.3, 0.3
# Over sqrt(area). These give about 14,000 to 9,000 vertices.
CELLS = (0.0105, 0.013)
DECIMATED_COUNTS = (4000, 8000)
# Hands are remeshed larger than life, or the fingers would come out webbed.
HAND_MAGNIFICATION = 1.8
GRID_ATTEMPTS = 20


class Body(NamedTuple):
    mesh: Mesh
    labels: IntArray  # (n,) the reference's vertex for each vertex, or -1


def random_body(template: Template, seed: int, index: int) -> Body:
    random = np.random.default_rng([seed, index])
    figure = template.figure(*random_physique(random, template.local_changes))
    if random.random() < STYLISED_SHARE:
        figure = stylised(figure, random)
    if random.random() < DRESSED_SHARE:
        figure = dressed(figure, random)
    posed = figure.posed(random_pose(figure, random))
    if random.random() < WARPED_SHARE:
        posed = warped(posed, random)

    kind, cell = random.random(), random.uniform(*CELLS)
    count = int(random.integers(*DECIMATED_COUNTS)) if random.random() < DECIMATED_SHARE else None
    if kind < NATIVE_SHARE:
        mesh, labels = Body(posed, np.arange(len(posed.vertices)))
    elif kind < NATIVE_SHARE + FUSED_SHARE:
        mesh, labels = fused(posed, cell, count, random)
    else:
        mesh, labels = remeshed(figure, posed, cell, count, random)
    return Body(scanned(mesh, random), labels)


def fused(posed: Mesh, cell: float, count: int | None, random: Generator) -> Body:
    """Remeshed as it stands, so that whatever touches grows together, as in a scan."""
    mesh = _retriangulated(posed, cell, count, random)
    anchors, distances = anchor(mesh, posed)
    return Body(mesh, np.where(distances < cell * posed.size, anchors.nearest_vertices(posed), -1))


def remeshed(
    figure: Figure, posed: Mesh, cell: float, count: int | None, random: Generator
) -> Body:
    """Remeshed with the limbs apart and then carried into the pose, so that nothing fuses."""
    magnified = scaled(figure, {HAND: HAND_MAGNIFICATION * IDENTITY})
    spread = magnified.deformed(bone_rotations(magnified, SPREAD_EAGLE)).skin
    mesh = _retriangulated(spread, cell, count, random)
    anchors, _ = anchor(mesh, spread)
    # Vertices that bridged a crease land on one spot; smoothing parts them again.
    return Body(mesh.moved(anchors.positions(posed)).smoothed(1), anchors.nearest_vertices(posed))


def _retriangulated(mesh: Mesh, cell: float, count: int | None, random: Generator) -> Mesh:
    # Marching cubes and decimation each pinch an edge now and then. The cure is another grid
    # for the first, and the undecimated mesh for the second.
    for _ in range(GRID_ATTEMPTS):
        fine = voxel_remesh(mesh, cell * mesh.size, random)
        if not fine.is_watertight():
            continue
        coarse = decimated(fine, count) if count else fine
        return coarse if coarse.is_watertight() else fine
    raise RuntimeError(f"None of {GRID_ATTEMPTS} grids gave a watertight surface.")
