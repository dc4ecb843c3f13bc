"""Print how well rigs are carried: python -m tools.results.rigs OPEN OUTDIR

OPEN/rigged holds the characters. Those of one skeleton know each other's truth by the names of
their joints. The rigged files are left in OUTDIR, for `tools.check_scenes`.
"""

import argparse
import re
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from shapecorr import Shape, ShapecorrWarning, load, transfer_rig
from shapecorr.correspondence.surface_map import seamless
from shapecorr.formats.scenes.gltf_rig import read_rig
from shapecorr.formats.scenes.scene import Scene
from shapecorr.geometry.closest_points import AABBTree
from shapecorr.geometry.repair.subdivision import split_long_edges
from shapecorr.geometry.triangles import face_areas, vertex_areas
from tests.player import Player
from tools.bodies.mesh import Mesh
from tools.bodies.remesh import decimated

PAIRS = {
    "human-male": ("human-female", "human-sintel", "human-zombie", "human-bunny"),
    "human-sintel": ("human-male", "human-zombie"),
    "fox-animations": ("fox-cat", "fox-dog", "fox-horse", "fox-panda"),
    "bird-animations": ("bird-eagle",),
    "kaiju-animations": ("kaiju-t-rex",),
    "shark-animations": ("fish-whale",),
}
COPIES = "fox", "horse", "kaiju", "spider", "shark", "dragon", "bird", "snake"
BODY_PARTS = {
    "head": "head|neck|ear(?!m)|nose|chin|jaw|mouth|eye|tongue|beak",
    "tail": "tail",
    "front limb": "arm|hand|thumb|index|middle|ring|pinky|finger|wing|feather|front",
    "hind limb": "thigh|calf|foot|ball|toe|leg|back_",
}


def body_parts(path: Path) -> np.ndarray:
    """(n,), the head, the tail, a limb of one side, or else the trunk."""
    rig = read_rig(Scene.read(path), len(load(path).vertices))

    def part(joint: str) -> str:
        kind = next((k for k, words in BODY_PARTS.items() if re.search(words, joint)), "trunk")
        side = re.search(r"[._]([lr])($|[._])", joint)
        return kind + (side[1] if side and "limb" in kind else "")

    return np.array([part(name.lower()) for name in rig.skeleton.names])[rig.weights.argmax(axis=1)]


def wrong_areas(source: Path, target: Path, output: Path) -> tuple[float, float]:
    """Ours, with the target turned; and that of nearest points after a box fit, with it upright."""
    ours, theirs = load(source), load(target)
    turned = Shape(theirs.vertices @ Rotation.random(rng=0).as_matrix(), theirs.faces)
    transfer_rig(source, turned, output=output)
    found = body_parts(output)[KDTree(load(output).vertices).query(turned.vertices)[1]]
    boxed = [(x - x.min(axis=0)) / np.ptp(x, axis=0) for x in (ours.vertices, theirs.vertices)]
    nearest = body_parts(source)[KDTree(boxed[0]).query(boxed[1])[1]]
    areas, true = vertex_areas(theirs.vertices, theirs.faces), body_parts(target)
    return tuple(100 * np.average(each != true, weights=areas) for each in (found, nearest))


def animation_gaps(source: Path, output: Path) -> Iterator[float]:
    """Between a character and its remeshed copy, at some moments of each clip."""
    shape = load(source)
    size = np.sqrt(face_areas(shape.vertices, shape.faces).sum())
    fine = split_long_edges(shape.vertices, seamless(shape)[shape.faces], 0.012 * size)
    copy = decimated(Mesh(*fine[:2]), 6_000)
    transfer_rig(source, Shape(copy.vertices, copy.faces), output=output)
    players = Player(source), Player(output)
    twins = AABBTree(shape.vertices, shape.faces)(players[1].vertices())
    for clip in range(len(players[0].json["animations"])):
        for time in 0.2, 0.6:
            ours, theirs = (each.vertices(clip, time) for each in players)
            gaps = np.linalg.norm(twins.interpolate(ours, shape.faces) - theirs, axis=1)
            yield 100 * gaps.mean() / size


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.results.rigs", description=__doc__)
    parser.add_argument("open", type=Path, metavar="OPEN")
    parser.add_argument("output", type=Path, metavar="OUTDIR")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ShapecorrWarning)

    def file(name: str) -> Path:
        return arguments.open / "rigged" / f"{name}.glb"

    print("| Rig | On | Wrong part, % | Nearest points |\n|---|---|--:|--:|")
    shares = []
    for source, targets in PAIRS.items():
        for target in targets:
            output = arguments.output / f"{source}__{target}.glb"
            shares.append(wrong_areas(file(source), file(target), output))
            print(
                f"| {source} | {target} | {shares[-1][0]:.1f} | {shares[-1][1]:.1f} |", flush=True
            )
    print("| mean | | {:.1f} | {:.1f} |".format(*np.mean(shares, axis=0)))
    print("\n| Remeshed copy | Mean gap when animated, % of sqrt(area) |\n|---|--:|")
    for name in COPIES:
        gaps = animation_gaps(file(f"{name}-animations"), arguments.output / f"{name}_copy.glb")
        print(f"| {name} | {np.mean([*gaps]):.2f} |", flush=True)


if __name__ == "__main__":
    main()
