import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from shapecorr.geometry.shot import shot
from shapecorr.geometry.triangles import unit_vectors, vertex_normals
from tests import shapes

COSINES = np.linspace(-1, 1, 17)
CREATURE = shapes.creature(resolution=10)


def describe(mesh, radius=0.7, **options):
    return shot(mesh.vertices, vertex_normals(*mesh), radius, **options)


def cells(descriptors):
    """[point, azimuth, elevation, shell, cosine], summing to one for each point."""
    return (descriptors / descriptors.sum(axis=1, keepdims=True)).reshape(-1, 8, 2, 2, 17)


def mean_cosine(descriptors):
    """Votes are shared linearly between bins, so a histogram keeps their mean exactly."""
    return cells(descriptors).sum(axis=(1, 2, 3)) @ COSINES


@pytest.mark.parametrize(("bins", "size"), [(17, 544), (11, 352)])
def test_descriptors_are_unit_histograms(bins, size):
    descriptors = describe(CREATURE, bins=bins)
    assert descriptors.shape == (len(CREATURE.vertices), size)
    assert descriptors.min() >= 0
    assert_allclose(np.linalg.norm(descriptors, axis=1), 1, atol=1e-5)


def test_rotation_and_scale_change_nothing():
    moved = shapes.moved(CREATURE, scale=1000)
    assert_allclose(describe(moved, 700), describe(CREATURE), atol=1e-5)


def test_vertex_order_changes_nothing():
    shuffled, new_index = shapes.shuffled(CREATURE)
    assert_allclose(describe(shuffled)[new_index], describe(CREATURE), atol=1e-5)


def test_threads_change_nothing(monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)
    alone = describe(CREATURE)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 3)
    assert_array_equal(describe(CREATURE), alone)


def test_chosen_centers_get_the_same_descriptors():
    chosen = describe(CREATURE, centers=CREATURE.vertices[::50])
    assert_allclose(chosen, describe(CREATURE)[::50], atol=1e-5)


def test_plane():
    plane = shapes.plane(41)
    descriptor = describe(plane, 0.31, centers=np.array([[0.5, 0.5, 0]]))
    histogram = cells(descriptor)[0]
    assert abs(mean_cosine(descriptor)) == pytest.approx(1)
    assert_allclose(histogram.sum(axis=(1, 2, 3)), 1 / 8, atol=0.003)
    assert_allclose(histogram.sum(axis=(0, 2, 3)), 1 / 2, atol=1e-6)
    # The inner shell's share falls from 1 at r = 1/4 to 0 at 3/4: 13/48 over the disc.
    assert histogram[:, :, 0].sum() == pytest.approx(13 / 48, abs=0.01)


def test_sphere():
    points, radius = shapes.icosphere(24).vertices, 0.8
    descriptors = shot(points, points, radius, centers=points[::200])
    # z points to the neighbours, so inward, and by Archimedes the cosine is uniform over a cap.
    assert_allclose(mean_cosine(descriptors), radius**2 / 4 - 1, atol=0.01)
    assert not cells(descriptors)[..., COSINES > -0.6].any()
    assert (cells(descriptors)[:, :, 1].sum(axis=(1, 2, 3)) > 0.6).all()


def test_cylinder():
    points, radius = shapes.cylinder(96, 65).vertices, 0.8
    normals, center = points * [1, 1, 0], np.array([[1.0, 0, 2]])
    distances = np.linalg.norm(points - center, axis=1)
    descriptor = shot(points, normals, radius, centers=center)
    inside = (distances > 0) & (distances < radius)
    assert mean_cosine(descriptor) == pytest.approx(-normals[inside, 0].mean(), abs=1e-5)
    # x runs along the axis, so the sectors beside it hold the normals that have turned least.
    sectors = cells(descriptor)[0].sum(axis=(1, 2))
    cosines = sectors @ COSINES / sectors.sum(axis=1)
    assert cosines[[0, 3, 4, 7]].max() < cosines[[1, 2, 5, 6]].min() - 0.05


@pytest.mark.parametrize(("neighbors", "length"), [(4, 0), (5, 1)])
def test_a_frame_needs_five_neighbors(neighbors, length):
    points = np.random.default_rng(0).random((neighbors + 1, 3))
    descriptors = shot(points, unit_vectors(points), 2.0)
    assert_allclose(np.linalg.norm(descriptors, axis=1), length, atol=1e-6)
