import numpy as np
import pytest

from shapecorr.geometry.remeshing import remesh
from shapecorr.geometry.repair.manifold import boundary_loops, fill_holes, manifold
from shapecorr.geometry.triangles import area_vectors, face_areas, halfedges, norms
from tests import shapes


def edge_lengths(vertices, faces):
    return norms(vertices[faces] - vertices[np.roll(faces, 1, axis=1)])


@pytest.mark.parametrize("count", [300, 2000])
def test_an_uneven_sphere_with_a_fin_and_holes_becomes_an_even_closed_one(count):
    points, faces = shapes.icosphere(10)
    points = (points + 0.6 * np.eye(3)[0]) / norms(points + 0.6 * np.eye(3)[0])[:, None]
    fin = [[*faces[500, :2], len(points)]]
    touching = np.flatnonzero((faces == 40).any(axis=1))  # some holes meet at this vertex
    damaged = np.vstack([np.delete(faces, [3, *touching[::2]], axis=0), fin])
    points = np.vstack([points, 1.05 * points[faces[500, 0]]])

    vertices, faces = remesh(*fill_holes(*manifold(points, damaged)), count)
    assert len(vertices) == pytest.approx(count, 0.07) and len(vertices) - len(faces) / 2 == 2
    assert len(np.unique(halfedges(faces), axis=0)) == faces.size
    assert np.abs(norms(vertices) - 1).max() < 0.02
    assert (np.sum(area_vectors(vertices, faces) * vertices[faces[:, 0]], axis=1) > 0).all()
    assert edge_lengths(vertices, faces).std() < 0.12 * edge_lengths(vertices, faces).mean()


def test_the_longest_boundaries_stay_open_and_in_place():
    points, faces = shapes.cylinder()
    vertices, faces = remesh(*fill_holes(points, np.delete(faces, 900, axis=0), 2), 600)
    np.testing.assert_allclose(boundary_loops(vertices, faces)[2], [2 * np.pi] * 2, 0.01)
    assert face_areas(vertices, faces).sum() == pytest.approx(8 * np.pi, 0.015)
