import numpy as np
from scipy.spatial.distance import pdist

from shapecorr import Shape
from shapecorr.evaluation.disguise import disguise, reveal, reveal_points
from shapecorr.geometry.triangles import area_vectors
from tests.shapes import creature

A, B = (Shape(*creature(pose, resolution=4)) for pose in (0, 1))


def test_a_disguise_is_the_same_outward_surface_in_another_frame():
    hidden = disguise(A)
    vertices, faces = hidden.shape.vertices, hidden.shape.faces
    ratios = pdist(vertices) / pdist(A.vertices[hidden.original])
    np.testing.assert_allclose(ratios, ratios[0])
    assert not np.allclose(vertices, ratios[0] * A.vertices[hidden.original], atol=0.1)
    assert set(map(frozenset, hidden.original[faces])) == set(map(frozenset, A.faces))
    assert np.sum(area_vectors(vertices, faces) * vertices[faces[:, 0]]) > 0


def test_shapes_in_one_order_lose_it_repeatably():
    assert disguise(A).shape.fingerprint == disguise(A).shape.fingerprint
    for other in disguise(B), disguise(A, seed=1):
        assert np.mean(disguise(A).original == other.original) < 0.05


def test_revealing_the_true_map_gives_the_identity():
    a, b = disguise(A), disguise(B)
    truth = np.where(a.original == 5, -1, np.argsort(b.original)[a.original])
    expected = np.arange(len(truth))
    expected[5] = -1
    np.testing.assert_array_equal(reveal(truth, a, b), expected)
    points = reveal_points(b.shape.vertices[truth], a, b)
    np.testing.assert_allclose(points[expected >= 0], B.vertices[expected >= 0], atol=1e-12)
