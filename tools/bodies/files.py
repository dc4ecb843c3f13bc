"""Output files, which appear whole or not at all."""

import os
from pathlib import Path

import numpy as np

from shapecorr.arrays import IntArray
from tools.bodies.mesh import Mesh

PLY_HEADER = """ply
format binary_little_endian 1.0
element vertex {}
property float x
property float y
property float z
element face {}
property list uchar int vertex_indices
end_header
"""


def write_mesh(path: Path, mesh: Mesh) -> None:
    faces = np.empty(len(mesh.faces), [("count", "u1"), ("corners", "<i4", 3)])
    faces["count"], faces["corners"] = 3, mesh.faces
    header = PLY_HEADER.format(len(mesh.vertices), len(faces)).encode()
    _write(path, header + mesh.vertices.astype("<f4").tobytes() + faces.tobytes())


def write_indices(path: Path, indices: IntArray) -> None:
    _write(path, "".join(f"{index}\n" for index in indices.tolist()).encode())


def _write(path: Path, data: bytes) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    partial.write_bytes(data)
    partial.replace(path)
