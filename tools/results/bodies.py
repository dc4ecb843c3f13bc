"""Files of several real bones, each of which is changed and moved on its own.

python -m tools.results.bodies DATA
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from shapecorr import Shape, load, match
from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import held_warnings
from shapecorr.geometry.triangles import face_areas

GAP = 0.01  # between bones, whose sqrt(area) is about one
CHANGE = 0.02  # the amplitude of the warp that stands for another individual

Bones = dict[int, tuple[FloatArray, IntArray]]


def packed(bones: Bones, random: Generator) -> Bones:
    """Each is pushed towards the first from its own side, until it nearly touches another."""
    sides, placed = np.vstack([np.zeros(3), np.eye(3), -np.eye(3)]), Bones()
    for number, (vertices, faces) in bones.items():
        if placed:
            tree, side = KDTree(np.vstack([v for v, _ in placed.values()])), sides[number]
            vertices = vertices + 3 * side + random.normal(0, 0.02, 3)
            for _ in range(12):
                vertices = vertices - side * (tree.query(vertices[::5])[0].min() - GAP)
        placed[number] = vertices, faces
    return placed


def changed(vertices: FloatArray, degrees: float, random: Generator) -> FloatArray:
    waves = np.sin(vertices @ random.normal(0, 4, (3, 3)) + random.uniform(0, 6, 3))
    axis = random.normal(size=3)
    turn = Rotation.from_rotvec(degrees * axis / np.linalg.norm(axis), degrees=True)
    return turn.apply(vertices * random.uniform(0.93, 1.07, 3) + CHANGE * waves)


def joined(bones: Bones) -> Shape:
    firsts = np.cumsum([0, *(len(vertices) for vertices, _ in bones.values())])
    faces = [faces + first for (_, faces), first in zip(bones.values(), firsts, strict=False)]
    return Shape(np.vstack([vertices for vertices, _ in bones.values()]), np.vstack(faces))


def cases(data: Path) -> Iterator[tuple[str, Bones, Bones]]:
    def read(paths: list[Path]) -> Bones:
        shapes = [load(path) for path in paths]
        sizes = (face_areas(s.vertices, s.faces).sum() ** 0.5 for s in shapes)
        unit = ((s.vertices - s.vertices.mean(axis=0)) / next(sizes) for s in shapes)
        return {number: (next(unit), shape.faces) for number, shape in enumerate(shapes)}

    heels = read(sorted(data.glob("calcanei/*.ply"))[:5])
    joint = read([min(data.glob("femurs/*.ply"))]) | {1: heels[1]}
    for seed, (row, bones, degrees, absent, side) in enumerate([
        ("a femur and a heel bone, turned by 60 degrees", joint, 60, (), 1),
        ("five heel bones, turned by 15", heels, 15, (), 1),
        ("the same, mirrored, and one is absent", heels, 15, (2,), -1),
    ]):  # fmt: skip
        random = np.random.default_rng(seed)
        twins = packed({k: (changed(v, degrees, random), f) for k, (v, f) in bones.items()}, random)
        turn = side * 25 * Rotation.random(rng=random).as_matrix()
        order = [k for k in reversed(twins) if k not in absent]
        target = {k: (twins[k][0] @ turn, twins[k][1][:, ::side]) for k in order}
        yield row, packed(bones, random), target


def main(data: Path) -> None:
    print("| Files | Error | Worst bone | Of an absent bone, matched | Reliable |")
    print("|---|--:|--:|--:|---|")
    for row, ours, theirs in cases(data):
        with held_warnings():
            result = match(joined(ours), joined(theirs))
        ends = np.cumsum([len(vertices) for vertices, _ in ours.values()])[:-1]
        errors, invented = [], ""
        for number, points in enumerate(np.split(result.points, ends)):
            if number in theirs:
                gaps = np.linalg.norm(points - theirs[number][0], axis=1)
                size = face_areas(*theirs[number]).sum() ** 0.5
                errors.append(100 * np.nan_to_num(gaps / size, nan=1).mean())
            else:
                invented = f"{np.isfinite(points).mean():.0%}"
        cells = row, f"{np.mean(errors):.2f}", f"{max(errors):.2f}", invented, result.reliable
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
