"""Rigid scans that overlap, beside Open3D: python -m tools.results.scans DATA OPEN

DATA holds range_scans, and OPEN the openly licensed characters and heads. The first, third and
fifth pair of range_scans and the generated scans of seed 0 may be tuned on.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from shapecorr import Matcher, Shape, load
from shapecorr.arrays import FloatArray
from shapecorr.evaluation.scoring import overlap_iou, point_errors
from shapecorr.geometry.ray_casting import require_open3d, sights
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.range_map import RangeMap

BUNNY_AREA = 57_000
SUBJECTS = (
    "heads/LeePerrySmith.glb",
    "heads/ict_neutral.obj",
    "dressed/kay_rogue.glb",
    "dressed/valid_suit.glb",
    "rigged/fox-dog.glb",
    "rigged/fox-panda.glb",
    "rigged/human-bunny.glb",
    "rigged/kaiju-t-rex.glb",
    "rigged/robot.glb",
    "rigged/fish-whale.glb",
)
VIEWS, PIXELS, POINTS = 18, 260, 10_000
NOISE = 0.15  # along the ray, in the spacing of the points


class Scans(NamedTuple):
    name: str
    source: Shape
    target: Shape
    truth: FloatArray  # (n, 3), NaN outside the overlap
    size: float  # the sqrt(area) of the whole object, in the target's units


def real_scans(data: Path) -> Iterator[Scans]:
    for pair in sorted((data / "range_scans").iterdir()):
        ends = load(pair / "a.ply"), load(pair / "b.ply")
        yield Scans(pair.name, *ends, np.load(pair / "truth.npy"), BUNNY_AREA**0.5)


def generated_scans(folder: Path, seed: int) -> Iterator[Scans]:
    """Of each subject, two views that share about 30% and two that share about 45%.

    In turn they are clouds, clouds at two scales, and meshes.
    """
    random, count = np.random.default_rng(seed), 0
    for subject in SUBJECTS:
        surface = clean(load(folder / subject)).surface
        points = Rotation.random(random_state=random).apply(surface.points)
        views = []
        for sight in sights(points, surface.faces, (PIXELS, PIXELS), VIEWS, "y"):
            exact = np.einsum("pc,pci->pi", sight.weights, points[surface.faces[sight.faces]])
            views.append((RangeMap.of_image(sight.image, sight.camera, name=subject), exact))
        for wanted in 0.3, 0.45:
            first = views[random.integers(VIEWS)]
            shares = [_overlap(first[1][::20], other, first[1]).mean() for _, other in views]
            second = views[np.argmin([share - wanted + (share < wanted) for share in shares])]
            kind = ("clouds", "scaled", "meshes")[count % 3]
            yield _pair(f"{Path(subject).stem}, {kind}", first, second, kind, random)
            count += 1


def _overlap(points: FloatArray, other: FloatArray, own: FloatArray) -> np.ndarray:
    return KDTree(other).query(points)[0] < _spacing(own)


def _spacing(points: FloatArray) -> float:
    return float(np.median(KDTree(points).query(points[::20], [4])[0]))


def _pair(name: str, first: tuple, second: tuple, kind: str, random: np.random.Generator) -> Scans:
    ends = []
    for view, exact in first, second:
        rows, faces = random.permutation(len(exact))[:POINTS], None
        if kind == "meshes":
            rows = np.unique(view.faces)
            faces = np.searchsorted(rows, view.faces)
        ray = np.linalg.lstsq(np.column_stack([view.vertices, np.ones(len(exact))]), exact)[0][2]
        depths = random.normal(0, NOISE * _spacing(exact), (len(rows), 1))
        ends.append((exact[rows] + depths * ray / np.linalg.norm(ray), faces, exact[rows]))
    (ours, our_faces, exact), (theirs, their_faces, other) = ends
    size = 1.0 if kind != "scaled" else 10 ** random.uniform(-2, 2)
    turn, shift = Rotation.random(random_state=random), random.normal(size=3)
    truth = np.where(_overlap(exact, other, other)[:, None], exact, np.nan)
    target = Shape(size * (turn.apply(theirs) + shift), their_faces)
    return Scans(name, Shape(ours, our_faces), target, size * (turn.apply(truth) + shift), size)


def open3d_error(scans: Scans) -> float:
    """Of the pose from FPFH, RANSAC and point-to-plane ICP, with the normals turned to one side."""
    open3d, voxel = require_open3d(), scans.size / 80
    registration, within = open3d.pipelines.registration, open3d.geometry.KDTreeSearchParamHybrid
    open3d.utility.random.seed(0)
    whole, coarse, features = [], [], []
    for shape in scans.source, scans.target:
        cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(shape.vertices.copy()))
        cloud.estimate_normals(within(2 * voxel, 30))
        cloud.orient_normals_consistent_tangent_plane(10)
        normals = np.asarray(cloud.normals)
        normals *= np.sign(np.vdot(normals, shape.vertices - shape.vertices.mean(axis=0)))
        whole.append(cloud)
        coarse.append(cloud.voxel_down_sample(voxel).normalize_normals())
        features.append(registration.compute_fpfh_feature(coarse[-1], within(5 * voxel, 100)))
    checkers = [
        registration.CorrespondenceCheckerBasedOnEdgeLength(0.9),
        registration.CorrespondenceCheckerBasedOnDistance(1.5 * voxel),
    ]
    pose = registration.registration_ransac_based_on_feature_matching(
        *coarse, *features, True, 1.5 * voxel, checkers=checkers
    ).transformation
    planes = registration.TransformationEstimationPointToPlane()
    for reach in 1.5 * voxel, 0.5 * voxel:
        pose = registration.registration_icp(*whole, reach, pose, planes).transformation
    return _error(scans.source.vertices @ pose[:3, :3].T + pose[:3, 3], scans)


def _error(points: FloatArray, scans: Scans) -> float:
    known = np.isfinite(scans.truth[:, 0])
    return float(point_errors(points[known], scans.truth[known], 100 / scans.size).mean())


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.results.scans", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("open", type=Path, metavar="OPEN", nargs="?")
    parser.add_argument("--seed", type=int, default=1)
    arguments, matcher = parser.parse_args(), Matcher()
    pairs = [*real_scans(arguments.data)]
    matcher.match(pairs[0].source, pairs[0].target)  # loads the compiled code
    pairs += generated_scans(arguments.open, arguments.seed) if arguments.open else []
    print("| Pair | Overlap | Error | IoU | Exact | Reliable | Time | Open3D | Its time |")
    print("|---|--:|--:|--:|---|---|--:|--:|--:|")
    for scans in pairs:
        start, overlap = time.process_time(), np.flatnonzero(np.isfinite(scans.truth[:, 0]))
        result = matcher.match(scans.source, scans.target)
        middle, peer = time.process_time(), " | "
        if not scans.name.endswith("scaled"):  # which Open3D's recipe is not for
            peer = f"{open3d_error(scans):.2f} | {time.process_time() - middle:.1f} s"
        print(
            f"| {scans.name} | {len(overlap) / len(scans.truth):.0%} "
            f"| {_error(result.points, scans):.2f} | {overlap_iou(result.vertex_map, overlap):.0f} "
            f"| {result.transform is not None} | {result.reliable} | {middle - start:.1f} s "
            f"| {peer} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
