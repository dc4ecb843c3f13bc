import importlib
import logging

import pytest

from shapecorr.geometry import compiled

SOURCE = """
from shapecorr.geometry.compiled import compiled

@compiled
def double(x):
    return 2 * x
"""


@pytest.fixture
def compiles(tmp_path, caplog, monkeypatch):
    """Whether a fresh start has to compile, which it must then say."""
    (path := tmp_path / "kernel.py").write_text(SOURCE)
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "numba"))
    monkeypatch.setattr(logging.getLogger("shapecorr"), "handlers", [caplog.handler])
    monkeypatch.syspath_prepend(tmp_path)
    caplog.set_level(logging.INFO, "shapecorr")

    def start():
        compiled._note_compiling.cache_clear()
        caplog.clear()
        module = importlib.reload(importlib.import_module(path.stem))
        assert module.double(4) == 8
        assert ("compiling" in caplog.text) == bool(module.double.stats.cache_misses)
        return "compiling" in caplog.text

    return start


@pytest.mark.parametrize(("suffix", "cut"), [("nbi", True), ("nbc", True), ("nbc", False)])
def test_damaged_machine_code_is_compiled_again(tmp_path, compiles, suffix, cut):
    assert [compiles(), compiles()] == [True, False]
    (stored,) = tmp_path.rglob(f"*.{suffix}")
    data = stored.read_bytes()
    stored.write_bytes(data[:40] if cut else data[:300] + bytes(512) + data[812:])
    assert [compiles(), compiles()] == [True, False]


def test_with_nowhere_to_write_every_start_compiles_and_says_so(compiles, monkeypatch, caplog):
    monkeypatch.setattr("numba.core.caching.CacheImpl._locator_classes", [])
    assert [compiles(), compiles()] == [True, True]
    assert "NUMBA_CACHE_DIR" in caplog.text
