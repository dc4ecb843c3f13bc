"""What all mesh formats share: the questions that a file answers, and its ways to fail."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import InputError
from shapecorr.formats.access import LFS_POINTER
from shapecorr.formats.limits import MOST_VERTICES, check_counts, limited_size
from shapecorr.formats.materials.appearance import UNPAINTED, Layout, Paint

Attributes = dict[str, NDArray[Any]]  # each with a row for every vertex

COLOR = "color"
NO_FACES = np.empty((0, 3), np.int64)
HEAD_BYTES = 1 << 20
SPACE_TAG, SPACE_WITHIN = re.compile(rb"SPACE=(LPS|RAS)"), 4096  # bytes of the start


def space_of(head: bytes) -> str:
    """The frame that 3D Slicer notes in the header of a mesh that it writes; or empty."""
    return tag[1].decode() if (tag := SPACE_TAG.search(head, 0, SPACE_WITHIN)) else ""


def space_comment(space: str, mark: str = "#") -> str:
    return f"{mark} SPACE={space}\n" if space else ""


class MeshFile(ABC):
    """One file. All but `geometry` may take for granted that `geometry` finds nothing wrong."""

    # From vertices, faces and their space, for a format that keeps their order and every digit.
    encode: Callable[..., bytes] | None = None

    def __init__(self, path: Path) -> None:
        self.path, self.size = path, limited_size(path)
        self.head = self.read(count=HEAD_BYTES)
        if not self.head.strip():
            raise InputError("is empty. Copy, download or export it again.")
        if self.head.startswith(LFS_POINTER):
            raise InputError("is a Git LFS pointer, not the mesh. Run 'git lfs pull' to get it.")

    def read(self, start: int = 0, count: int = -1) -> bytes:
        with self.path.open("rb") as file:
            file.seek(start)
            return file.read(min(count, self.size))

    def check_keywords(self, vertex: bytes, face: bytes) -> None:
        """Text that announces no counts is counted a piece at a time, if it could hold too many."""
        if self.size > len(vertex) * MOST_VERTICES:
            pieces = (self.read(start, HEAD_BYTES) for start in range(0, self.size, HEAD_BYTES))
            check_counts(*np.sum([(each.count(vertex), each.count(face)) for each in pieces], 0))

    @abstractmethod
    def geometry(self) -> tuple[FloatArray, IntArray]:
        """The (n, 3) vertices in the file's order, and the (m, 3) triangles."""

    def space(self) -> str:
        """The frame of its coordinates: "LPS", "RAS", or empty if it names none."""
        return space_of(self.head)

    def divisions(self) -> Iterator[tuple[list[str], IntArray]]:
        """Ways to divide it into parts, the best first: names, and (m,) that of each triangle."""
        yield from ()

    def normals(self) -> FloatArray | None:
        """(n, 3) of a point cloud, if the file has them."""
        return None

    def attributes(self) -> Attributes:
        return {}

    def layout(self) -> Layout | None:
        return None

    def paints(self, names: list[str]) -> list[Paint]:
        """One for each of the layout's `names`."""
        return [UNPAINTED]

    def has_materials(self) -> bool:
        """Told without reading them."""
        return bool(self.libraries())

    def belongings(self) -> list[str]:
        """What it holds that only a scene can: "skin", "morph targets" and "animations"."""
        return []

    def libraries(self) -> list[Path]:
        """The other files that describe the paints."""
        return []


def with_stand_ins(vertices: FloatArray, faces: IntArray) -> FloatArray:
    """MeshLab deletes a NaN vertex, and so renumbers those after it.

    Such a vertex is written at a neighbour, where its triangles have no area, or else amid all.
    """
    known = np.all(np.isfinite(vertices), axis=1)
    if known.all() or not known.any():
        return vertices
    placed = np.where(known[:, None], vertices, np.median(vertices[known], axis=0))
    for shift in 1, 2:
        others = np.roll(faces, shift, axis=1)
        beside = ~known[faces] & known[others]
        placed[faces[beside]] = vertices[others[beside]]
    return placed


def truncated(evidence: str) -> InputError:
    return InputError(f"is cut short: {evidence}. Copy, download or export it again.")


def damaged(evidence: str) -> InputError:
    return InputError(f"is damaged: {evidence}. Export it again.")


def mislabeled(format_name: str, evidence: str) -> InputError:
    return InputError(
        f"is not in {format_name} format: {evidence}. "
        "Give it the suffix of its real format, or export it again."
    )
