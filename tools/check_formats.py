"""Check the mesh readers on a folder of files whose counts are known, and compare libraries.

The folder's counts.tsv has the tab-separated columns `file`, `vertices` and `triangles`.
The libraries are installed with `pip install trimesh pyvista-miniply numpy-stl`.
"""

import argparse
import csv
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

FAR_OFF = 1e6  # a georeferenced scan, which single precision cannot hold
REPEATS = 3


def with_shapecorr(path: Path) -> tuple[np.ndarray, np.ndarray]:
    from shapecorr import load

    shape = load(path)
    return shape.vertices, shape.faces


def with_trimesh(path: Path) -> tuple[np.ndarray, np.ndarray]:
    import trimesh

    as_stored = {"process": False, "maintain_order": True, "fix_texture": False}
    mesh = trimesh.load(path, skip_materials=True, **as_stored)
    if isinstance(mesh, trimesh.Scene):
        mesh = mesh.to_geometry()
    return mesh.vertices, getattr(mesh, "faces", np.empty((0, 3)))


def with_miniply(path: Path) -> tuple[np.ndarray, np.ndarray]:
    import pyvista_miniply

    vertices, faces, *_ = pyvista_miniply.read(path, False, False, False)  # no other properties
    return vertices, np.empty((0, 3)) if faces is None else faces


def with_numpy_stl(path: Path) -> tuple[np.ndarray, np.ndarray]:
    import stl

    vertices = stl.Mesh.from_file(path, calculate_normals=False).vectors.reshape(-1, 3)
    return vertices, np.arange(len(vertices)).reshape(-1, 3)


READERS = {
    "shapecorr": (with_shapecorr, {".ply", ".obj", ".off", ".stl", ".glb", ".gltf"}),
    "trimesh": (with_trimesh, {".ply", ".obj", ".off", ".stl", ".glb", ".gltf"}),
    "pyvista-miniply": (with_miniply, {".ply"}),
    "numpy-stl": (with_numpy_stl, {".stl"}),
}


def disagreement(reader: str, path: Path, vertex_count: int, triangle_count: int) -> str | None:
    try:
        vertices, faces = READERS[reader][0](path)
    except Exception as error:  # each library has its own
        return str(error)
    if (len(vertices), len(faces)) != (vertex_count, triangle_count):
        return f"{len(vertices)} vertices and {len(faces)} triangles"
    ours = with_shapecorr(path)[0]
    if np.abs(vertices - ours).max() > 1e-4 * np.ptp(ours, axis=0).max():
        return "vertices in another order or place"
    return None


def check(reader: str, files: list[tuple[Path, int, int]]) -> bool:
    suffixes = sorted(READERS[reader][1] & {path.suffix for path, *_ in files})
    found = {each[0]: disagreement(reader, *each) for each in files if each[0].suffix in suffixes}
    for suffix in suffixes:
        problems = [problem for path, problem in found.items() if path.suffix == suffix]
        print(f"{reader}: {problems.count(None)} of {len(problems)} {suffix} files agree")
    for path, problem in found.items():
        if problem:
            print(f"    {path.name}: {problem}")
    return not any(found.values())


def write_scans(folder: Path) -> tuple[Path, int, int]:
    """A sphere of 82,000 triangles in each format, and a far-off one, which is returned."""
    import trimesh

    from shapecorr.formats.meshes.writing import write_mesh

    sphere, small = trimesh.creation.icosphere(6), trimesh.creation.icosphere(1)
    for name in "binary.ply", "binary.stl", "binary.glb":
        sphere.export(folder / name)
    sphere.export(folder / "text.ply", encoding="ascii")
    sphere.export(folder / "text.stl", "stl_ascii")
    write_mesh(far := folder / "far_off.ply", small.vertices + FAR_OFF, small.faces)
    return far, len(small.vertices), len(small.faces)


def seconds(reader: str, paths: list[Path]) -> list[float]:
    """Processor time for the imports beyond NumPy, and then the least that each file takes."""

    def once(path: Path) -> float:
        start = time.process_time()
        READERS[reader][0](path)
        return time.process_time() - start

    first = once(paths[0])
    reading = [min(once(path) for _ in range(REPEATS)) for path in paths]
    return [first - reading[0], *reading]


def race(readers: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        far_off = write_scans(Path(folder))
        for reader in readers:
            suffixes = READERS[reader][1]
            paths = [p for p in sorted(Path(folder).glob("[bt]*")) if p.suffix in suffixes]
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                times = fresh.submit(seconds, reader, paths).result()
            names = ["import", *(path.name for path in paths)]
            print(
                reader,
                *(f"{n} {1000 * t:.0f} ms" for n, t in zip(names, times, strict=True)),
                sep=", ",
            )
            if ".ply" in suffixes and (problem := disagreement(reader, *far_off)):
                print(f"    far from the origin: {problem}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds counts.tsv and the files that it lists")
    parser.add_argument("--against", nargs="+", default=[], choices=list(READERS)[1:])
    arguments = parser.parse_args()
    if not (counts := arguments.folder / "counts.tsv").is_file():
        parser.error(f"{arguments.folder} holds no counts.tsv")
    with counts.open(encoding="utf-8-sig", newline="") as table:
        files = [
            (arguments.folder / row["file"], int(row["vertices"]), int(row["triangles"]))
            for row in csv.DictReader(table, delimiter="\t")
        ]
    readers = ["shapecorr", *arguments.against]
    agreed = [check(reader, files) for reader in readers]
    if arguments.against:
        race(readers)
    return 0 if agreed[0] else 1


if __name__ == "__main__":
    sys.exit(main())
