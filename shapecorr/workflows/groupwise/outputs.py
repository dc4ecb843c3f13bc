"""The tables and meshes of one run."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.formats.meshes.ply import PlyFile
from shapecorr.formats.npz import read_npz
from shapecorr.formats.output_folder import OutputFolder
from shapecorr.formats.tables.spreadsheet import as_text, csv_text

Cell = str | float | None


class Outputs(OutputFolder):
    def table(self, name: str, rows: Iterable[Sequence[Cell]]) -> None:
        self.write(name, csv_text([*map(_cell, row)] for row in rows))

    def mesh(
        self, name: str, faces: IntArray, vertices: FloatArray, space: str, **values: NDArray[Any]
    ) -> None:
        self.write(name, PlyFile.encode(vertices, faces, space, dict(values)))

    def retire_listed(self, listing: Path) -> None:
        """Before the ledger held names, an atlas listed its files among its records."""
        self.retire(*map(str, np.ravel((read_npz(listing) or {}).get("names", []))))


def _cell(value: Cell) -> str:
    if isinstance(value, str):
        return as_text(value)
    return f"{value:.8g}" if value is not None and np.isfinite(value) else "NA"
