"""A table with a row for each specimen: its name, perhaps its side, and any other columns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path, PureWindowsPath

from shapecorr.errors import InputError
from shapecorr.formats.access import check_readable, naming, read_text
from shapecorr.formats.names import folded, stem_of
from shapecorr.formats.output import PathLike
from shapecorr.formats.tables.rows import Row, Table, is_blank, is_summary
from shapecorr.formats.tables.spreadsheet import from_text

# In the order in which they count, if several columns name meshes.
NAME_HEADINGS = (
    {"name"},
    {"specimen", "specimenid", "specimenname", "file", "filename", "mesh"},
    {"id"},
)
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
    """A row names its mesh by stem, file name or path, in any letter case.

    Raises:
        InputError: there is no header, or two columns could hold the names; or a row names no
            mesh, a mesh again, or an unknown side.
    """
    check_readable(path, "table")
    text, by_name = read_text(path, MOST_MIB), {folded(stem_of(mesh)): mesh for mesh in meshes}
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


def _mesh(cell: str, by_name: dict[str, Path]) -> Path | None:
    return by_name.get(folded(cell)) or by_name.get(folded(stem_of(PureWindowsPath(cell).name)))


def _split(rows: list[Row], by_name: dict[str, Path]) -> tuple[Row, list[Row], int]:
    """The header, the rows below it, and the column of names."""
    named = {(c, _mesh(cell, by_name)) for row in rows for c, cell in enumerate(row.cells)}
    if not (counts := Counter(column for column, mesh in named if mesh)):
        raise InputError(
            "names none of the specimens. Give it a column 'name' with the names of their "
            f"files, such as {next(iter(by_name.values())).stem}."
        )
    columns = sorted(column for column in counts if 2 * counts[column] > max(counts.values()))
    first = next(row for row in rows if any(_mesh(row.at(c), by_name) for c in columns))
    above = [row for row in rows if row.line < first.line]
    headers = [row for row in above if SIDE_HEADINGS.union(*NAME_HEADINGS) & {*row.names}]
    headers = headers or [row for row in above if row.width >= first.width][:1]
    if not headers:
        raise first.error("is a specimen, with no header above. Add one, such as name,side,group.")
    header = headers[-1]
    below = [row for row in rows if row.line > header.line]

    def is_remark(row: Row) -> bool:
        names_none = not any(_mesh(row.at(column), by_name) for column in columns)
        is_total = is_summary(next(filter(None, row.cells)))
        return names_none and bool(
            row.is_comment or row.is_units or is_total or row.cells == header.cells
        )

    below = [row for row in below if not is_remark(row)]
    return header, below, _name_column(header, below, columns, by_name)


def _name_column(header: Row, rows: list[Row], columns: list[int], by_name: dict[str, Path]) -> int:
    """Of the `columns` that name meshes. Others may name a partner, or hold numbers by chance."""
    names = Row(0, header.names)
    counting = [[str(first + count) for count in range(len(rows))] for first in (0, 1)]
    # R and pandas put the rows' numbers first, with no heading.
    others = [c for c in columns if names.at(c) or [row.at(c) for row in rows] not in counting]
    headed = ([c for c in columns if names.at(c) in headings] for headings in NAME_HEADINGS)
    first, *rivals = next(filter(None, headed), others or columns)
    for rival in rivals:
        for row in rows:
            meshes = {_mesh(row.at(column), by_name) for column in (first, rival)}
            if len(meshes - {None}) > 1:
                raise row.error(
                    f"names one specimen in column {first + 1} and another in column {rival + 1}. "
                    "Give the heading 'name' to the column that says whose row it is."
                )
    return max([first, *rivals], key=lambda c: sum(bool(_mesh(r.at(c), by_name)) for r in rows))


def _by_mesh(rows: list[Row], name: int, by_name: dict[str, Path]) -> dict[Path, Row]:
    if unknown := [row for row in rows if not _mesh(row.at(name), by_name)]:
        cell = unknown[0].at(name)
        like = get_close_matches(folded(cell), by_name, 1)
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
            raise row.error(f"names {stem_of(mesh)} again, after line {first.line}. Keep one row.")
    return found


def _side(row: Row, column: int | None) -> str:
    cell = row.at(column).casefold()
    if not (cell in SIDES or cell in NO_SIDE or is_blank(cell)):
        raise row.error(f"has the side {row.at(column)[:30]!r}. Write left, right or nothing.")
    return SIDES.get(cell, "")
