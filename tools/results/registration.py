"""Print the figures for `register`: python -m tools.results.registration DATA

FAUST 000 is fitted to the ten shapes of faust_robust/iso. A triangle counts as folded if it faces
against the same triangle of the true registration. The stricter count beside it, against the
nearest triangle of the scan, also takes in self-contact and detail that the scan lacks, so the
true registration's own count is given as its floor.
"""

import argparse
import time
from pathlib import Path

import numpy as np

import shapecorr
from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.closest_points import AABBTree
from shapecorr.geometry.triangles import area_vectors
from shapecorr.shape import Shape

COLUMNS = (
    "to the surface, mm",
    "to the true vertex, mm",
    "the map alone, mm",
    "folded, %",
    "against the scan, %",
    "its floor, %",
    "match, s",
    "fit, s",
)


def closest(scan: Shape, points: FloatArray) -> tuple[FloatArray, IntArray]:
    """The distance to the scan (q,), and its nearest triangle (q,)."""
    found = AABBTree(scan.vertices, scan.faces)(points)
    gaps = found.interpolate(scan.vertices, scan.faces) - points
    return np.linalg.norm(gaps, axis=1), found.faces


def opposed(vertices: FloatArray, faces: IntArray, normals: FloatArray) -> float:
    return 100 * float(np.mean((area_vectors(vertices, faces) * normals).sum(axis=1) < 0))


def against_scan(vertices: FloatArray, faces: IntArray, scan: Shape) -> float:
    under = closest(scan, vertices[faces].mean(axis=1))[1]
    return opposed(vertices, faces, area_vectors(scan.vertices, scan.faces[under]))


def figures(template: Shape, scan: Shape, truth: FloatArray) -> list[float]:
    began = time.perf_counter()
    mapping = shapecorr.match(template, scan)
    matched = time.perf_counter()
    fitted = shapecorr.register(template, scan, map=mapping)["positions"]
    ended = time.perf_counter()
    return [
        1000 * closest(scan, fitted)[0].mean(),
        1000 * np.linalg.norm(fitted - truth, axis=1).mean(),
        1000 * np.nanmean(np.linalg.norm(mapping.points - truth, axis=1)),
        opposed(fitted, template.faces, area_vectors(truth, template.faces)),
        against_scan(fitted, template.faces, scan),
        against_scan(truth, template.faces, scan),
        matched - began,
        ended - matched,
    ]


def line(name: str, values: FloatArray) -> str:
    return f"| {name} | " + " | ".join(f"{value:.2f}" for value in values) + " |"


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.results.registration", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    data = parser.parse_args().data

    template = shapecorr.load(data / "faust/tr_reg_000.ply")
    rows = []
    for path in sorted(data.glob("faust_robust/iso/*.ply")):
        truth = shapecorr.load(data / f"faust/tr_reg_{path.stem[-3:]}.ply").vertices
        rows.append(figures(template, shapecorr.load(path), truth))
    print("| | " + " | ".join(COLUMNS) + " |\n" + "|---" * (len(COLUMNS) + 1) + "|")
    print(line("mean", np.mean(rows, axis=0)), line("worst", np.max(rows, axis=0)), sep="\n")


if __name__ == "__main__":
    main()
