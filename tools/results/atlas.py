"""Print the figures of `atlas` and `validate`: python -m tools.results.atlas DATA

DATA/molars holds meshes, each with a .csv of an observer's landmarks, and taxa.tsv. The meshes are
turned and moved at random.
"""

import argparse
import resource
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from scipy.spatial.distance import pdist, squareform
from scipy.spatial.transform import Rotation

from shapecorr import atlas, load, validate
from shapecorr.formats.landmarks.files import read_landmarks
from shapecorr.formats.landmarks.tps import tps_record
from shapecorr.formats.meshes.writing import write_mesh
from shapecorr.formats.tables.specimens import read_specimen_table
from shapecorr.statistics.procrustes import procrustes_residuals


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.results.atlas", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--every", type=int, default=1, help="take only every so many specimens")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--work", type=Path, help="a folder in which to keep the files")
    arguments = parser.parse_args()
    meshes = sorted(arguments.data.glob("molars/*.ply"))
    genus = read_specimen_table(arguments.data / "molars/taxa.tsv", meshes).columns["genus"]

    with tempfile.TemporaryDirectory() as scratch:
        folder, output = ((arguments.work or Path(scratch)) / name for name in ("molars", "atlas"))
        observed = {
            mesh.stem: _moved_copy(mesh, folder, seed)
            for seed, mesh in list(enumerate(meshes))[:: arguments.every]
        }
        wall, processor = time.perf_counter(), time.process_time()
        rows = atlas(folder, output=output, workers=arguments.workers).specimens
        wall, processor = time.perf_counter() - wall, time.process_time() - processor
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        found = validate(folder, output=output)  # with the atlas's own maps

    by_stem = {mesh.stem: name for mesh, name in genus.items()}
    genera = [by_stem.get(row.target.stem, "") for row in rows]
    theirs = np.array([observed[row.target.stem] for row in rows])
    mirrored = np.array([row.side == "mirrored" for row in rows])
    residuals = procrustes_residuals(theirs, mirrored, theirs[mirrored.argmin()])
    figures = {
        "verdicts": dict(Counter(row.verdict for row in rows)),
        "distinct": sum(row.distinct for row in rows),
        "matched through a neighbour": sum(row.through is not None for row in rows),
        "a landmark's spread over the mean, % of sqrt(area)": f"{found.spread:.2f}",
        "leave-one-out error": f"{found.error:.2f}",
        "error from the best template": f"{found.best_template_error:.2f}",
        "share of the observer's variance": f"{found.variance_kept:.2f}",
        "genus by nearest neighbour, in the scores": _hits([row.scores for row in rows], genera),
        "the same, in the observer's landmarks": _hits(residuals.reshape(len(rows), -1), genera),
        "seconds": f"{wall:.0f}; {processor:.0f} of this process's processor time",
        "peak memory of this process": f"{memory:.2f} GiB",
    }
    print("| Figure | Value |", "|---|--:|", sep="\n")
    print(*(f"| {name} | {value} |" for name, value in figures.items()), sep="\n")


def _hits(features: np.ndarray | list[np.ndarray], genera: list[str]) -> str:
    """Of the specimens whose genus has another. The neighbour may be any specimen."""
    distances = squareform(pdist(features)) + np.diag(np.full(len(genera), np.inf))
    asked = [at for at, genus in enumerate(genera) if genus and genera.count(genus) > 1]
    return f"{sum(genera[distances[at].argmin()] == genera[at] for at in asked)} of {len(asked)}"


def _moved_copy(mesh: Path, folder: Path, seed: int) -> np.ndarray:
    """Returns where its landmarks went."""
    shape, random = load(mesh), np.random.default_rng(seed)
    turn, shift = Rotation.from_quat(random.normal(size=4)).as_matrix(), random.normal(size=3)
    write_mesh(folder / mesh.name, shape.vertices @ turn.T + shift, shape.faces)
    points = read_landmarks(mesh.with_suffix(".csv"), shape).points @ turn.T + shift
    (folder / f"{mesh.stem}.tps").write_text(tps_record(mesh.stem, points))
    return points


if __name__ == "__main__":
    main()
