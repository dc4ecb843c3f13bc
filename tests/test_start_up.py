import subprocess
import sys

import pytest

from shapecorr.formats.meshes.writing import write_mesh
from tests import shapes


def imported_by(*arguments, folder):
    command = [sys.executable, "-X", "importtime", "-m", "shapecorr", *arguments]
    log = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


def test_help_loads_no_numerical_library(tmp_path):
    modules = imported_by("--help", folder=tmp_path)
    assert "typer" in modules
    assert "numpy" not in modules


@pytest.mark.parametrize("command", ["match", "register"])
def test_the_shipped_model_needs_no_pytorch(command, tmp_path):
    write_mesh(tmp_path / "a.ply", *shapes.creature())
    modules = imported_by(command, "a.ply", "a.ply", folder=tmp_path)
    assert "shapecorr.models.frozen" in modules
    assert "torch" not in modules
