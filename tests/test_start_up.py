import subprocess
import sys

from shapecorr.formats.meshes.writing import write_mesh
from tests import shapes


def imported_by(*arguments, folder):
    command = [sys.executable, "-X", "importtime", *arguments]
    log = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


def test_help_loads_no_numerical_library(tmp_path):
    modules = imported_by("-m", "shapecorr", "--help", folder=tmp_path)
    assert "typer" in modules
    assert "numpy" not in modules


def test_the_shipped_model_needs_no_pytorch(tmp_path):
    write_mesh(tmp_path / "a.ply", *shapes.creature(0, 6))
    script = """
from shapecorr.cli import app
for command in "match", "register":
    assert not app([command, "a.ply", "a.ply"], standalone_mode=False)
"""
    modules = imported_by("-c", script, folder=tmp_path)
    assert {"shapecorr.models.unet", "shapecorr.workflows.register"} <= modules
    assert "torch" not in modules
