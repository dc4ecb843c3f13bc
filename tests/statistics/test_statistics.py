import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator
from scipy.spatial import procrustes

from shapecorr.geometry.repair.cleaning import clean
from shapecorr.shape import Shape
from shapecorr.statistics.asymmetry import asymmetry
from shapecorr.statistics.mean_surface import MeanSurface, strain_between
from shapecorr.statistics.procrustes import procrustes_residuals
from shapecorr.statistics.shape_distribution import most_typical, shape_distribution
from shapecorr.statistics.sliding import slid
from shapecorr.statistics.thin_plate import ThinPlateSpline
from tests import shapes


def test_residuals_give_the_procrustes_distance_whatever_the_side():
    vertices, faces = shapes.creature(0, 3)
    other = vertices + 0.02 * np.sin(3 * vertices)
    both = np.array([vertices, shapes.moved((other, faces)).vertices * [1, 1, -1]])
    first, second = procrustes_residuals(both, np.array([False, True]), vertices)
    assert np.sum((first - second) ** 2) == pytest.approx(procrustes(vertices, other)[2], 1e-3)


def test_the_spline_is_scipys_and_only_bending_costs():
    knots, goals, points = np.random.default_rng(0).normal(1000, 1, size=(3, 12, 3))
    spline, theirs = (
        ThinPlateSpline(knots),
        RBFInterpolator(knots, goals, kernel="linear", degree=1),
    )
    np.testing.assert_allclose(spline(goals, points), theirs(points), atol=1e-7)
    sheared = knots @ [[1, 2, 0], [0, 1, 3], [1, 0, 1]]
    np.testing.assert_allclose(spline.bending_energy @ sheared, 0, atol=1e-7)
    assert np.all(np.linalg.eigvalsh(spline.bending_energy)[4:] > 1e-3)


def test_points_that_bunch_along_a_curve_slide_back_and_its_ends_stay():
    def with_helix(at):
        helix = np.column_stack([np.cos(3 * at), np.sin(3 * at), at])
        return np.vstack([2 * np.eye(3), -2 * np.eye(3), helix])

    even = np.linspace(0, 1, 9)
    bunched, expected = (shapes.moved((with_helix(at), None)).vertices for at in (even**1.5, even))
    found = slid(bunched, ThinPlateSpline(with_helix(even)), [np.arange(6, 15)])
    assert np.abs(found - expected).max() < 0.01 * np.abs(bunched - expected).max()
    np.testing.assert_array_equal(found[[*range(7), 14]], bunched[[*range(7), 14]])


def test_a_swelling_on_one_side_is_half_of_it_outward_and_half_inward_on_the_other():
    sphere = shapes.icosphere(8).vertices
    twin = np.linalg.norm(sphere[:, None] - sphere * [-1, 1, 1], axis=2).argmin(axis=1)
    swelling = 0.1 * np.exp(-30 * np.sum((sphere - [1, 0, 0]) ** 2, axis=1))
    points = sphere * (1 + swelling[:, None])
    expected = (swelling - swelling[twin]) / 2
    np.testing.assert_allclose(asymmetry(points, points[twin], sphere), expected, atol=0.0002)


def test_the_typical_shape_is_the_middle_one_whatever_its_pose_and_mesh():
    lengths = 1.5, 9, 1, 2, 3
    meshes = [shapes.icosphere(4 + at) for at in range(len(lengths))]
    meshes = [
        shapes.moved((v * [1, 1, k], f), 1) for (v, f), k in zip(meshes, lengths, strict=True)
    ]
    distributions = [shape_distribution(clean(Shape(*mesh)).surface) for mesh in meshes]
    assert lengths[most_typical(np.array(distributions))] == 2


def test_strain_is_the_relative_change_and_a_missing_part_follows_the_rest():
    vertices, faces = shapes.creature(0, 8)
    mean = MeanSurface(Shape(vertices, faces))
    assert strain_between(vertices, 1.1 * vertices + 4) == pytest.approx(0.1)
    whole = vertices @ [[1, 0.3, 0], [0, -2, 0], [0, 0, 1]]
    part = np.where(vertices[:, 2:] > 1.5, np.nan, whole)
    assert 0.7 < mean.coverage(part) < 0.95
    np.testing.assert_allclose(mean.completed(part), whole, atol=1e-7)
