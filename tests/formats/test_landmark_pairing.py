from pathlib import Path

import numpy as np
import pytest

from shapecorr import InputError
from shapecorr.formats.landmarks.pairing import most_typical, points_in_order
from shapecorr.formats.landmarks.tps import Tps


def file(labels):
    """Each point's x is its row."""
    labels = labels.split(",")
    return Tps(labels, np.arange(len(labels))[:, None] * np.ones(3), "")


def rows(first, other):
    return points_in_order(file(other), Path("other"), file(first), Path("first"))[:, 0]


@pytest.mark.parametrize(
    ("first", "other", "expected"),
    [
        ("L1,L2,L3", "l3,l2,l1", [2, 1, 0]),
        ("L1,L2,L10", "L_10,l 01,L-2", [1, 2, 0]),
        ("L1,L2,L3", "l3,l1", [1, np.nan, 0]),
        ("M1,m1,P4", "m1,P4,M1", [2, 0, 1]),
        ("\u00e9,a", "a,E\u0301", [1, 0]),
        ("F-1,F-2,F-3", "G-1,G-2,G-4", [0, 1, 2]),
        ("L2,L1", ",", [0, 1]),
    ],
)
def test_labels_pair_however_they_are_spelt(first, other, expected):
    np.testing.assert_array_equal(rows(first, other), expected)


@pytest.mark.parametrize(
    ("first", "other", "cause"),
    [
        ("F-1,F-2", "G-2,G-1", "by row or by number"),
        ("L1,L2", "l1,chin", "the same labels"),
        ("M1,m1", "m_1,M_1", "the same labels"),
        ("L1,L2", ",,", "3 landmarks are not the 2"),
    ],
)
def test_a_pairing_that_is_open_to_doubt_is_refused(first, other, cause):
    with pytest.raises(InputError, match=cause):
        rows(first, other)


@pytest.mark.parametrize("odd", ["a,b", "a,b,typo", ",,", ",,,", "x,y,z", "a,a,b,c"])
def test_an_odd_file_does_not_set_the_labels_by_coming_first(odd):
    files = {Path(str(n)): file(labels) for n, labels in enumerate([odd, "a,b,c", "C,B,A"])}
    assert most_typical(files) == Path("1")
