"""Point pairs that a map must honour: CSV rows ax,ay,az,bx,by,bz."""

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.errors import InputError
from shapecorr.formats.access import naming, read_text
from shapecorr.formats.output import PathLike
from shapecorr.formats.tables.rows import Row, Table, is_blank, is_number, without_pandas_header

COLUMNS = ["ax", "ay", "az", "bx", "by", "bz"]


def read_pins(path: PathLike) -> FloatArray:
    """(p, 6). A title, a header, comments and empty rows are passed over."""
    table, remedy = Table(read_text(path)), f"Write each pin as a row {','.join(COLUMNS)}."
    rows: list[Row] = []
    names = COLUMNS
    with naming(path):
        for row in map(_split_alone, table):
            if not rows and set(COLUMNS) <= set(row.names):
                names = row.names
            elif not row.is_comment and (rows or not _is_title(row)):
                rows.append(row)
        columns, pins = [names.index(name) for name in COLUMNS], []
        for row in without_pandas_header(rows) if names is COLUMNS else rows:
            if row.width > len(names) or not all(is_number(row.at(c)) for c in columns):
                raise row.error(f"({' '.join(row.cells)[:60]!r}) is not six numbers. {remedy}")
            pins.append([table.number(row, column) for column in columns])
        if not pins:
            raise InputError(f"holds no pins. {remedy}")
    return np.array(pins)


def _split_alone(row: Row) -> Row:
    """Pins are pasted one at a time, so a line may have a separator of its own."""
    return row if row.width > 1 else row._replace(cells=next(iter(Table(row.cells[0])), row).cells)


def _is_title(row: Row) -> bool:
    numbers = sum(bool(is_number(cell)) for cell in row.cells)
    return (
        numbers < 3
        and not is_number(row.cells[0])
        and not any(map(is_blank, filter(None, row.cells)))
    )
