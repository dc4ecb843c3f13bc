"""A few pairs of every kind, all from the shapes and halves that settings may be chosen on."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from shapecorr import Shape, load
from shapecorr.datasets.ground_truth import Annotated
from shapecorr.formats.landmarks.files import read_landmarks
from tools.families.gltf import Character
from tools.results import sets, specimens
from tools.results.defects import cut, one_side
from tools.results.hard_sets import hard_sets
from tools.results.trials import Case, Trial

SAME_SKELETON = (
    ("human-male", "human-bunny"),
    ("fox-cat", "fox-panda"),
    ("human-sintel", "human-zombie"),
    ("bird-base", "bird-eagle"),
    ("kaiju-base", "kaiju-t-rex"),
    ("fish-shark", "fish-whale"),
)


def tuning_sets(data: Path, characters: Path) -> Iterator[tuple[str, list[Trial]]]:
    """`characters` holds the rigged characters that the model card credits."""
    people = sets.ring(sets.remeshed(data / "faust_r", "off/*0[0-7]?.off"), 12)
    animals = sets.ring(sets.remeshed(data / "smal_r", "shapes_train/*"), 24)
    yield "people", sets.trials(people)
    yield "animals", sets.trials(animals)
    yield "cats", sets.trials(sets.ring(sets.remeshed(data / "tosca_r", "off/cat*.off"), 10))
    yield "cut animals", sets.trials(sets.damaged(animals[::-1], cut))
    yield "animals from one side", sets.trials(sets.damaged(animals[12:], one_side))
    for name, trials in hard_sets(data, scaled=False):
        yield name, trials[::2]
    for name, trials in specimens.trials(data):
        if name.startswith("specimens"):
            yield name.removeprefix("specimens: "), trials[::2]
    kinds = [[*pairwise(sorted(each.glob("*.ply")))] for each in sorted(data.glob("shrec07/*/"))]
    pairs = [pair for some in zip(*kinds, strict=False) for pair in some]
    yield "shrec07", [partial(_case, _with_landmarks, *pair) for pair in pairs]
    files = [[characters / f"rigged/{name}.glb" for name in pair] for pair in SAME_SKELETON]
    yield "characters", [partial(_characters, *pair) for pair in files]


def _case(read, *files: Path) -> Case:
    return Case.of(*map(read, files), scaled=True)


def _with_landmarks(mesh: Path) -> Annotated:
    shape = load(mesh)
    return _marked(shape, read_landmarks(mesh.with_suffix(".csv"), shape).points)


def _characters(*files: Path) -> Case:
    """The truth is coarse, and shows only gross errors: the vertex nearest to each joint."""
    figures = [Character(each).figure() for each in files]
    bones = sorted(set(figures[0].bones[1:]) & set(figures[1].bones[1:]))
    marked = (
        _marked(Shape(f.skin.vertices, f.skin.faces), f.joints[[*map(f.bones.index, bones)]])
        for f in figures
    )
    return Case.of(*marked, scaled=True)


def _marked(shape: Shape, points: np.ndarray) -> Annotated:
    known = np.flatnonzero(np.isfinite(points[:, 0]))
    return Annotated(shape, KDTree(shape.vertices).query(points[known])[1], known)
