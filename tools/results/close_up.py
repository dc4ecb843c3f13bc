"""Print how exact maps are up close: python -m tools.results.close_up DATA OPEN

DATA holds `exact`, whose pairs have the true position of every vertex. OPEN holds the characters,
each of which is matched to its own decimation, turned and scaled. That needs `fast-simplification`.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
from fast_simplification import simplify
from scipy.spatial.transform import Rotation

from shapecorr import Matcher, Shape, load
from shapecorr.arrays import FloatArray
from shapecorr.correspondence.surface_map import seamless
from shapecorr.evaluation.deformation import folded_share
from shapecorr.geometry.closest_points import AABBTree
from shapecorr.geometry.triangles import face_areas, vertex_normals

GROUPS = {
    "one person in two poses": "pose_faust*",
    "the cat in two poses": "pose_cat*",
    "two people, in unrelated colours": "other_*",
    "a remeshed copy": "copy_*",
}
CHARACTERS = (
    "rigged/human-sintel.glb",
    "rigged/human-female.glb",
    "rigged/human-zombie.glb",
    "rigged/robot.glb",
    "dressed/kay_mage.glb",
    "dressed/kay_rogue.glb",
    "dressed/valid_medic.glb",
)


def exact_pairs(folder: Path) -> None:
    print("| Pairs | Error | With colour | Folded | With colour | In the true map |")
    print("|---" + "|--:" * 5 + "|")
    matchers = Matcher(color=False), Matcher()
    for name, pattern in GROUPS.items():
        rows = []
        for pair in sorted(folder.glob(pattern)):
            source, target = (matchers[0].prepare(pair / f"{end}.ply") for end in "ab")
            shapes, truth = (
                (source.cleaned.shape, target.cleaned.shape),
                np.load(pair / "truth.npy"),
            )
            found = [matcher.match(source, target).points for matcher in matchers]
            errors = [_error(points, truth, shapes[1]) for points in found]
            rows.append(errors + [_folded(*shapes, points) for points in (*found, truth)])
        means = np.mean(rows, axis=0)
        cells = [f"{x:.2f}" for x in means[:2]] + [f"{x:.2f}%" for x in means[2:]]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def levels_of_detail(folder: Path) -> None:
    print("| Character | Rigid | Error | The least possible | Unmatched |")
    print("|---|---" + "|--:" * 3 + "|")
    for seed, name in enumerate(CHARACTERS):
        source = load(folder / name)
        vertices = 1.7 * Rotation.random(random_state=seed).apply(np.array(source.vertices)) + 3
        used, faces = np.unique(seamless(source)[source.faces], return_inverse=True)
        target = Shape(*simplify(vertices[used], faces.reshape(-1, 3), target_reduction=0.5))
        result = Matcher().match(source, target)
        closest = AABBTree(target.vertices, target.faces)(vertices)
        ways = result.points, closest.interpolate(target.vertices, target.faces)
        errors = " | ".join(f"{_error(points, vertices, target):.3f}" for points in ways)
        is_rigid, lost = result.transform is not None, np.mean(result.vertex_map < 0)
        print(f"| {Path(name).stem} | {is_rigid} | {errors} | {lost:.1%} |", flush=True)


def _folded(source: Shape, target: Shape, points: FloatArray) -> float:
    under = AABBTree(target.vertices, target.faces)(points)
    normals = under.interpolate(vertex_normals(target.vertices, target.faces), target.faces)
    return folded_share(source.faces, points, normals)


def _error(points: FloatArray, truth: FloatArray, target: Shape) -> float:
    size = np.sqrt(face_areas(target.vertices, target.faces).sum())
    return float(100 * np.nanmean(np.linalg.norm(points - truth, axis=1)) / size)


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.results.close_up", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("open", type=Path, metavar="OPEN")
    arguments = parser.parse_args()
    with warnings.catch_warnings(action="ignore"):
        exact_pairs(arguments.data / "exact")
        levels_of_detail(arguments.open)


if __name__ == "__main__":
    main()
