"""Words as vectors, learned from the company that they keep."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from shapecorr.arrays import IntArray

DIMENSIONS = 100
WINDOW = 10  # words to either side
CONTEXT_SMOOTHING = 0.75  # word2vec's, which keeps rare contexts from dominating
POWER_ITERATIONS = 4


def word_embeddings(documents: Sequence[IntArray], words: int) -> Tensor:
    """(words, d), of unit length: the leading factors of positive pointwise mutual information.

    This is the matrix that word2vec's skip-gram factorises implicitly (Levy and Goldberg 2014).
    """
    pairs = _cooccurrences(documents, words).tocoo()
    totals = pairs.sum(axis=1)
    contexts = totals**CONTEXT_SMOOTHING
    information = np.log(pairs.data * contexts.sum() / (totals[pairs.row] * contexts[pairs.col]))
    matrix = csr_array((information.clip(min=0).astype(np.float32), pairs.coords), pairs.shape)
    matrix.eliminate_zeros()

    # A randomised singular value decomposition (Halko et al. 2011).
    basis = torch.randn(words, min(DIMENSIONS, words))
    for _ in range(POWER_ITERATIONS):
        basis = torch.linalg.qr(torch.from_numpy(matrix @ (matrix.T @ basis.numpy()))).Q
    projected = torch.from_numpy(matrix.T @ basis.numpy())
    _, strengths, rotation = torch.linalg.svd(projected, full_matrices=False)
    return torch.nn.functional.normalize(basis @ rotation.T * strengths.sqrt())


def _cooccurrences(documents: Sequence[IntArray], words: int) -> csr_array:
    text = np.concatenate(documents)
    owners = np.repeat(np.arange(len(documents)), [len(document) for document in documents])
    counts = csr_array((words, words))
    for gap in range(1, WINDOW + 1):
        together = owners[:-gap] == owners[gap:]
        pairs = text[:-gap][together], text[gap:][together]
        counts += csr_array((np.ones(together.sum()), pairs), counts.shape)
    return counts + counts.T
