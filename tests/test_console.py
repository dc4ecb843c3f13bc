import io
import json
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
import typer

from shapecorr import InputError, ShapecorrError, ShapecorrWarning
from shapecorr.cli.console import reporting, show


@pytest.mark.parametrize(
    ("cause", "status", "message"),
    [
        (InputError("a\x1b[2J.ply: is empty."), 2, r"error: a\x1b[2J.ply: is empty."),
        (ShapecorrError("no start fits."), 1, "error: no start fits."),
        (MemoryError(), 1, "error: out of memory."),
        (KeyboardInterrupt(), 130, "interrupted. Use --resume."),
    ],
)
def test_an_expected_failure_is_one_line(capsys, cause, status, message):
    with pytest.raises(typer.Exit) as stop, reporting("Use --resume."):
        raise cause
    out, err = capsys.readouterr()
    assert (stop.value.exit_code, out, err.count("\n")) == (status, "", 1)
    assert err.startswith(message)


def test_a_log_gets_each_stage_and_warning_but_no_bar(capsys):
    with reporting() as progress:
        progress("reading", 0, "a.ply")
        progress("matching", 0.5, "")
        warnings.warn("b.ply has debris.", ShapecorrWarning, stacklevel=1)
    lines = ["reading: 0%, a.ply", "matching: 50%", "warning: b.ply has debris.", ""]
    assert capsys.readouterr() == ("", "\n".join(lines))


def test_json_keeps_numbers_and_flags(capsys):
    show({"file": Path("a.ply"), "count": np.int64(3), "reliable": np.False_}, "", as_json=True)
    assert json.loads(capsys.readouterr().out) == {"file": "a.ply", "count": 3, "reliable": False}


def test_a_name_outside_the_encoding_of_the_output(monkeypatch):
    raw = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(raw, "ascii", write_through=True))
    show({}, "Wrote Zoë.npz", as_json=False)
    assert raw.getvalue().strip() == rb"Wrote Zo\xeb.npz"
