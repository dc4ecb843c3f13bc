"""Artists' characters, remeshed once, with new proportions and their skeletons' poses."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from shapecorr.arrays import FloatArray
from tools.bodies.closest_point import anchor
from tools.bodies.mesh import Mesh, unit
from tools.bodies.remesh import decimated, shrink_wrap
from tools.bodies.skeleton import IDENTITY, MIRROR, Figure, rotation
from tools.bodies.warp import warped
from tools.families.family import FAMILY_SIZE, Family, Individual, coordinates
from tools.families.fusing import FUSED_SHARE, fused
from tools.families.gltf import Character, Clip

# Each character, and the file with its skeleton's clips. Those left out are for measuring:
# fox-cat, kaiju-t-rex, human-sintel, human-zombie and fish-whale.
CHARACTERS = {
    "bird-animations": "bird-animations",
    "bird-eagle": "bird-animations",
    "dragon-animations": "dragon-animations",
    "fox-animations": "fox-animations",
    "fox-dog": "fox-animations",
    "fox-horse": "fox-animations",
    "fox-panda": "fox-animations",
    "horse-animations": "horse-animations",
    "human-bunny": None,
    "human-female": None,
    "human-male": None,
    "kaiju-animations": "kaiju-animations",
    "shark-animations": "shark-animations",
    "snake-animations": "snake-animations",
    "spider-animations": "spider-animations",
}
# The people have no clips. These are the least and the most turn about x, y and z, on the left
# side, from a T-pose.
HUMAN_TURNS = {
    "spine": ((-8, -14, -8), (18, 14, 8)),
    "neck": ((-15, -25, -10), (20, 25, 10)),
    "head": ((-15, -25, -10), (20, 25, 10)),
    "upperarm": ((-40, -60, -95), (30, 20, 35)),
    "lowerarm": ((0, -120, 0), (0, 10, 0)),
    "hand": ((-40, -15, -40), (40, 15, 40)),
    "thigh": ((-85, -15, -10), (30, 20, 25)),
    "calf": ((-5, 0, 0), (110, 0, 0)),
    "foot": ((-20, -10, 0), (30, 10, 0)),
}
RIGHT_SIDE = re.compile(r"(?<=[_.])[rR](?=$|[_.\d])")
# Over sqrt(area).
CELL, FUSING_CELL, ASYMMETRY = 0.011, 0.014, 0.008
VERTEX_COUNT = 5500
# The most spread of a bone's logarithmic scale, and of its own turn in degrees.
MOST_VARIETY, MOST_JITTER = 0.22, 9
INHERITED = 0.6
CLEAR_ATTEMPTS, TOUCHING_ATTEMPTS, PROBE_COUNT = 2, 5, 400
# Over sqrt(area): probes touch if they were far apart at rest and are near now.
NEAR, FAR = 0.03, 0.12


def family(random: Generator, assets: Path) -> Family:
    name = list(CHARACTERS)[random.integers(len(CHARACTERS))]
    template, source = _remeshed(assets / "rigged" / f"{name}.glb"), CHARACTERS[name]
    clips = _clips(assets / "rigged" / f"{source}.glb") if source else []
    twins, variety, individuals = coordinates(template.skin), random.uniform(0, MOST_VARIETY), []
    for _ in range(FAMILY_SIZE):
        figure, fusing = _varied(template, variety, random), random.random() < FUSED_SHARE
        attempts = TOUCHING_ATTEMPTS if fusing else CLEAR_ATTEMPTS
        poses = [figure.posed(_rotations(figure, clips, random)) for _ in range(attempts)]
        contacts = [_contacts(figure.skin, pose) for pose in poses]
        posed = poses[np.argmax(contacts) if fusing else np.argmin(contacts)]
        individual = Individual(warped(posed, random), twins)
        if fusing:
            individual = fused(individual, random, FUSING_CELL, VERTEX_COUNT, shrink_wrap)
        individuals.append(individual)
    gaps, _ = KDTree(twins[:, :3]).query(twins[:, :3] @ MIRROR)
    return Family(individuals, symmetric=bool(gaps.mean() < ASYMMETRY))


def _varied(figure: Figure, variety: float, random: Generator) -> Figure:
    """Each bone longer or thicker, much like its parent and exactly like its twin."""
    draws = random.normal(0, variety, (len(figure.bones), 2))
    axes = np.zeros_like(figure.joints)
    for index, parent in enumerate(figure.parents[1:], 1):
        draws[index] = INHERITED * draws[parent] + (1 - INHERITED**2) ** 0.5 * draws[index]
        axes[parent] += figure.joints[index] - figure.joints[parent]
    ranks = {bone.lower(): rank for rank, bone in enumerate(figure.bones)}
    lefts = [ranks.get(RIGHT_SIDE.sub("l", bone), rank) for bone, rank in ranks.items()]
    lengths, girths = np.exp(draws[lefts]).T[:, :, None, None]
    along = unit(axes)[:, :, None] * unit(axes)[:, None]
    return figure.deformed(lengths * along + girths * (IDENTITY - along))


def _rotations(figure: Figure, clips: list[Clip], random: Generator) -> FloatArray:
    if clips:
        clip, phase = clips[random.integers(len(clips))], random.random()
        turns = {bone: frames[int(phase * len(frames))] for bone, frames in clip.items()}
    else:
        turns = {bone: human_turn(bone, random) for bone in figure.bones}
    jitters = random.normal(0, random.uniform(0, MOST_JITTER), (len(figure.bones), 3))
    pairs = zip(figure.bones, jitters, strict=True)
    return figure.chain({bone: turns.get(bone, IDENTITY) @ rotation(turn) for bone, turn in pairs})


def human_turn(bone: str, random: Generator) -> FloatArray:
    limits = HUMAN_TURNS.get(bone.split("_")[0])
    if limits is None:
        return IDENTITY
    least, most = np.array(limits)
    turn = rotation(least + random.beta(0.9, 1.1, 3) * (most - least))
    return MIRROR @ turn @ MIRROR if RIGHT_SIDE.search(bone) else turn


def _contacts(rest: Mesh, posed: Mesh) -> int:
    step = len(rest.vertices) // PROBE_COUNT
    before, after = (pdist(mesh.vertices[::step]) / rest.size for mesh in (rest, posed))
    return np.count_nonzero((before > FAR) & (after < NEAR))


@cache
def _remeshed(path: Path) -> Figure:
    figure = Character(path).figure()
    fine = shrink_wrap(figure.skin, CELL * figure.skin.size, np.random.default_rng(0))
    skin = decimated(fine, VERTEX_COUNT)
    weights = anchor(skin, figure.skin)[0].interpolate(figure.weights.toarray())
    # Pieces that have grown together may follow different bones, and would tear at the seam.
    weights = skin.diffuse(weights, (0.7,) * 2)
    return replace(figure, skin=skin, weights=sparse.csr_array(weights))


@cache
def _clips(path: Path) -> list[Clip]:
    return Character(path).clips()
