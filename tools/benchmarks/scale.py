"""Whole commands on dense meshes, and on many."""

import shutil
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import numpy as np
import trimesh

import shapecorr
from shapecorr.geometry.repair.welding import distinct_rows
from shapecorr.workflows.batch.processes import THREAD_LIMITS
from tools.benchmarks.timing import command, isolated_command, seconds

SIZES, TARGETS = (50_000, 500_000), 100


def denser(shape: shapecorr.Shape, size: int) -> trimesh.Trimesh:
    """About `size` vertices, by cutting each triangle into a grid."""
    cuts = max(1, round((size / len(shape.vertices)) ** 0.5))
    grid = [(i, j) for i, j in product(range(cuts + 1), repeat=2) if i + j <= cuts]
    index = {corner: number for number, corner in enumerate(grid)}
    cells = [((i, j), (i + 1, j), (i, j + 1)) for i, j in grid]
    cells += [((i + 1, j), (i + 1, j + 1), (i, j + 1)) for i, j in grid]
    pattern = np.array([[index[c] for c in cell] for cell in cells if set(cell) <= index.keys()])
    weights = np.array([(cuts - i - j, i, j) for i, j in grid])

    points = (weights / cuts @ shape.vertices[shape.faces]).reshape(-1, 3)
    # A point is named by its corners and their weights, whichever triangle it comes from.
    names = np.sort(np.where(weights > 0, shape.faces[:, None] * (cuts + 1) + weights, 0))
    first, copy_of = distinct_rows(names.reshape(-1, 3))
    faces = copy_of.reshape(len(shape.faces), -1)[:, pattern].reshape(-1, 3)
    return trimesh.Trimesh(points[first], faces, process=False)


def dense(a: Path, b: Path) -> Iterator[str]:
    with TemporaryDirectory() as scratch:
        files = Path(scratch, "a.ply"), Path(scratch, "b.ply")
        for size in SIZES:
            for given, file in zip((a, b), files, strict=True):
                (mesh := denser(shapecorr.load(given), size)).export(file)
            costs = sorted(
                isolated_command("match", *files, "--strict", "-o", scratch) for _ in range(3)
            )
            yield "{:,} vertices each: {:.1f} s, {:.2f} GB".format(len(mesh.vertices), *costs[1])


def collection(a: Path, b: Path) -> Iterator[str]:
    one_thread = dict.fromkeys(THREAD_LIMITS, "1")
    with TemporaryDirectory() as scratch:
        targets = [Path(scratch, f"{number}{b.suffix}") for number in range(TARGETS)]
        for target in targets:
            shutil.copyfile(b, target)

        def run(workers: int) -> None:
            maps = mkdtemp(dir=scratch)  # in a used folder, the run would resume
            command("match", a, *targets, "--workers", workers, "-o", maps, **one_thread)

        one, two = seconds(partial(run, 1), partial(run, 2), runs=3)
    yield f"{TARGETS} targets: one worker {one:.0f} s, two {two:.0f} s, ratio {one / two:.2f}"
