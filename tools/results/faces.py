"""Print the errors of maps between faces: python -m tools.results.faces DATA OPEN

Each pair is matched once, and scored before and after the stage for faces.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from shapecorr import Correspondence, Matcher, Shape, ShapecorrWarning, load
from shapecorr.arrays import FloatArray
from shapecorr.formats.scenes.gltf_rig import read_morphs
from shapecorr.formats.scenes.scene import Scene
from shapecorr.geometry.triangles import norms
from shapecorr.matching.detail.face.stage import MatchFaces
from shapecorr.matching.detail.last_fit import LastFit
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.stages import Hints
from tools.faces.heads import FACE, SOCKETS, Heads
from tools.results.morphs import modelled

Scores = dict[str, Callable[[Correspondence], float]]
EYES_APART = 90.0  # millimetres, between the outer corners


def talking_head(heads: Heads, seed: int) -> tuple[Shape, Shape, Scores]:
    random = np.random.default_rng(seed)
    mixed = "jawOpen", "mouthSmile_L", "mouthSmile_R", "eyeBlink_L"
    person = heads.person(random) + sum(random.random() * heads.expressions[k] for k in mixed)
    target = modelled(heads, person, 6_000)

    def error(rows: FloatArray) -> Callable[[Correspondence], float]:
        return lambda found: np.nanmean(norms(found.points[rows] - person[rows]))

    part = np.digitize(np.arange(len(person)), [SOCKETS])
    is_loose = target.blend @ part > 0.5
    scores = {
        "face, mm": error(np.arange(FACE)),
        "lids and lips, mm": error(heads.landmarks[36:]),
        "eyes and teeth on the skin, %": lambda x: 100 * np.mean(~is_loose[x.vertex_map[part > 0]]),
    }
    return Shape(heads.neutral, heads.faces), Shape(target.vertices, target.faces), scores


def real_scan(folder: Path) -> tuple[Shape, Shape, Scores]:
    source, target = (load(folder / f"{name}.ply") for name in ("template", "james"))
    ours, theirs = (
        np.loadtxt(folder / f"{name}.csv", delimiter=",", skiprows=1, usecols=(1, 2, 3))
        for name in ("template", "james")
    )
    rows = KDTree(source.vertices).query(ours[19:])[1]
    unit = EYES_APART / np.linalg.norm(theirs[19] - theirs[28])
    return (
        source,
        target,
        {"lids and lips, mm": lambda x: unit * norms(x.points[rows] - theirs[19:]).mean()},
    )


def whole_people(folder: Path) -> tuple[Shape, Shape, Scores]:
    """Both have the same morph targets, so a true map takes each to about the other's."""
    paths = folder / "valid_medic.glb", folder / "valid_suit.glb"
    shapes = [load(path) for path in paths]
    ours, theirs = (
        {
            each.name: each.offsets.toarray()
            for each in read_morphs(Scene.read(path), len(shape.vertices))
        }
        for path, shape in zip(paths, shapes, strict=True)
    )

    def error(name: str) -> Callable[[Correspondence], float]:
        own, other = (each[f"h_expressions.{name}_h"] for each in (ours, theirs))
        return lambda x: 100 * norms(np.nan_to_num(x.pull(other)) - own).sum() / norms(own).sum()

    return *shapes, {
        "a blink, % of it": error("LeyeClose"),
        "an open mouth, % of it": error("MouthOpen"),
    }


def pairs(data: Path, shapes: Path, seeds: list[int]) -> Iterator[tuple[str, Shape, Shape, Scores]]:
    heads = Heads.read(shapes / "heads")
    for seed in seeds:
        yield f"ICT head {seed}", *talking_head(heads, seed)
    yield "a real scan", *real_scan(data / "faces")
    yield "two clothed people", *whole_people(shapes / "dressed")


def before_and_after(source: Shape, target: Shape) -> tuple[Correspondence, Correspondence, float]:
    seen = []

    def timed(result: Correspondence, mapping: SampleMap, hints: Hints) -> Correspondence:
        start, better = time.process_time(), MatchFaces()(result, mapping, hints)
        seen.extend([result, better, time.process_time() - start])
        return better

    with warnings.catch_warnings(action="ignore", category=ShapecorrWarning):
        Matcher(detail=[LastFit(), timed]).match(source, target, mirror="no")
    return seen[0], seen[1], seen[2]


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.results.faces", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("open", type=Path, metavar="OPEN")
    parser.add_argument("--seeds", type=int, nargs="*", default=[1, 2])
    arguments = parser.parse_args()
    print("| Pair | Error | Before | After | Seconds |\n|---|---" + "|--:" * 3 + "|")
    for name, source, target, scores in pairs(arguments.data, arguments.open, arguments.seeds):
        *maps, seconds = before_and_after(source, target)
        for what, score in scores.items():
            cells = name, what, *(f"{score(each):.1f}" for each in maps), f"{seconds:.1f}"
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
