import json
import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from typer.testing import CliRunner

from shapecorr import InputError
from shapecorr.cli import app
from shapecorr.datasets.cache import cached, entries, entry_path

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


def test_the_least_used_entries_make_room_and_other_files_stay(folder, monkeypatch):
    monkeypatch.setenv("SHAPECORR_CACHE_GB", str(2.5 * VALUES.nbytes / 1e9))
    assert [computes("a"), computes("b")] == [True, True]
    (folder / "notes.txt").write_bytes(bytes(10 * VALUES.nbytes))
    for path in folder.iterdir():
        os.utime(path, (0, 0))
    assert [computes(key) for key in "acacb"] == [False, True, False, False, True]
    assert (folder / "notes.txt").exists()


@pytest.mark.parametrize("size", ["lots", "-1", "nan"])
def test_a_capacity_that_is_no_size_is_named(monkeypatch, size):
    monkeypatch.setenv("SHAPECORR_CACHE_GB", size)
    with pytest.raises(InputError, match=f"SHAPECORR_CACHE_GB is '{size}'"):
        computes("a")


def test_the_command_counts_and_clears_only_what_is_ours(folder):
    def command(*options):
        return json.loads(CliRunner().invoke(app, ["cache", "--json", *options]).stdout)

    assert command("--clear")["entries"] == 0
    computes("a")
    size = entry_path("a").stat().st_size
    (folder / "notes.txt").write_text("mine")
    (folder / ".partial-0").mkdir()
    (folder / ".partial-0/left by a killed run.features").write_text("x")
    assert command() == {"folder": str(folder), "entries": 2, "bytes": size + 1, "capacity": 4e9}
    assert command("--clear")["bytes"] == 0
    assert [path.name for path in folder.iterdir()] == ["notes.txt"]


def test_drafts_that_vanish_while_the_cache_is_listed_are_passed_over(folder, monkeypatch):
    computes("a")
    (drafts := folder / ".partial-0").mkdir()
    scandir = os.scandir

    def too_late(path):
        if Path(path) == drafts:
            drafts.rmdir()
        return scandir(path)

    monkeypatch.setattr(os, "scandir", too_late)
    assert [entry.path for entry in entries()] == [entry_path("a")]
    assert not drafts.exists()


SHARER = """
import numpy as np
from shapecorr.datasets.cache import cached, shrink
print(flush=True), input()
for turn in range(400):
    values = np.full(20_000, turn % 5)
    assert (cached(str(turn % 5), lambda: {"values": values})["values"] == values).all()
    if turn % 7 == 0:
        shrink(0)
"""


def test_two_processes_fill_read_and_clear_one_cache(folder):
    command, pipe = [sys.executable, "-c", SHARER], subprocess.PIPE
    sharers = [subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0) for _ in range(2)]
    assert [each.stdout.readline() for each in sharers] == [b"\n", b"\n"]
    for each in sharers:
        each.stdin.write(b"\n")
    assert [each.wait() for each in sharers] == [0, 0]
    assert {path.suffix for path in folder.iterdir()} <= {".features"}
