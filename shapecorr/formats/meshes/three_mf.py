"""The 3D Manufacturing Format, which trimesh reads."""

import io
import zipfile
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import InputError
from shapecorr.formats.limits import LARGEST_MESH_FILE, check_counts
from shapecorr.formats.meshes.base import MeshFile, damaged, mislabeled


class ThreeMfFile(MeshFile):
    """Each object that is built, in the file's order, and once for each place that it has."""

    def geometry(self) -> tuple[FloatArray, IntArray]:
        _, vertices, faces = zip(*self._objects, strict=True)
        starts = np.cumsum([0, *map(len, vertices[:-1])])
        return np.vstack(vertices), np.vstack([x + n for x, n in zip(faces, starts, strict=True)])

    def divisions(self) -> Iterator[tuple[list[str], IntArray]]:
        names, _, faces = zip(*self._objects, strict=True)
        yield list(names), np.arange(len(names)).repeat([len(each) for each in faces])

    @cached_property
    def _objects(self) -> list[tuple[str, FloatArray, IntArray]]:
        scene, placed = self._scene(), []
        for name, mesh in scene.geometry.items():
            if mesh.faces.min(initial=0) < 0 or mesh.faces.max(initial=-1) >= len(mesh.vertices):
                raise damaged(f"a triangle of '{name}' uses a vertex that does not exist")
            nodes = scene.graph.geometry_nodes.get(name, ())
            placed += [(name, mesh, scene.graph[node][0]) for node in nodes]
        if not placed:
            raise InputError("builds no mesh. Export it again.")
        check_counts(*np.sum([(len(mesh.vertices), len(mesh.faces)) for _, mesh, _ in placed], 0))
        return [
            (
                name,
                np.asarray(mesh.vertices) @ matrix[:3, :3].T + matrix[:3, 3],
                np.asarray(mesh.faces)[:, :: 1 if np.linalg.det(matrix) > 0 else -1],
            )
            for name, mesh, matrix in placed
        ]

    def _scene(self) -> Any:
        if not self.head.startswith(b"PK"):
            raise mislabeled("3MF", "it is no ZIP archive")
        try:
            trimesh, *_ = map(import_module, ("trimesh", "lxml", "networkx"))
        except ImportError:
            raise InputError(
                "is in 3MF format, whose libraries are an extra. "
                "Install them with 'pip install shapecorr[3mf]'."
            ) from None
        data = io.BytesIO(self.read())
        try:
            size = sum(each.file_size for each in zipfile.ZipFile(data).infolist())
            if size <= LARGEST_MESH_FILE:
                data.seek(0)
                return trimesh.load_scene(data, file_type="3mf", process=False)
        except Exception as error:  # an archive and its XML fail in any number of ways
            raise damaged(f"{type(error).__name__}: {error}") from None
        raise InputError(f"unpacks to over {LARGEST_MESH_FILE >> 30} GiB. Decimate it.")
