"""What the readers of graphs return."""

from dataclasses import dataclass

from scipy.sparse import csr_array

from shapecorr.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class LabelledGraph:
    nodes: list[str]  # (n,) names
    classes: list[str]
    edges: IntArray  # (e, 2), undirected, as the file lists them: in any order, with any repeats
    weights: FloatArray  # (e,)
    features: csr_array  # (n, f)
    labels: IntArray  # (n,) into `classes`, -1 where unknown
    train: IntArray  # nodes, all of them labelled
    validation: IntArray
    test: IntArray
