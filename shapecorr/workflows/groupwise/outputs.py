"""The tables and meshes of one run."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.formats.meshes.ply import PlyFile
from shapecorr.formats.npz import read_npz
from shapecorr.formats.output_folder import OutputFolder
from shapecorr.formats.tables.spreadsheet import as_text, csv_text
from shapecorr.shape import Shape

Cell = str | float | None


class Outputs(OutputFolder):
    def table(self, name: str, rows: Iterable[Sequence[Cell]]) -> None:
        self.write(name, csv_text([*map(_cell, row)] for row in rows))

    def mesh(
        self, name: str, like: Shape, vertices: FloatArray, space: str, **values: FloatArray
    ) -> None:
        """With the triangles of `like`, less those at a missing vertex."""
        faces = like.faces[np.isfinite(vertices[like.faces, 0]).all(axis=1)]
        self.write(name, PlyFile.encode(vertices, faces, space, dict(values)))

    def retire_listed(self, listing: Path) -> None:
        """Before the ledger held names, an atlas listed its files among its records."""
        self.retire(*map(str, np.ravel((read_npz(listing) or {}).get("names", []))))


def _cell(value: Cell) -> str:
    if isinstance(value, str):
        return as_text(value)
    return f"{value:.8g}" if value is not None and np.isfinite(value) else "NA"
