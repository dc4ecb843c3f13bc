"""Bring the features of nodes to a scale that one learning rate and one penalty suit."""

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack

from shapecorr.arrays import FloatArray

TYPICAL_LENGTH = 0.5


def word_shares(counts: csr_array) -> csr_array:
    """Each document sums to one, as in Kipf and Welling 2017."""
    return diags_array(_inverse(counts.sum(axis=1))) @ counts


def standardized(features: csr_array) -> csr_array:
    """For a user's columns, whose units and origins mean nothing. Their order may change.

    Columns that are mostly zero, such as counts of words, are not centred and so stay sparse.
    """
    columns = features.astype(np.float64).tocsc()
    is_full = np.diff(columns.indptr) > features.shape[0] / 2
    full, rare = columns[:, is_full].toarray(), columns[:, ~is_full]
    full = (full - full.mean(axis=0)) * _inverse(full.std(axis=0))
    rare = rare @ diags_array(_inverse(abs(rare).max(axis=0).toarray().ravel()))
    scaled = hstack([csr_array(full), rare], format="csr")
    length = (scaled.power(2).sum() / scaled.shape[0]) ** 0.5
    return scaled * (TYPICAL_LENGTH / (length or 1))


def _inverse(values: FloatArray) -> FloatArray:
    return 1 / np.where(values != 0, values, 1)
