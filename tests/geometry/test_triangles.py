import numpy as np
import pytest
from numpy.testing import assert_array_equal

from shapecorr.geometry.repair.welding import proper_faces
from shapecorr.geometry.triangles import boundary_halfedges, faces_around, halfedges
from tests import shapes


@pytest.fixture(params=[0, 1, 30, 400])
def faces(request):
    """So few vertices give doubles, flat faces and edges with many faces."""
    return np.random.default_rng(request.param).integers(12, size=(request.param, 3))


def test_the_boundary_is_the_halfedges_with_one_face(faces):
    assert_array_equal(
        boundary_halfedges(faces), halfedges(faces)[shapes.faces_on_edge(faces) == 1]
    )


def test_proper_faces_are_the_first_on_each_three_corners(faces):
    first = {frozenset(face): index for index, face in reversed([*enumerate(faces.tolist())])}
    expected = sorted(index for corners, index in first.items() if len(corners) == 3)
    assert proper_faces(faces).tolist() == expected


def test_each_vertex_lists_the_faces_around_it(faces):
    offsets, around = faces_around(faces, 12)
    for vertex in range(12):
        own = around[offsets[vertex] : offsets[vertex + 1]]
        assert_array_equal(own, np.nonzero(faces == vertex)[0])
