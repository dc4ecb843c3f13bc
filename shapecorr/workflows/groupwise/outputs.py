"""The tables and meshes of one run."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.formats.meshes.ply import PlyFile
from shapecorr.formats.npz import read_npz, write_npz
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

    def remove_stale(self, ledger: Path) -> None:
        """Those that the ledger lists and this run has not written, lest they be analysed."""
        names = [path.relative_to(self.folder).as_posix() for path in self.written]
        stale = set(np.ravel((read_npz(ledger) or {}).get("names", []))).difference(names)
        for path in self.folder.glob("**/*") if stale else ():
            is_stale = path.relative_to(self.folder).as_posix() in stale
            if is_stale and self.owns(path):
                path.unlink()
        write_npz(ledger, {"names": np.array(names)})


def _cell(value: Cell) -> str:
    if isinstance(value, str):
        return as_text(value)
    return f"{value:.8g}" if value is not None and np.isfinite(value) else "NA"
