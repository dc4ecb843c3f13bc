"""A user's graph as three tables: features.csv, edges.csv and labels.csv."""

import unicodedata
from array import array
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import InputError
from shapecorr.formats.graph_data.labelled_graph import LabelledGraph
from shapecorr.formats.tables.named_columns import Numbers, Row, Table, looks_numeric, read_table
from shapecorr.formats.tables.spreadsheet import from_text

FILES = "features.csv", "edges.csv", "labels.csv"
MOST_CLASSES = 1000

NODE = "node", "id", "nodeid", "name"
SOURCE, TARGET, WEIGHT = ("source", "from", "src"), ("target", "to", "dst"), ("weight",)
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


class _Nodes:
    """Letter case matters only where it tells two nodes apart."""

    def __init__(self, numbers: dict[str, int]) -> None:
        self.exact = numbers
        self.folded: dict[str, int | None] = {}
        for name, number in numbers.items():
            self.folded[_folded(name)] = None if _folded(name) in self.folded else number

    def find(self, table: Table, row: Row, column: int | None, header: str) -> int:
        name = from_text(row.at(column))
        if (number := self.exact.get(name, self.folded.get(_folded(name)))) is None:
            remedy = "Correct the name, or give that node a row there."
            if table.header is None:
                remedy += f" A header must name its columns {header}."
            raise table.error(row, f"names node {name[:60]!r}, which {FILES[0]} lacks", remedy)
        return number


def read_graph_tables(folder: Path) -> LabelledGraph:
    numbers, features = _read_features(folder / FILES[0])
    nodes = _Nodes(numbers)
    edges, weights = _read_edges(folder / FILES[1], nodes)
    last = next(reversed(numbers))
    if _folded(last) in TOTALS and numbers[last] not in edges:
        raise InputError(f"{folder / FILES[0]}: its last row, {last!r}, is no node. Remove it.")
    classes, labels, splits = _read_labels(folder / FILES[2], nodes)
    return LabelledGraph(list(numbers), classes, edges, weights, features, labels, *splits)


def _read_features(path: Path) -> tuple[dict[str, int], csr_array]:
    table = read_table(path, [NODE], required=1)
    if table.header is None:
        table = _with_any_header(table)
    name_column, cells = table.columns[0], Numbers(table)
    numbers: dict[str, int] = {}
    columns: list[int] = []
    if table.header is not None:  # a column without a name is pandas's index, or padding
        columns = [c for c, name in enumerate(table.header.cells) if name and c != name_column]
    values, places, starts = array("f"), array("i"), array("i", [0])
    width = len(table.header.cells) if table.header else 0
    for row in table.rows():
        if not width:
            width, columns = len(row.cells), list(range(1, len(row.cells)))
        name = from_text(row.at(name_column))
        if len(row.cells) != width:
            cause = f"has {len(row.cells)} filled cells, where {width} are expected"
            raise table.error(row, cause, "Give each node a name and a number in every column.")
        if not name or name in numbers:
            cause = f"lists node {name[:60]!r} again" if name else "names no node"
            raise table.error(row, cause, "Give each node one row, with its name first.")
        numbers[name] = len(numbers)
        for place, column in enumerate(columns):
            if row.cells[column] != "0" and (value := cells.at(row, column)):
                values.append(value)
                places.append(place)
        starts.append(len(values))
    if not numbers or not columns:
        raise InputError(f"{path}: holds no features. Write each node's name, then its numbers.")
    return numbers, csr_array((values, places, starts), shape=(len(numbers), len(columns)))


def _with_any_header(table: Table) -> Table:
    """Whatever it calls the nodes, a header is the last row of words before the numbers."""
    header = None
    for row in table.rows():
        counting = [str(number) for number in range(len(row.cells) - 1)]
        numbered_by_pandas = not row.cells[0] and row.cells[1:] == counting
        if not numbered_by_pandas and any(map(looks_numeric, row.cells[1:])):
            break
        header = row if len(row.cells) > 1 else header
    return Table(table.path, table.text, table.separator, header, [0])


def _read_edges(path: Path, nodes: _Nodes) -> tuple[IntArray, FloatArray]:
    table = read_table(path, [SOURCE, TARGET, WEIGHT], required=2)
    *ends, weight_column = table.columns
    edges, weights, cells = array("q"), array("d"), Numbers(table)
    for row in table.rows():
        edges.extend(nodes.find(table, row, end, "source and target") for end in ends)
        weights.append(cells.at(row, weight_column) if row.at(weight_column) else 1)
        if weights[-1] < 0:
            raise table.error(row, "has a negative weight", "Weights start at 0.")
    if not edges and table.header is None:
        raise InputError(f"{path}: holds no edges. Write each as a row source,target.")
    return np.array(edges, np.int64).reshape(-1, 2), np.array(weights)


def _read_labels(path: Path, nodes: _Nodes) -> tuple[list[str], IntArray, list[IntArray]]:
    table = read_table(path, [NODE, LABEL, SPLIT], required=2)
    node_column, label_column, split_column = table.columns
    spellings: dict[str, str] = {}
    given: dict[int, tuple[str, str]] = {}
    for row in table.rows():
        node = nodes.find(table, row, node_column, "node and label")
        label, split = from_text(row.at(label_column)), row.at(split_column)
        if _folded(label) in NO_LABEL:
            continue
        if split.lower() not in SPLITS:
            raise table.error(row, f"has split {split[:30]!r}", "Write train, validation or test.")
        spellings.setdefault(_folded(label), label)
        entry = _folded(label), SPLITS[split.lower()]
        if given.setdefault(node, entry) != entry:
            cause = f"gives node {row.at(node_column)[:60]!r} a second label or split"
            raise table.error(row, cause, "Keep one of them.")
    if len(spellings) > MOST_CLASSES:
        raise InputError(
            f"{path}: has {len(spellings):,} different labels, and the limit is {MOST_CLASSES:,}. "
            "Labels are classes, not measurements."
        )
    if len({label for label, split in given.values() if split == "train"}) < 2:
        raise InputError(f"{path}: has fewer than two classes to train on. Label more nodes.")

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
