"""A table with a row for each specimen: its name, perhaps its side, and any other columns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path, PureWindowsPath
from unicodedata import normalize

from shapecorr.errors import InputError
from shapecorr.formats.access import check_readable, naming, read_text
from shapecorr.formats.output import PathLike
from shapecorr.formats.tables.rows import Row, Table, is_blank
from shapecorr.formats.tables.spreadsheet import from_text

NAME_HEADINGS = {"name", "specimen", "specimenid", "specimenname", "id", "file", "filename", "mesh"}
SIDE_HEADINGS = {"side", "laterality"}
SIDES = {"l": "left", "left": "left", "r": "right", "right": "right"}
NO_SIDE = ("?", "-", "unknown")
MOST_MIB = 50


@dataclass(frozen=True)
class SpecimenTable:
    """By the path of each mesh. A mesh that has no row, or an empty cell, has no entry."""

    sides: dict[Path, str] = field(default_factory=dict)  # "left" or "right"
    columns: dict[str, dict[Path, str]] = field(default_factory=dict)  # the others, by heading


def read_specimen_table(path: PathLike, meshes: Sequence[Path]) -> SpecimenTable:
    """A row names its mesh by stem, file name or path, in any letter case and in any one column.

    Raises:
        InputError: there is no header, or a row names no mesh, a mesh again, or an unknown side.
    """
    check_readable(path, "table")
    text, by_name = read_text(path, MOST_MIB), {_folded(mesh.stem): mesh for mesh in meshes}
    with naming(path):
        rows = [Row(line, [*map(from_text, cells)]) for line, cells in Table(text)]
        header, rows, name = _split(rows, by_name)
        by_mesh = _by_mesh(rows, name, by_name)
        if wide := next((row for row in rows if row.width > len(header.headings)), None):
            raise wide.error("has more cells than the header. Quote those with the separator.")
        side = next((c for c, each in enumerate(header.names) if each in SIDE_HEADINGS), None)
        sides = {mesh: _side(row, side) for mesh, row in by_mesh.items()}
    columns = {
        heading: {mesh: row.at(c) for mesh, row in by_mesh.items() if not is_blank(row.at(c))}
        for c, heading in enumerate(header.headings)
        if heading and c not in (name, side)
    }
    return SpecimenTable({mesh: each for mesh, each in sides.items() if each}, columns)


def _folded(name: str) -> str:
    """macOS stores the accents of a file's name apart from their letters."""
    return normalize("NFC", name).casefold()


def _mesh(cell: str, by_name: dict[str, Path]) -> Path | None:
    return by_name.get(_folded(cell)) or by_name.get(_folded(PureWindowsPath(cell).stem))


def _split(rows: list[Row], by_name: dict[str, Path]) -> tuple[Row, list[Row], int]:
    """The header, the rows below it, and the column that names the most meshes."""
    named = {(c, _mesh(cell, by_name)) for row in rows for c, cell in enumerate(row.cells)}
    if not (counts := Counter(column for column, mesh in named if mesh)):
        raise InputError(
            "names none of the specimens. Give it a column 'name' with the names of their "
            f"files, such as {next(iter(by_name.values())).stem}."
        )
    # R and pandas put the rows' numbers first, and numbers may be names too.
    name = max(counts, key=lambda column: (counts[column], column))
    first = next(row for row in rows if _mesh(row.at(name), by_name))
    above = [row for row in rows if row.line < first.line]
    headers = [row for row in above if (NAME_HEADINGS | SIDE_HEADINGS) & {*row.names}]
    headers = headers or [row for row in above if row.width >= first.width][:1]
    if not headers:
        raise first.error("is a specimen, with no header above. Add one, such as name,side,group.")
    header = headers[-1]
    below = [row for row in rows if row.line > header.line]
    remarks = (row for row in below if row.is_comment or row.is_units or row.cells == header.cells)
    passed = {row.line for row in remarks if not _mesh(row.at(name), by_name)}
    return header, [row for row in below if row.line not in passed], name


def _by_mesh(rows: list[Row], name: int, by_name: dict[str, Path]) -> dict[Path, Row]:
    if unknown := [row for row in rows if not _mesh(row.at(name), by_name)]:
        cell = unknown[0].at(name)
        like = get_close_matches(_folded(cell), by_name, 1)
        raise unknown[0].error(
            f"names {cell[:60]!r}, which is not among the specimens"
            + f", as {len(unknown)} rows do in all" * (len(unknown) > 1)
            + ". Remove the row, or write the name of a mesh's file"
            + (f", such as {by_name[like[0]].stem}." if like else ".")
        )
    found: dict[Path, Row] = {}
    for row in rows:
        mesh = _mesh(row.at(name), by_name)
        assert mesh is not None
        if (first := found.setdefault(mesh, row)) is not row:
            raise row.error(f"names {mesh.stem} again, after line {first.line}. Keep one row.")
    return found


def _side(row: Row, column: int | None) -> str:
    cell = row.at(column).casefold()
    if not (cell in SIDES or cell in NO_SIDE or is_blank(cell)):
        raise row.error(f"has the side {row.at(column)[:30]!r}. Write left, right or nothing.")
    return SIDES.get(cell, "")
