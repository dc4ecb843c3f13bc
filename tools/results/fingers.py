"""How many finger vertices land on the right finger, between characters and between poses.

python -m tools.results.fingers OPEN
"""

import sys
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from shapecorr import Correspondence, Matcher, Shape
from shapecorr.arrays import IntArray
from tools.bodies.skeleton import MIRROR, Figure, rotation
from tools.families.gltf import Character
from tools.families.kinds.rigged import human_turn

FINGERS = "thumb", "index", "middle", "ring", "pinky"
FIVE_FINGERED = "male", "female", "sintel"
MOST_CURL = 45  # degrees, at each joint of a finger


class Labelled(NamedTuple):
    shape: Shape
    fingers: IntArray  # (n,), from 1 to 10 by the bone that a vertex follows most, or else 0


def labelled(figure: Figure, name: str, random: Generator, *, posed: bool) -> Labelled:
    """Turned, and with its vertices shuffled."""
    skin = figure.posed(random_pose(figure, random)) if posed else figure.skin
    digits = [f"{finger}{side}" for side in "lr" for finger in FINGERS]
    names = [bone.split("_")[0] + bone[-1] for bone in figure.bones]
    of_bone = np.array([digits.index(each) + 1 if each in digits else 0 for each in names])
    order = random.permutation(len(skin.vertices))
    vertices = Rotation.random(rng=random).apply(skin.vertices[order])
    shape = Shape(vertices, np.argsort(order)[skin.faces], name=name)
    return Labelled(shape, of_bone[figure.weights.argmax(axis=1)][order])


def random_pose(figure: Figure, random: Generator) -> np.ndarray:
    turns = {bone: human_turn(bone, random) for bone in figure.bones}
    curls = {side: random.uniform(0, MOST_CURL) for side in "lr"}
    for bone in figure.bones:
        if bone.startswith(FINGERS[1:]):
            turn = rotation((0, 0, -curls[bone[-1]] * random.uniform(0.5, 1)))
            turns[bone] = turn if bone[-1] == "l" else MIRROR @ turn @ MIRROR
    return figure.chain(turns)


def pairs(folder: Path, seed: int = 0) -> Iterator[tuple[str, Labelled, Labelled]]:
    """The name of each pair's row, its source and its target."""
    random = np.random.default_rng(seed)
    names = (*FIVE_FINGERED, "bunny", "zombie")
    figures = {n: Character(folder / "rigged" / f"human-{n}.glb").figure() for n in names}
    resting = {n: labelled(figure, n, random, posed=False) for n, figure in figures.items()}
    posed = {n: labelled(figure, n, random, posed=True) for n, figure in figures.items()}
    for one, other in permutations(FIVE_FINGERED, 2):
        yield "two characters, at rest", resting[one], resting[other]
    for one, other in permutations(FIVE_FINGERED, 2):
        yield "two characters, one posed", resting[one], posed[other]
    for name in names:
        yield "two poses of one", resting[name], posed[name]
    for name in FIVE_FINGERED:
        yield "four digits onto five", resting["bunny"], resting[name]


def right_share(source: Labelled, target: Labelled, result: Correspondence) -> float:
    """Of the vertices on fingers that both shapes have."""
    counted = (source.fingers > 0) & np.isin(source.fingers, target.fingers)
    right = (result.vertex_map >= 0) & (target.fingers[result.vertex_map] == source.fingers)
    return 100 * float(right[counted].mean())


def main(folder: Path) -> None:
    matchers, rows = (Matcher(detail=()), Matcher()), dict[str, list[list[float]]]()
    for row, source, target in pairs(folder, seed=1):
        ends = [matchers[0].prepare(each.shape) for each in (source, target)]
        shares = [right_share(source, target, each.match(*ends)) for each in matchers]
        rows.setdefault(row, []).append(shares)
    print("| Pairs | Count | From the samples alone | With | Worst pair |\n|---|--:|--:|--:|--:|")
    for row, found in rows.items():
        (plain, zoomed), worst = np.mean(found, axis=0), np.min(found, axis=0)[1]
        print(f"| {row} | {len(found)} | {plain:.0f}% | {zoomed:.0f}% | {worst:.0f}% |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
