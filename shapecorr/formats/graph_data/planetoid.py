"""The citation graphs of Yang et al. 2016. Their files are pickles, read here as plain data."""

import io
import math
import pickle
import pickletools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from shapecorr.formats.access import check_readable, downloaded, read_text, require
from shapecorr.formats.graph_data.labelled_graph import LabelledGraph

VALIDATION_NODES = 500  # they follow the training nodes
LARGEST_FILE = 64 << 20  # PubMed's largest takes 8 MB
MOST_EDGES = 10_000_000
MOST_FEATURES = 100_000_000  # nodes x columns; CiteSeer has 12 million


def read_planetoid(folder: Path, name: str) -> LabelledGraph:
    """The nodes of allx come first. Those of tx lie wherever test.index says."""
    files = {
        part: folder / f"ind.{name}.{part}"
        for part in ("graph", "allx", "ally", "y", "tx", "ty", "test.index")
    }
    for path in files.values():
        check_readable(path, "Planetoid")
    with _unpickled(files["graph"]) as neighbors:
        size = len(neighbors)
        # Nodes may share one list, so a small file can claim any number.
        require(sum(map(len, neighbors.values())) <= MOST_EDGES, f"over {MOST_EDGES:,} edges")
        pairs = [(node, other) for node, others in neighbors.items() for other in others]
        edges = np.array(pairs, np.int64).reshape(-1, 2)
        if len(unknown := edges[(edges < 0) | (edges >= size)]):
            raise ValueError(f"an edge names node {unknown[0]}, but there are {size} nodes")
    with _unpickled(files["allx"]) as stored:
        known = _matrix(stored)
        count, width = known.shape
        require(count <= size, f"it has more rows than {files['graph'].name} has nodes")
        require(0 < size * width <= MOST_FEATURES, f"no features, or over {MOST_FEATURES:,}")
    with _unpickled(files["ally"]) as stored:
        one_hot = _array(stored)
        require(one_hot.ndim == 2 and len(one_hot) == count, "its size differs from allx's")
        known_labels = one_hot.argmax(axis=1)
    with _unpickled(files["y"]) as stored:
        training = len(_array(stored))
        require(0 < training <= count, "it has no rows, or more than allx")
    with _unpickled(files["tx"]) as stored:
        tested = _matrix(stored)
        require(tested.shape[1] == width, "its columns differ from allx's")
    with _unpickled(files["ty"]) as stored:
        test_one_hot = _array(stored)
        expected = tested.shape[0], one_hot.shape[1]
        require(test_one_hot.shape == expected, "its size differs from tx's and ally's")
    with downloaded(files["test.index"]):
        test = np.array(read_text(files["test.index"]).split(), np.int64)
        require(len(test) == len(set(test)) == tested.shape[0], "it has not a node for each of tx")
        require(((count <= test) & (test < size)).all(), "it names a node that is not a test node")

    # Some of CiteSeer's nodes are in neither file, and keep no features and no label.
    placed = np.concatenate([np.arange(count), test])
    entries = vstack([known, tested]).tocoo()
    labels = np.full(size, -1)
    labels[placed] = np.concatenate([known_labels, test_one_hot.argmax(axis=1)])
    return LabelledGraph(
        nodes=[str(node) for node in range(size)],
        classes=[str(label) for label in range(one_hot.shape[1])],
        edges=edges,
        weights=np.ones(len(edges)),
        features=csr_array((entries.data, (placed[entries.row], entries.col)), (size, width)),
        labels=labels,
        train=np.arange(training),
        validation=np.arange(training, min(training + VALIDATION_NODES, count)),
        test=test,
    )


class _Record:
    """Stands in for an array, a dtype or a sparse matrix, and only keeps what it is given."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _DataUnpickler(pickle.Unpickler):
    """Even NumPy's and SciPy's own classes would act on a crafted state, so none is created."""

    def find_class(self, module: str, name: str) -> Any:
        match module.partition(".")[0], name:
            case ("numpy", "ndarray" | "dtype" | "_reconstruct") | ("scipy", "csr_matrix"):
                return _Record
            case "collections", "defaultdict":
                return lambda factory: {}
            case "__builtin__" | "builtins", "list":
                return None  # only ever the factory of that dictionary
            case "_codecs", "encode":  # how Python 3 writes bytes for Python 2
                return lambda text, encoding: text
        raise pickle.UnpicklingError(f"it asks for {module}.{name}, which is not data")


@contextmanager
def _unpickled(path: Path) -> Iterator[Any]:
    with downloaded(path):
        require(path.stat().st_size <= LARGEST_FILE, f"it is over {LARGEST_FILE >> 20} MiB")
        content = path.read_bytes()
        # The unpickler would make room for any length or object number before it checked it.
        for operation, argument, _ in pickletools.genops(content):
            if operation.name.endswith("PUT"):
                require(int(argument or 0) < len(content), "it numbers more objects than it has")
        yield _DataUnpickler(io.BytesIO(content), encoding="latin-1").load()


def _array(record: _Record) -> NDArray[Any]:
    _, shape, stored_type, column_major, content = record.state
    dtype = np.dtype(stored_type.state[1] + stored_type.arguments[0])
    require(dtype.kind in "biuf", "it holds something other than numbers")
    values = np.frombuffer(
        content.encode("latin-1") if isinstance(content, str) else content, dtype
    )
    require(math.prod(shape) == len(values), "an array's length differs from its shape")
    require(np.isfinite(values).all(), "a number is not finite")
    return values.reshape(shape, order="F" if column_major else "C")


def _matrix(record: _Record) -> csr_array:
    parts = tuple(_array(record.state[part]) for part in ("data", "indices", "indptr"))
    matrix = csr_array(parts, shape=record.state["_shape"], dtype=np.float32, copy=True)
    matrix.check_format(full_check=True)
    return matrix
