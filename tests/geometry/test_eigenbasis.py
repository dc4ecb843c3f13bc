import numpy as np
import pytest
from numpy.testing import assert_allclose

from shapecorr.geometry.eigenbasis import eigenbasis
from shapecorr.geometry.surface import Surface
from tests import shapes

DEGREES = np.repeat(np.arange(5), 2 * np.arange(5) + 1)  # of the first 25 spherical harmonics


@pytest.fixture(scope="module")
def sphere():
    vertices, faces = shapes.icosphere(32)
    surface = Surface.of_mesh(vertices / np.sqrt(4 * np.pi), faces)
    sampling = surface.sample(1000)
    areas = surface.coarsened(sampling).areas
    return vertices[sampling.samples], areas, eigenbasis(surface, sampling, len(DEGREES))


def test_eigenvalues_are_those_of_a_sphere_of_unit_area(sphere):
    *_, basis = sphere
    assert_allclose(basis.eigenvalues, 4 * np.pi * DEGREES * (DEGREES + 1), rtol=0.12, atol=0.01)


def test_functions_are_orthonormal(sphere):
    _, areas, (functions, _) = sphere
    assert_allclose(functions.T * areas @ functions, np.eye(len(DEGREES)), atol=0.02)


def test_the_first_functions_are_the_constant_and_the_coordinates(sphere):
    points, _, (functions, _) = sphere
    assert_allclose(np.abs(functions[:, 0]), 1, atol=1e-3)
    linear = functions[:, 1:4]
    assert_allclose(linear @ np.linalg.lstsq(linear, points)[0], points, atol=0.06)


def test_a_triangle_with_no_area_leaves_the_basis_finite():
    vertices, faces = shapes.icosphere()
    spike = vertices[:1] * [[1.4], [1.4]]
    faces = np.vstack([faces, [0, len(vertices), len(vertices) + 1]])
    surface = Surface.of_mesh(np.vstack([vertices, spike]) / np.sqrt(4 * np.pi), faces)
    basis = eigenbasis(surface, surface.sample(200), 10)
    assert np.isfinite(basis.functions).all()
    assert_allclose(basis.eigenvalues[1:4], 8 * np.pi, rtol=0.2)
