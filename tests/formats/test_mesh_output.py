import numpy as np
import pytest
import trimesh

from shapecorr import InputError, load
from shapecorr.formats.meshes.writing import write_mesh
from tests import shapes


@pytest.mark.parametrize("name", ["a.ply", "a.OBJ", "a.off"])
def test_every_digit_and_the_order_survive_for_us_and_for_trimesh(tmp_path, name):
    vertices, faces = shapes.moved(shapes.icosphere(2), scale=1e6)
    write_mesh(tmp_path / name, vertices, faces)
    for read in load(tmp_path / name), trimesh.load_mesh(tmp_path / name, process=False):
        assert np.array_equal(read.vertices, vertices)
        assert np.array_equal(read.faces, faces)


@pytest.mark.parametrize("name", ["a.ply", "a.obj", "a.off"])
def test_a_vertex_without_a_position_keeps_its_number_in_any_program(tmp_path, name):
    points = np.array([[0, 0, 0], [np.nan] * 3, [2, 0, 0], [0, 4, 0], [np.inf, 1, 1]])
    write_mesh(tmp_path / name, points, np.array([[0, 2, 3], [1, 2, 3]]))
    written = trimesh.load_mesh(tmp_path / name, process=False, maintain_order=True)
    assert np.isfinite(written.vertices).all()
    assert written.area_faces.tolist() == [4, 0]
    ours = load(tmp_path / name).vertices
    assert np.array_equal(ours[[0, 2, 3]], points[[0, 2, 3]])
    assert np.isnan(ours[[1, 4]]).all() == (name == "a.ply")  # which has room for a flag


def test_a_format_that_loses_the_order_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.ply, \.obj, \.off"):
        write_mesh(tmp_path / "a.stl", *shapes.cube())
    assert not list(tmp_path.iterdir())
