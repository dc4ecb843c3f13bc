"""Print how far transferred landmarks lie from the raters': python -m tools.results.landmarks DATA

DATA/femurs holds meshes in millimetres, each with a .csv of its landmarks. The first is the
template, and the others are turned and moved at random. Settings were chosen on the first four.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from shapecorr import load, transfer_landmarks
from shapecorr.formats.landmarks.files import read_landmarks
from shapecorr.formats.meshes.writing import write_mesh

TUNING = 4


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.results.landmarks", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--templates", type=int, default=1, help="how many of the first to use")
    arguments = parser.parse_args()
    meshes = sorted(arguments.data.glob("femurs/*.ply"))
    templates, others = meshes[: arguments.templates], meshes[arguments.templates :]

    with tempfile.TemporaryDirectory() as scratch:
        truth = {mesh.stem: _moved_copy(mesh, Path(scratch), n) for n, mesh in enumerate(others)}
        wall, processor = time.perf_counter(), time.process_time()
        landmarks = [mesh.with_suffix(".csv") for mesh in templates]
        result = transfer_landmarks(templates, landmarks, scratch, output=Path(scratch, "out"))
        wall, processor = time.perf_counter() - wall, time.process_time() - processor

    print(
        "| Specimen, worst first | Median, mm | Mean, mm | Mirrored | Reliable |",
        "|---" * 5 + "|",
        sep="\n",
    )
    errors = {}
    for row in result["specimens"]:
        name = row["target"].stem
        errors[name] = found = np.linalg.norm(row["points"] - truth[name], axis=1)
        cells = f"{np.median(found):.2f}", f"{found.mean():.2f}", row["mirrored"], row["reliable"]
        print("|", " | ".join(map(str, (name, *cells))), "|")
    for title, some in ("All", others), ("Not tuned on", others[-(len(meshes) - TUNING) :]):
        table = np.array([errors[mesh.stem] for mesh in some])
        print(
            f"\n{title} ({len(some)}): median {np.median(table):.2f} mm, mean {table.mean():.2f} "
            f"mm, worst specimen's median {np.median(table, axis=1).max():.2f} mm."
        )
    print(
        f"\nA specimen takes {wall / len(others):.1f} s ({processor / len(others):.1f} s of "
        "processor time) with one worker, its picture and its share of the templates included."
    )


def _moved_copy(mesh: Path, folder: Path, seed: int) -> np.ndarray:
    """Returns where its landmarks went."""
    shape, random = load(mesh), np.random.default_rng(seed)
    turn = Rotation.from_quat(random.normal(size=4)).as_matrix()
    shift = random.normal(scale=100, size=3)
    write_mesh(folder / mesh.name, shape.vertices @ turn.T + shift, shape.faces)
    return read_landmarks(mesh.with_suffix(".csv"), shape).points @ turn.T + shift


if __name__ == "__main__":
    main()
