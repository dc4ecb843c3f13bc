"""Print how well landmarks reach teeth, faces and fragments: python -m tools.results.specimens

DATA holds molars, femurs and faces, each mesh with a .csv of its landmarks, and HEADS holds
ICT-FaceKit. Every target is turned at random. Settings were chosen on every second pair.
"""

import argparse
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from shapecorr import Matcher, Shape, load
from shapecorr.formats.landmarks.files import read_landmarks
from shapecorr.geometry.graph import components
from shapecorr.geometry.triangles import boundary_halfedges, face_areas
from shapecorr.statistics.procrustes import alignment, is_mirrored, mean_shape
from shapecorr.transfer.anchors import Projector
from shapecorr.transfer.landmarks import carry_landmarks, extrapolate_landmarks
from tools.results.generated import featureless_rod
from tools.results.trials import Case, Trial

MOLAR, HEADS = "W18", 4
EYE_CORNERS, EYES_APART = (19, 28), 90  # among the inner 51 iBUG landmarks; in mm
CUTS = 0.2, 0.45, 0.7, 0.3, 0.6, 0.4, 0.5


class Specimen(NamedTuple):
    name: str
    shape: Shape
    landmarks: np.ndarray  # (p, 3), NaN on removed bone
    unit: float = 1.0  # errors are in these
    uncut: np.ndarray | None = None  # (p, 3), the landmarks before the cut


Pairs = Iterator[tuple[Specimen, Specimen]]


def molars(data: Path) -> Pairs:
    teeth = {}
    for mesh in sorted(data.glob("molars/*.ply")):
        tooth = _read(mesh)
        size = np.sqrt(face_areas(tooth.shape.vertices, tooth.shape.faces).sum())
        teeth[mesh.stem] = tooth._replace(unit=size / 100)
    template = teeth.pop(MOLAR)
    return ((template, _turned(tooth, seed)) for seed, tooth in enumerate(teeth.values()))


def femurs(data: Path) -> Pairs:
    template, *others = map(_read, sorted(data.glob("femurs/*.ply")))
    return ((template, _turned(bone, seed)) for seed, bone in enumerate(others))


def fragments(data: Path) -> Pairs:
    """Either end is cut off at a slant, open or capped. Every third is in metres."""
    for number, (template, bone) in enumerate([*femurs(data)] * 2):
        vertices, faces, landmarks = bone.shape.vertices, bone.shape.faces, bone.landmarks
        axis = np.linalg.svd(vertices - vertices.mean(axis=0), full_matrices=False)[2][0]
        axis *= np.sign(axis @ (landmarks[0] - landmarks[-1])) * (-1) ** (number // 4)
        axis += np.random.default_rng(number).normal(0, 0.15, 3)
        heights, share = vertices @ axis, CUTS[number % len(CUTS)]
        level = heights.min() + share * np.ptp(heights)
        used, faces = np.unique(faces[(heights > level)[faces].all(axis=1)], return_inverse=True)
        mesh, closed = (vertices[used], faces.reshape(-1, 3)), number % 4 > 1
        vertices, faces = capped(*mesh) if closed else mesh
        left = np.where((landmarks @ axis > level)[:, None], landmarks, np.nan)
        unit = 1.0 if number % 3 else 0.001
        name = f"{bone.name} less {share:.0%}, {'capped' if closed else 'open'}"
        shape = Shape(unit * vertices, faces)
        yield template, Specimen(name, shape, unit * left, unit, unit * landmarks)


def faces(data: Path, heads: Path) -> Pairs:
    """Each face to each head, and back."""
    rows = [line.split() for line in (heads / "ict_neutral.obj").read_text().splitlines() if line]
    neutral = np.array([row[1:4] for row in rows if row[0] == "v"], float)
    polygons = [[int(word.split("/")[0]) - 1 for word in row[1:]] for row in rows if row[0] == "f"]
    triangles = np.array([(first, *pair) for first, *rest in polygons for pair in pairwise(rest)])
    modes = np.load(heads / "ict_modes.npz")
    scans = [_in_eye_units(_read(mesh)) for mesh in sorted(data.glob("faces/*.ply"))]
    for back in False, True:
        for scan in scans:
            for seed in range(HEADS):
                weights = np.random.default_rng(seed).normal(size=len(modes["identities"]))
                vertices = neutral + np.tensordot(weights, modes["identities"], 1)
                marks = vertices[modes["landmarks"][17:]]
                head = _in_eye_units(Specimen(f"head {seed}", Shape(vertices, triangles), marks))
                yield (_turned(head, seed), scan) if back else (scan, _turned(head, seed))


def trials(data: Path) -> Iterator[tuple[str, list[Trial]]]:
    """Scored as any other map is, at the vertices that are nearest to the landmarks."""
    for pairs in molars, femurs, fragments:
        yield f"specimens: {pairs.__name__}", [partial(_case, *pair) for pair in pairs(data)]
    bones = [bone for _, bone in femurs(data)][:4]
    rod = Specimen("rod", Shape(*featureless_rod(4)[:2]), np.empty((0, 3)))
    tooth = next(molars(data))[0]._replace(landmarks=rod.landmarks)
    strangers = [
        (bone, other)[::way] for bone in bones for other in (rod, tooth) for way in (1, -1)
    ]
    yield "unrelated: a femur and a rod or a tooth", [partial(_case, *pair) for pair in strangers]


def _case(source: Specimen, target: Specimen) -> Case:
    if len(source.landmarks) != len(target.landmarks):
        return Case(source.shape, target.shape, *np.empty((2, 0), np.int64))
    present, ends = np.isfinite(target.landmarks[:, 0]), (source, target)
    nearest = (KDTree(end.shape.vertices).query(end.landmarks[present])[1] for end in ends)
    return Case(source.shape, target.shape, *nearest)


def variance_kept(found: list[np.ndarray], observed: list[np.ndarray]) -> float:
    """The Procrustes variance of transferred landmarks, over that of the observer's."""

    def variance(configurations: list[np.ndarray]) -> float:
        sided = [(each, is_mirrored(each, observed[0])) for each in configurations]
        mean = mean_shape(lambda: sided, observed[0])
        return np.nanmean([(alignment(x, mean, side)(x) - mean) ** 2 for x, side in sided])

    return variance(found) / variance(observed)


def summary(targets: list[Specimen], found: list[np.ndarray]) -> str:
    truth, points = np.array([each.landmarks for each in targets]), np.array(found)
    errors = np.linalg.norm(points - truth, axis=2) / [[each.unit] for each in targets]
    removed, missing = np.isnan(truth[..., 0]), np.isnan(points[..., 0])
    cells = [
        len(targets),
        *(f"{x:.2f}" for x in (np.nanmean(errors), np.nanmedian(errors))),
        f"{np.nanmean(errors, axis=1).max():.1f}",
        f"{(missing & ~removed).sum()} of {(~removed).sum()}",
        f"{(missing & removed).sum()} of {removed.sum()}" if removed.any() else "",
        "" if removed.any() or len(found) < 3 else f"{variance_kept(found, list(truth)):.2f}",
    ]
    return " | ".join(map(str, cells))


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.results.specimens", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("heads", type=Path, metavar="HEADS")
    parser.add_argument("--sets", nargs="+", default=["molars", "femurs", "fragments", "faces"])
    parser.add_argument("--each", action="store_true", help="also print a row for each pair")
    given = parser.parse_args()
    sets = {"molars": molars, "femurs": femurs, "fragments": fragments}
    sets["faces"] = lambda data: faces(data, given.heads)
    columns = "Pairs | Mean | Median | Worst pair | Lost | Removed, and missing | Variance kept"
    print(f"| Set | {columns} | Reliable |", "|---" * 9 + "|", sep="\n")
    matcher = Matcher()
    for name in given.sets:
        rows, guesses, template, prepared = [], [], None, None
        for source, target in sets[name](given.data):
            if source is not template:
                template, prepared = source, matcher.prepare(source.shape)
            result = matcher.match(prepared, target.shape)
            anchors = Projector(source.shape)(source.landmarks)
            points = carry_landmarks(source.shape, anchors, result).points
            rows.append((target, Projector(target.shape)(points).points, result.reliable))
            if target.uncut is not None:
                guess = extrapolate_landmarks(source.shape, anchors, result)
                misses = np.linalg.norm(guess - target.uncut, axis=1) / target.unit
                guesses += [*misses[np.isnan(target.landmarks[:, 0])]]
            if given.each:
                cells = target.name, summary([target], [rows[-1][1]]), result.reliable
                print("|", " | ".join(map(str, cells)), "|")
        for title, some in (name, rows), ("tuned on", rows[::2]), ("not tuned on", rows[1::2]):
            targets, found, reliable = map(list, zip(*some, strict=True))
            print(f"| {title} | {summary(targets, found)} | {sum(reliable)} |", flush=True)
        if guesses:
            print(f"| removed, estimated | | {np.mean(guesses):.1f} | {np.median(guesses):.1f} |")


def _read(mesh: Path) -> Specimen:
    shape = load(mesh)
    return Specimen(mesh.stem, shape, read_landmarks(mesh.with_suffix(".csv"), shape).points)


def _turned(specimen: Specimen, seed: int) -> Specimen:
    turn = Rotation.from_quat(np.random.default_rng(seed).normal(size=4)).as_matrix()
    shape = Shape(specimen.shape.vertices @ turn, specimen.shape.faces)
    return specimen._replace(shape=shape, landmarks=specimen.landmarks @ turn)


def _in_eye_units(face: Specimen) -> Specimen:
    left, right = face.landmarks[list(EYE_CORNERS)]
    return face._replace(unit=np.linalg.norm(left - right) / EYES_APART)


def capped(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With a fan across each hole."""
    edges = boundary_halfedges(faces)
    loops = np.unique(components(len(vertices), edges)[edges[:, 0]], return_inverse=True)[1]
    hubs = [vertices[edges[loops == loop, 0]].mean(axis=0) for loop in range(loops.max() + 1)]
    fans = np.column_stack([edges[:, ::-1], len(vertices) + loops])
    return np.vstack([vertices, hubs]), np.vstack([faces, fans])


if __name__ == "__main__":
    main()
