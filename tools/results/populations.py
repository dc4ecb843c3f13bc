"""Generated specimens, and the cost of an atlas of many: python -m tools.results.populations 50 500

Each count runs in a process of its own, so that its peak memory is its own.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from shapecorr import Shape, atlas, compare
from shapecorr.formats.meshes.writing import write_mesh
from shapecorr.geometry.triangles import face_areas, norms, vertex_normals
from shapecorr.groupwise.survey import seed_mesh
from tests import shapes

# Shares of sqrt(area).
HEIGHT, WIDTH = 0.03, 0.06  # of the swelling, which is a Gaussian
VARIATION, WAVELENGTH = 0.01, 0.8  # of each coordinate, between specimens
WAVES = 12
KNOBS = np.array([[1, 0, 0], [0, 0.8, 0.6], [-0.6, 0, 0.8], [0, -0.8, -0.6], [-0.8, 0.6, 0]])


def varied(points: np.ndarray, scale: float, seed: int) -> np.ndarray:
    """Under a random smooth deformation of space."""
    random = np.random.default_rng(seed)
    frequencies = random.normal(size=(3, WAVES)) * 2 * np.pi / WAVELENGTH / np.sqrt(3) / scale
    waves = np.sin(points @ frequencies + random.uniform(0, 2 * np.pi, WAVES))
    return points + waves @ random.normal(size=(WAVES, 3)) * VARIATION * scale / np.sqrt(WAVES / 2)


def swollen(base: Shape, folder: Path) -> tuple[dict[str, str], np.ndarray]:
    """Ten with a swelling and ten without. Returns their groups, and its place on the first."""
    scale = np.sqrt(face_areas(base.vertices, base.faces).sum())
    site = base.vertices[norms(base.vertices - base.vertices.mean(axis=0)).argmin()]
    groups = {}
    for seed in range(20):
        mesh = seed_mesh(base, 3000 + 50 * seed, 0)  # each with triangles of its own
        normals = vertex_normals(mesh.vertices, mesh.faces)
        bump = HEIGHT * np.exp(-((norms(mesh.vertices - site) / scale / WIDTH) ** 2) / 2)
        points = mesh.vertices + seed % 2 * scale * bump[:, None] * normals
        group = ("plain", "swollen")[seed % 2]
        groups[name := f"{group}{seed}"] = group
        write_mesh(folder / f"{name}.ply", varied(points, scale, seed), mesh.faces)
    return groups, varied(site[None], scale, 0)[0]


def cost(count: int, options: dict[str, object]) -> str:
    sphere, faces = shapes.icosphere(10)
    heights = np.exp(14 * (sphere @ KNOBS.T - 1)) @ np.linspace(0.7, 0.3, len(KNOBS))
    pebble = sphere * (1 + heights[:, None]) * [1.3, 1, 0.8]
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        work = Path(scratch)
        for seed in range(count):
            write_mesh(work / f"all/{seed}.ply", varied(pebble, 4.3, seed), faces)
        rows = (f"{seed},{'ab'[seed % 2]}" for seed in range(count))
        (table := work / "table.csv").write_text("\n".join(["name,group", *rows]))
        start = time.process_time()
        result = atlas(work / "all", output=work / "atlas", specimens=table, **options)
        built, memory = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        compare(work / "atlas", by="group", covariates="size", output=work / "comparison")
    seconds, members = built - start, sum(row.in_mean for row in result.specimens)
    cells = f"{seconds:.0f} | {seconds / count:.2f} | {memory / 2**20:.2f}"
    return f"| {count} | {members} | {cells} | {time.process_time() - built:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.results.populations", description=__doc__)
    parser.add_argument("counts", type=int, nargs="+", metavar="COUNT")
    parser.add_argument("--cheap", action="store_true", help="match with --aligned --no-refine")
    arguments = parser.parse_args()
    options = {"refine": False, "aligned": True} if arguments.cheap else {}
    print("| Specimens | In the mean | Atlas, s | Each | Peak GiB | Compare, s |")
    print("|--:" * 6 + "|")
    for count in arguments.counts:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            print(process.submit(cost, count, options).result(), flush=True)


if __name__ == "__main__":
    main()
