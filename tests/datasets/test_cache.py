import os
from unittest.mock import Mock

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from shapecorr.datasets import cache
from shapecorr.datasets.cache import cached

VALUES = np.arange(1000.0)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SHAPECORR_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def computes(key):
    """Whether asking for `key` had to compute it."""
    compute = Mock(return_value={"values": VALUES})
    assert_array_equal(cached(key, compute)["values"], VALUES)
    return compute.called


def test_each_key_is_computed_once():
    assert [computes(key) for key in "abab"] == [True, True, False, False]


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-9], lambda b: b[:-1] + b"\xff"])
def test_a_damaged_entry_is_replaced(folder, damage):
    computes("a")
    (entry,) = folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert [computes("a"), computes("a")] == [True, False]


def test_a_cache_that_cannot_be_written_is_done_without(folder):
    folder.write_text("in the way")
    assert [computes("a"), computes("a")] == [True, True]


def test_the_oldest_entries_make_room_and_other_files_stay(folder, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 2.5 * VALUES.nbytes)
    computes("a")
    (folder / "notes.txt").write_bytes(bytes(10 * VALUES.nbytes))
    for path in folder.iterdir():
        os.utime(path, (0, 0))
    assert [computes(key) for key in "bcbca"] == [True, True, False, False, True]
    assert (folder / "notes.txt").exists()
