import numpy as np
import potpourri3d
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import expm

from shapecorr.geometry.anisotropic import curvature_directions, edge_conductances
from shapecorr.geometry.heat_kernels import heat_kernels
from shapecorr.geometry.polar import log_maps
from shapecorr.geometry.surface import Surface
from shapecorr.models.vertex_patches import heat_patches
from tests import shapes


def from_one_point(surface, directions, source, time, anisotropy):
    """(n, 4), the heat on the whole surface, at angles of 0, 45, 90 and 135 degrees."""
    domain = np.roll(np.arange(len(surface)), -source)
    conductances = edge_conductances(surface, directions, 4, anisotropy)
    heat = heat_kernels(surface, conductances, domain[None], np.array([time]), [1])
    return np.roll(heat[0, :, 0], source, axis=0)


def spreads(heat, offsets):
    return np.einsum("na,ni,nj->aij", heat, offsets, offsets)


def test_anisotropy_one_gives_the_heat_kernel_of_the_cotangent_laplacian():
    mesh = shapes.creature(resolution=5)
    surface, count = Surface.of_mesh(*mesh), len(mesh.vertices)
    conductances = edge_conductances(surface, curvature_directions(surface), 3, 1)
    domains, _ = log_maps(surface, count)
    found = heat_kernels(surface, conductances, domains, np.full(count, 0.04), [0.25, 1])

    rates = potpourri3d.cotan_laplacian(*mesh).toarray() / potpourri3d.vertex_areas(*mesh)[:, None]
    for index, time in enumerate([0.01, 0.04]):
        expected = np.take_along_axis(expm(-time * rates), domains, axis=1)
        assert_allclose(found[:, :, index], expected[..., None].repeat(3, axis=2), atol=3e-4)


@pytest.mark.parametrize("anisotropy", [1, 10, 100])
def test_on_a_plane_heat_spreads_by_twice_the_time_and_the_conductivity(anisotropy):
    plane, time = Surface.of_mesh(*shapes.plane(41)), 0.002
    along_x = np.eye(3)[[0] * len(plane.faces)]
    heat = from_one_point(plane, along_x, 840, time, anisotropy)
    assert_allclose(heat.sum(axis=0), 1, atol=1e-3)
    for found, angle in zip(spreads(heat, plane.points[:, :2] - 0.5), range(4), strict=True):
        axis = np.array([np.cos(angle * np.pi / 4), np.sin(angle * np.pi / 4)])
        conductivity = np.outer(axis, axis) * (1 - 1 / anisotropy) + np.eye(2) / anisotropy
        assert_allclose(found / (2 * time), conductivity, atol=3e-3)


def test_on_a_cylinder_the_first_kernel_runs_around_it_and_the_third_along_it():
    tube, time, source = Surface.of_mesh(*shapes.cylinder()), 0.04, 16
    heat = from_one_point(tube, curvature_directions(tube), source, time, 100)
    x, y, z = tube.points.T
    found = spreads(heat, np.column_stack([np.arctan2(y, x), z - 2])) / (2 * time)
    assert_allclose(found[0], np.diag([1, 0.01]), atol=0.01)
    assert_allclose(found[2], np.diag([0.01, 1]), atol=0.01)
    assert found[1, 0, 1] == pytest.approx(0.495, abs=0.01)


def test_patches_hold_nearly_all_heat_and_ignore_frame_scale_and_order():
    mesh = shapes.creature(resolution=8)
    disguised, new_index = shapes.shuffled(shapes.moved(mesh))
    neighbors, kernels = heat_patches(Surface.of_mesh(*mesh), 48)
    other_neighbors, other_kernels = heat_patches(Surface.of_mesh(*disguised), 48)
    assert kernels.sum(axis=1).mean(axis=0).min() > 0.9
    assert (other_neighbors[new_index] == new_index[neighbors]).all()
    assert_allclose(other_kernels[new_index], kernels, atol=1e-3)


def test_slivers_and_flat_triangles_leave_the_kernels_bounded():
    vertices, faces = shapes.plane(11)
    vertices[60], vertices[30] = vertices[61] + [0, -1e-9, 0], (vertices[31] + vertices[41]) / 2
    _, kernels = heat_patches(Surface.of_mesh(vertices, faces), 24)
    assert np.abs(kernels).max() < 10
