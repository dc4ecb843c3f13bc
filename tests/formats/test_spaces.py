"""A mesh that is written in another's frame says so, as 3D Slicer does."""

from pathlib import Path

import numpy as np
import pytest

from shapecorr import load
from shapecorr.formats.materials.appearance import Appearance, Layout, Material
from shapecorr.formats.meshes.obj_rewriting import MovableObj
from shapecorr.formats.meshes.writing import write_mesh
from shapecorr.formats.scenes.attributes import write_attributes
from tests.textures import write_textured_glb, write_textured_obj

TRIANGLE = np.eye(3), np.array([[0, 1, 2]])


@pytest.mark.parametrize("space", ["RAS", "LPS", ""])
def test_every_writer_keeps_the_tag(tmp_path, monkeypatch, space):
    monkeypatch.chdir(tmp_path)
    for name in "a.ply", "a.obj", "a.off":
        write_mesh(name, *TRIANGLE, space)
    shape, look = load("a.ply"), Appearance(Layout.bare(1), [Material.gray()])
    write_attributes(Path("b.ply"), shape, {"depth": np.ones(3)})
    write_textured_obj(Path("b.obj"), shape, np.eye(3), look)
    write_textured_glb(Path("b.glb"), shape, np.eye(3), look)
    for name in "a.ply", "a.obj", "a.off", "b.ply", "b.obj", "b.glb":
        assert load(name).space == space
        assert load(name).vertices.tolist() == np.eye(3).tolist()


@pytest.mark.parametrize(
    ("own", "new", "written"), [("RAS", "", "LPS"), ("LPS", "RAS", "RAS"), ("", "RAS", "RAS")]
)
def test_a_moved_obj_takes_the_tag_of_its_new_place(tmp_path, own, new, written):
    write_mesh(path := tmp_path / "a.obj", *TRIANGLE, own)
    moved = MovableObj(path, load(path)).moved(np.eye(3), space=new)
    assert moved.startswith(f"# SPACE={written}\nv ".encode())  # Slicer reads the first comment
