"""A user's graph as three tables: features.csv, edges.csv and labels.csv."""

import unicodedata
from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import dropwhile, islice
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import InputError, warn
from shapecorr.formats.access import check_readable, naming, read_text
from shapecorr.formats.graph_data.labelled_graph import LabelledGraph
from shapecorr.formats.tables.rows import OPENING_ROWS, Row, Table, all_words, is_number
from shapecorr.formats.tables.spreadsheet import from_text

FILES = "features.csv", "edges.csv", "labels.csv"
MOST_MIB, MOST_CLASSES = 256, 1000
LARGEST_NUMBER = 1e30  # sums of them must still fit a float32

NODE = "node", "id", "nodeid", "name"
SOURCE, TARGET, WEIGHT = (
    ("source", "from", "src"),
    ("target", "to", "dst"),
    ("weight", "weights", "value", "strength"),
)
LABEL, SPLIT = ("label", "class"), ("split", "set")
SPLITS = {
    "": "train",
    "train": "train",
    "training": "train",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "test": "test",
}
NO_LABEL = "", "?", "na", "n/a", "#n/a", "nan", "null"
TOTALS = "total", "totals", "sum"


class _Sheet(Table):
    """`wanted` has the names that each column may go by. Without a header they stand in order."""

    def __init__(self, text: str, wanted: list[Sequence[str]], required: int) -> None:
        super().__init__(text)
        self.header: Row | None = None
        self.columns: list[int | None] = list(range(len(wanted)))
        for row in islice(self, OPENING_ROWS):
            names = row.names
            found = [next((c for c, n in enumerate(names) if n in w), None) for w in wanted]
            if None not in found[:required] and row.width > 1:
                self.header, self.columns = row._replace(cells=row.headings), found
                break

    def rows(self) -> Iterator[Row]:
        """Those below the header, or without one below any title. A node may be called #1."""
        line, headings = self.header or (0, [])
        rows = (row for row in self if row.line > line and row.cells != headings)
        rows = (row for row in rows if row.cells[0] or not row.is_units)
        rows = (row for row in rows if row.cells[0][:2].strip() not in ("#", "%"))
        return dropwhile(lambda row: self.header is None and row.width < 2, rows)

    def amount(self, row: Row, column: int | None) -> float:
        if abs(value := self.number(row, column)) <= LARGEST_NUMBER:
            return value
        raise row.error(f"holds {row.at(column)[:30]!r}. Write a number under 1e30.")


@contextmanager
def _opened(path: Path, wanted: list[Sequence[str]], required: int) -> Iterator[_Sheet]:
    check_readable(path, "CSV")
    text = read_text(path, MOST_MIB)
    with naming(path):
        table = _Sheet(text, wanted, required)
        yield table
    if table.header and None in table.columns:
        for column, name in enumerate(table.header.cells):
            if name and column not in table.columns:
                meant = wanted[table.columns.index(None)][0]
                message = (
                    f"{path}: column {name[:30]!r} is not used. If it is the {meant}, call it so."
                )
                warn(message)


class _Nodes:
    """Letter case matters only where it tells two nodes apart."""

    def __init__(self, numbers: dict[str, int]) -> None:
        self.exact = numbers
        self.folded: dict[str, int | None] = {}
        for name, number in numbers.items():
            self.folded[_folded(name)] = None if _folded(name) in self.folded else number

    def find(self, table: _Sheet, row: Row, column: int | None, header: str) -> int:
        name = from_text(row.at(column))
        if (number := self.exact.get(name, self.folded.get(_folded(name)))) is None:
            remedy = "Correct the name, or give that node a row there."
            if table.header is None:
                remedy += f" A header must name its columns {header}."
            raise row.error(f"names node {name[:60]!r}, which {FILES[0]} lacks. {remedy}")
        return number


def read_graph_tables(folder: Path) -> LabelledGraph:
    with _opened(folder / FILES[0], [NODE], required=1) as table:
        numbers, features = _read_features(table)
    nodes = _Nodes(numbers)
    with _opened(folder / FILES[1], [SOURCE, TARGET, WEIGHT], required=2) as table:
        edges, weights = _read_edges(table, nodes)
    last = next(reversed(numbers))
    if _folded(last) in TOTALS and numbers[last] not in edges:
        raise InputError(f"{folder / FILES[0]}: its last row, {last!r}, is no node. Remove it.")
    with _opened(folder / FILES[2], [NODE, LABEL, SPLIT], required=2) as table:
        classes, labels, splits = _read_labels(table, nodes)
    return LabelledGraph(list(numbers), classes, edges, weights, features, labels, *splits)


def _read_features(table: _Sheet) -> tuple[dict[str, int], csr_array]:
    table.header, name_column = table.header or _any_header(table), table.columns[0]
    numbers: dict[str, int] = {}
    columns: list[int] = []
    if table.header is not None:  # a column without a name is pandas's index, or padding
        columns = [c for c, name in enumerate(table.header.cells) if name and c != name_column]
        opening = list(islice(table.rows(), OPENING_ROWS))
        if notes := [column for column in columns if all_words(opening, column)]:
            message = f"{FILES[0]}: columns of words are not used. Give features as numbers."
            warn(message)
            columns = [column for column in columns if column not in notes]
    values, places, starts = array("f"), array("i"), array("i", [0])
    width = table.header.width if table.header else 0
    for row in table.rows():
        if not width:
            width, columns = row.width, list(range(1, row.width))
        name = from_text(row.at(name_column))
        if not max(columns[-1:], default=0) < row.width <= width:
            cause = f"has {row.width} filled cells, where {width} are expected."
            raise row.error(f"{cause} Give each node a name and a number in every column.")
        if not name or name in numbers:
            cause = f"lists node {name[:60]!r} again" if name else "names no node"
            raise row.error(f"{cause}. Give each node one row, with its name first.")
        numbers[name] = len(numbers)
        for place, column in enumerate(columns):
            if row.cells[column] != "0" and (value := table.amount(row, column)):
                values.append(value)
                places.append(place)
        starts.append(len(values))
    if not numbers or not columns:
        raise InputError("holds no features. Write each node's name, then its numbers.")
    return numbers, csr_array((values, places, starts), shape=(len(numbers), len(columns)))


def _any_header(table: _Sheet) -> Row | None:
    """Whatever it calls the nodes, a header is the last row of words before the numbers."""
    header = None
    for row in table.rows():
        numbered_by_pandas = row.numbers_the_columns and not row.cells[0]
        if row.numbers_the_columns and row.width > 2 and row.cells[0] and header is None:
            raise row.error("may be a node, or numbers the columns. Name them in a header.")
        if not numbered_by_pandas and any(map(is_number, row.cells[1:])):
            break
        header = row if row.width > 1 else header
    return header


def _read_edges(table: _Sheet, nodes: _Nodes) -> tuple[IntArray, FloatArray]:
    *ends, weight_column = table.columns
    edges, weights = array("q"), array("d")
    for row in table.rows():
        edges.extend(nodes.find(table, row, end, "source and target") for end in ends)
        weights.append(table.amount(row, weight_column) if row.at(weight_column) else 1)
        if weights[-1] < 0:
            raise row.error("has a negative weight. Weights start at 0.")
    if not edges and table.header is None:
        raise InputError("holds no edges. Write each as a row source,target.")
    return np.array(edges, np.int64).reshape(-1, 2), np.array(weights)


def _read_labels(table: _Sheet, nodes: _Nodes) -> tuple[list[str], IntArray, list[IntArray]]:
    node_column, label_column, split_column = table.columns
    spellings: dict[str, str] = {}
    given: dict[int, tuple[str, str]] = {}
    for row in table.rows():
        node = nodes.find(table, row, node_column, "node and label")
        label, split = from_text(row.at(label_column)), row.at(split_column)
        if _folded(label) in NO_LABEL:
            continue
        if split.lower() not in SPLITS:
            raise row.error(f"has split {split[:30]!r}. Write train, validation or test.")
        spellings.setdefault(_folded(label), label)
        entry = _folded(label), SPLITS[split.lower()]
        if given.setdefault(node, entry) != entry:
            cause = f"gives node {row.at(node_column)[:60]!r} a second label or split"
            raise row.error(f"{cause}. Keep one of them.")
    if len(spellings) > MOST_CLASSES:
        raise InputError(
            f"has {len(spellings):,} different labels, and the limit is {MOST_CLASSES:,}. "
            "Labels are classes, not measurements."
        )
    if len({label for label, split in given.values() if split == "train"}) < 2:
        raise InputError("has fewer than two classes to train on. Label more nodes.")

    numbers = {label: number for number, label in enumerate(sorted(spellings))}
    labels = np.full(len(nodes.exact), -1)
    labels[list(given)] = [numbers[label] for label, _ in given.values()]
    splits: list[IntArray] = [
        np.array([node for node in sorted(given) if given[node][1] == split], np.int64)
        for split in ("train", "validation", "test")
    ]
    return [spellings[label] for label in numbers], labels, splits


def _folded(name: str) -> str:
    """The same for spellings that differ only in letter case, or in how accents are stored."""
    return unicodedata.normalize("NFKC", name).casefold()
