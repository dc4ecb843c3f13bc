"""Print how well rigs are carried: python -m tools.results.rigs OPEN DATA OUTDIR

Each target is stripped of its own rig, which is the truth. The rigged files are left in OUTDIR, for
`tools/check_scenes.py`.
"""

import argparse
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from shapecorr import Shape, ShapecorrWarning, load, transfer_rig
from shapecorr.correspondence.surface_map import seamless
from shapecorr.geometry.closest_points import AABBTree
from shapecorr.geometry.repair.subdivision import split_long_edges
from shapecorr.geometry.triangles import face_areas
from shapecorr.transfer.rigging.anatomy import DEFORMING, strongest
from tests.player import Player
from tools.bodies.mesh import Mesh
from tools.bodies.remesh import decimated
from tools.results.rig_truth import Skinned, limb_error, right_fingers, winding_numbers, wrong_area

MALE, FEMALE, SINTEL, FOX = "human-male", "human-female", "human-sintel", "fox-animations"
SETS = {
    "bare, held out": {
        MALE: (SINTEL, "human-zombie"),
        SINTEL: (MALE, "human-zombie"),
        FOX: ("fox-dog", "fox-panda"),
        "shark-animations": ("fish-whale",),
    },
    "dressed, held out": {
        MALE: ("valid_suit", "kay_rogue", "q_adventurer", "q_formal", "q_witch", "sophia"),
        "valid_medic": ("valid_suit",),
        "kay_knight": ("kay_rogue",),
        "q_adventurer": ("q_witch",),
    },
    "posed, held out": {MALE: (SINTEL,), FEMALE: (SINTEL,), SINTEL: (MALE, FEMALE)},
    "bare, tuned on": {
        MALE: (FEMALE, "human-bunny"),
        FOX: ("fox-cat", "fox-horse"),
        "bird-animations": ("bird-eagle",),
        "kaiju-animations": ("kaiju-t-rex",),
    },
    "dressed, tuned on": {
        MALE: ("valid_medic", "kay_knight", "kay_mage", "kenney_soldier"),
        "kay_knight": ("kay_mage",),
    },
}
COPIES = "fox", "horse", "kaiju", "spider", "shark", "dragon", "bird", "snake"
COLUMNS = "Limb joints, %", "Wrong part, %", "Right finger, %", "Outside", "No weight", "Unequal"


def measures(source: Path, target: Path, output: Path, seed: int | None) -> list[float]:
    """With a seed, the target is posed."""
    ours, true = Skinned.read(source), Skinned.read(target)
    height = np.ptp(true.shape.vertices[:, 1])
    true = true if seed is None else Skinned.posed(target, seed)
    facts = transfer_rig(source, Shape(true.shape.vertices, true.shape.faces), output=output)
    found = Skinned.read(output)
    rows = KDTree(found.shape.vertices).query(true.shape.vertices)[1]
    found = found._replace(shape=true.shape, weights=found.weights[rows])

    deforming = strongest(ours.weights) >= DEFORMING
    names = np.compress(deforming, ours.names)
    joints = found.joints[[*map(found.names.index, names)]]
    was_inside = winding_numbers(ours.shape, ours.joints[deforming]) > 0.5
    return [
        limb_error(found, true, height),
        wrong_area(found, true),
        right_fingers(found, true),
        np.sum(was_inside & (winding_numbers(true.shape, joints) < 0.5)),
        len(facts.faults.unweighted),
        len(facts.faults.unequal),
    ]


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


def row(name: str, values: np.ndarray) -> str:
    return " | ".join(["", name, *("" if np.isnan(x) else f"{x:.1f}" for x in values), ""]).strip()


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.results.rigs", description=__doc__)
    for name in "open", "data", "output":
        parser.add_argument(name, type=Path, metavar=name.upper())
    parser.add_argument("--sets", nargs="+", choices=[*SETS, "copies"], default=[*SETS, "copies"])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ShapecorrWarning)
    warnings.filterwarnings("ignore", "Mean of empty slice")
    folders = arguments.open / "rigged", arguments.open / "dressed", arguments.data / "dressed"
    files = {path.stem: path for folder in folders for path in folder.glob("*.glb")}

    print(f"| Rig and target | {' | '.join(COLUMNS)} |\n|---|{'--:|' * len(COLUMNS)}")
    for name in (each for each in arguments.sets if each in SETS):
        pairs, rows = [(a, b) for a, targets in SETS[name].items() for b in targets], []
        for number, (source, target) in enumerate(pairs):
            seed = 10 + number if name.startswith("posed") else None
            output = arguments.output / f"{source}__{target}{seed or ''}.glb"
            rows.append(measures(files[source], files[target], output, seed))
            print(row(f"{source} on {target}", rows[-1]), flush=True)
        print(row(f"**{name}**", np.nanmean(rows, axis=0)))
    if "copies" in arguments.sets:
        print("\n| Remeshed copy | Mean gap when animated, % of sqrt(area) |\n|---|--:|")
        for name in COPIES:
            gaps = animation_gaps(files[f"{name}-animations"], arguments.output / f"{name}.glb")
            print(f"| {name} | {np.mean([*gaps]):.2f} |", flush=True)


if __name__ == "__main__":
    main()
