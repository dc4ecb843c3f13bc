"""Landmarks as rows: CSV as people and spreadsheets save it, and 3D Slicer's tables and .fcsv."""

import re
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import NamedTuple

import numpy as np

from shapecorr.errors import InputError
from shapecorr.formats.landmarks.base import NOWHERE, LandmarkFile, Placed, position, written
from shapecorr.formats.landmarks.spaces import named_space
from shapecorr.formats.names import folded
from shapecorr.formats.tables.rows import (
    Row,
    Table,
    is_blank,
    is_number,
    is_summary,
    without_pandas_header,
)
from shapecorr.formats.tables.spreadsheet import as_text, csv_text, from_text, one_line

AXES = {"lps": "LPS", "ras": "RAS", "xyz": ""}
LABEL_NAMES = ("label", "name", "landmark", "point", "id")
SPECIMEN_NAMES = ("specimen", "specimenid", "individual", "subject", "sample", "file", "filename")
# Other columns may be true of the template alone, and are not copied.
SLICER_NAMES = ("defined", "selected", "visible", "locked", "description")

FCSV_COLUMNS = "id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID"
FCSV_STATUS = 14  # newer files add, beyond their header, this column and one more
FCSV_UNDEFINED, FCSV_PREVIEW, FCSV_DEFINED, FCSV_SKIPPED = "0123"
SLICER_3_COLUMNS = "label,x,y,z,sel,vis"


class _Columns(NamedTuple):
    width: int
    axes: list[int]
    label: int | None = None
    space: str = ""
    defined: int | None = None
    copied: tuple[int, ...] = ()
    specimen: int | None = None
    undefined: tuple[str, ...] = ("0", "0.0", "false", "no")


@dataclass(frozen=True, eq=False)
class LandmarkTable(LandmarkFile):
    header: Row | None
    rows: list[Row]
    columns: _Columns
    separator: str
    decimal_mark: str

    def text_for(self, placed: Placed) -> str:
        columns = self.columns
        kept = [
            c for c in range(columns.width) if c in (columns.label, *columns.axes, *columns.copied)
        ]
        table = [[as_text(self.header.at(column)) for column in kept]] if self.header else []
        for row, point in zip(self.rows, placed.points, strict=True):
            cells = {column: as_text(row.at(column)) for column in kept}
            values = written(point, "NA" if columns.defined is None else "0")
            for column, value in zip(columns.axes, values, strict=True):
                cells[column] = value.replace(".", self.decimal_mark)
            if columns.defined is not None:
                cells[columns.defined] = str(int(np.isfinite(point).all()))
            table.append([cells[column] for column in kept])
        return csv_text(table, self.separator)


@dataclass(frozen=True, eq=False)
class Fcsv(LandmarkFile):
    descriptions: list[str]
    statuses: list[str]  # empty where the file has none

    def text_for(self, placed: Placed) -> str:
        present = np.all(np.isfinite(placed.points), axis=1)
        rows = []
        for index, point in enumerate(placed.points):
            row = [f"vtkMRMLMarkupsFiducialNode_{index}", *written(point, "0"), *"0001110"]
            row += [one_line(self.labels[index]), one_line(self.descriptions[index]), ""]
            if any(self.statuses) or not present.all():
                absent = FCSV_SKIPPED if self.statuses[index] == FCSV_SKIPPED else FCSV_UNDEFINED
                row += [FCSV_DEFINED if present[index] else absent, "0"]
            rows.append(row)
        return (
            f"# Markups fiducial file version = 4.11\n# CoordinateSystem = {self.space}\n"
            f"# columns = {FCSV_COLUMNS}\n{csv_text(rows)}"
        )


def read_table(text: str, stem: str) -> LandmarkTable:
    """From a file of several specimens, the one that is called `stem`."""
    table = Table(text)
    rows = _rows(table)
    header, columns = next(((row, c) for row in rows if (c := _named_columns(row))), (None, None))
    if header and any(_has_position(row) for row in rows if row.line < header.line):
        raise header.error("is the header, but follows landmarks. Move it up.")
    rows = [row for row in rows if row.line > (header.line if header else 0)]
    rows = [row for row in rows if not (_is_comment(row) or _is_units(row, header))]
    header = header and header._replace(cells=header.headings)
    if columns is None:
        rows = without_pandas_header(_without_title(rows))
        columns = _unnamed_columns(rows)
    rows = [row for row in rows if not is_summary(row.at(columns.label) or row.cells[0])]
    if columns.label is None and rows:
        _refuse_empty_rows(text, (header or rows[0]).line, rows[-1].line)

    rows = _of_one_specimen(rows, columns, stem)
    labels = [row.at(columns.label) for row in rows]
    points = np.array([_position(table, row, columns) for row in rows])
    style = table.separator, table.decimal_mark
    return LandmarkTable(labels, points, columns.space, header, rows, columns, *style)


def read_fcsv(text: str) -> Fcsv:
    declared = re.search(r'(?im)^[ "]*#\s*CoordinateSystem\s*=\s*(\w+)', text)
    listed = re.search(r'(?im)^[ "]*#\s*columns\s*=(.*)', text)
    is_old = re.search(r'(?im)^[ "]*#\s*(version\s*=|Fiducial List|columns\s*=\s*label)', text)
    usual, space = (SLICER_3_COLUMNS, "RAS") if is_old else (FCSV_COLUMNS, "LPS")
    names = re.findall(r"\w+", (listed[1] if listed else usual).lower())
    if (columns := _named_columns(Row(0, [*names, ""]))) is None:
        raise InputError("its '# columns' line lacks x, y and z. Save it again from 3D Slicer.")
    columns = columns._replace(
        width=len(names) + 2,
        defined=FCSV_STATUS,
        undefined=(FCSV_UNDEFINED, FCSV_PREVIEW, FCSV_SKIPPED),
    )
    table = Table(text)
    rows = [row for row in _rows(table) if not row.cells[0].startswith("#")]
    return Fcsv(
        [row.at(columns.label) for row in rows],
        np.array([_position(table, row, columns) for row in rows]),
        named_space(declared[1] if declared else space),
        [row.at(names.index("desc") if "desc" in names else None) for row in rows],
        [row.at(FCSV_STATUS) for row in rows],
    )


def _rows(table: Table) -> list[Row]:
    return [Row(line, [*map(from_text, cells)]) for line, cells in table]


def _of_one_specimen(rows: list[Row], columns: _Columns, stem: str) -> list[Row]:
    specimens = {folded(row.at(columns.specimen)) for row in rows} - {""}
    if len(specimens) > 1:
        own = {name for name in specimens if folded(stem) in (name, PureWindowsPath(name).stem)}
        if len(own) != 1:
            raise InputError(
                f"holds {len(specimens)} specimens, and {len(own) or 'none'} of them called "
                f"{stem}. Give that name to the template's alone."
            )
        return [row for row in rows if folded(row.at(columns.specimen)) in own]
    labels = [row.at(columns.label) for row in rows]
    count = len(set(labels))
    if 1 < count < len(labels) and labels[count:] == labels[:-count] and len(labels) % count == 0:
        raise rows[count].error(
            "starts the same labels again, as for another specimen. "
            "Keep the template's rows, or name each row's mesh in a column 'specimen'."
        )
    return rows


def _refuse_empty_rows(text: str, first: int, last: int) -> None:
    """Without labels, to pass over a missing landmark would renumber all that follow."""
    for number, line in enumerate(text.split("\n")[first:last], first + 1):
        if re.fullmatch(r'[" ]*([,;\t|][" ]*){2,}\s*', line):
            raise InputError(
                f"line {number} may be an empty row or a missing landmark. "
                "Delete it, or write NA in its cells."
            )


def _has_position(row: Row) -> bool:
    return sum(bool(is_number(cell)) for cell in row.cells) >= 3


def _is_comment(row: Row) -> bool:
    """A label may be #1, and a spreadsheet's #N/A is no comment either."""
    has_values = _has_position(row) or any(cell and is_blank(cell) for cell in row.cells)
    return row.is_comment and not has_values


def _is_units(row: Row, header: Row | None) -> bool:
    return header is not None and row.line == header.line + 1 and row.is_units and row.width > 1


def _named_columns(header: Row) -> _Columns | None:
    names = [re.sub("[^a-z]", "", name) for name in header.names]
    letters = next((letters for letters in AXES if set(letters) <= set(names)), None)
    if letters is None:
        return None
    if any(names.count(letter) > 1 for letter in letters):
        raise InputError("its header names a coordinate twice. Keep one set of coordinates.")
    axes = [names.index(letter) for letter in letters]
    copied = tuple(column for column, name in enumerate(names) if name in SLICER_NAMES)
    specimen = next((names.index(name) for name in SPECIMEN_NAMES if name in names), None)
    labels = [names.index(name) for name in LABEL_NAMES if name in names]
    # R and pandas leave the first column unnamed, for the rows' names or numbers.
    labels += [column for column in reversed(range(min(axes))) if column not in (*copied, specimen)]
    defined = names.index("defined") if "defined" in names else None
    return _Columns(
        len(names), axes, next(iter(labels), None), AXES[letters], defined, copied, specimen
    )


def _without_title(rows: list[Row]) -> list[Row]:
    for index, row in enumerate(rows):
        if sum(bool(is_number(cell) or is_blank(cell)) for cell in row.cells if cell) >= 2:
            return rows[index:]
        if len(row.cells) >= 3 and all(map(is_blank, row.cells[1:])):
            raise row.error(
                f"({row.cells[0][:40]!r}) may be a title or a missing landmark. "
                "Put the header label,x,y,z above the first landmark."
            )
    return []


def _unnamed_columns(rows: list[Row]) -> _Columns:
    match max((row.width for row in rows), default=3):
        case 3:
            return _Columns(3, [0, 1, 2])
        case 4:
            return _Columns(4, [1, 2, 3], label=0)
        case width:
            raise InputError(
                f"has {width} columns and no header that names x, y and z. "
                "Write one landmark a row, under the header label,x,y,z."
            )


def _position(table: Table, row: Row, columns: _Columns) -> list[float]:
    if row.at(columns.defined).lower() in columns.undefined:
        return NOWHERE
    if row.width > columns.width or len(row.cells) <= max(columns.axes):
        raise row.error(
            f"({' '.join(row.cells)[:60]!r}) does not have the columns of the others. "
            "Quote labels that hold the separator, and with decimal commas use semicolons."
        )
    if position([row.cells[column] for column in columns.axes], f"line {row.line}") is NOWHERE:
        return NOWHERE
    return [table.number(row, column) for column in columns.axes]
