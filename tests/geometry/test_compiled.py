import importlib
import logging
import sys

import pytest

from shapecorr.geometry import compiled

CALLEE = """
from typing import NamedTuple
import numpy as np
from shapecorr.geometry.compiled import compiled

FACTOR = 2
TABLE = np.array([10, 20])
UNUSED = 0

class Span(NamedTuple):
    low: int
    high: int

@compiled
def scaled(x, offset=0):
    '''One docstring.'''
    return FACTOR * x + offset + 1
"""
CALLER = """
import callee
from callee import scaled
from shapecorr.geometry.compiled import compiled

@compiled
def kernel(span):
    return scaled(span.high) + callee.TABLE[0]
"""


@pytest.fixture
def start(tmp_path, caplog, monkeypatch):
    """Imports both modules anew, and gives the kernel's value and whether it was compiled."""
    (tmp_path / "caller.py").write_text(CALLER)
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "numba"))
    monkeypatch.setattr(logging.getLogger("shapecorr"), "handlers", [caplog.handler])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)
    caplog.set_level(logging.INFO, "shapecorr")

    def start(source=CALLEE):
        (tmp_path / "callee.py").write_text(source)
        importlib.invalidate_caches()
        compiled._note_compiling.cache_clear()
        caplog.clear()
        caller = importlib.import_module("caller")
        value = caller.kernel(caller.callee.Span(3, 4))
        del sys.modules["caller"], sys.modules["callee"]
        assert ("compiling" in caplog.text) == bool(caller.kernel.stats.cache_misses)
        return value, "compiling" in caplog.text

    return start


def test_an_edit_to_anything_that_a_kernel_uses_in_another_file_is_seen(start):
    source = CALLEE
    assert start(source) == (19, True)
    for old, new, value in [
        ("+ 1", "+ 2", 20),
        ("+ 2", "- 2", 16),
        ("FACTOR = 2", "FACTOR = 3", 20),
        ("offset=0", "offset=5", 25),
        ("[10, 20]", "[30, 20]", 45),
        ("low: int\n    high: int", "high: int\n    low: int", 42),
    ]:
        source = source.replace(old, new)
        assert start(source) == (value, True)


def test_an_edit_that_changes_no_machine_code_compiles_nothing(start):
    start()
    edited = "# A comment.\n" + CALLEE.replace("UNUSED = 0", "UNUSED = 1").replace("One", "Another")
    assert start(edited) == (19, False)


@pytest.mark.parametrize("cut", [True, False])
def test_damaged_machine_code_is_compiled_again(tmp_path, start, cut):
    start()
    (stored,) = tmp_path.rglob("kernel.*.nbc")
    data = stored.read_bytes()
    stored.write_bytes(data[:40] if cut else data[:300] + bytes(512) + data[812:])
    assert [start(), start()] == [(19, True), (19, False)]


def test_with_nowhere_to_write_every_start_compiles_and_says_so(start, monkeypatch, caplog):
    monkeypatch.setattr("numba.core.caching.CacheImpl._locator_classes", [])
    assert [start(), start()] == [(19, True), (19, True)]
    assert "NUMBA_CACHE_DIR" in caplog.text
