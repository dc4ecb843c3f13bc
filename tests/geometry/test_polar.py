import numpy as np
import potpourri3d
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from shapecorr.geometry.polar import gradient, log_maps, polar_patches, tangent_basis
from shapecorr.geometry.surface import Surface
from tests import shapes

COUNT = 24
CREATURE = shapes.creature(resolution=10)


def patches_of(mesh, potential=None):
    surface = Surface.of_mesh(*mesh)
    potential = surface.mean_distance(32) if potential is None else potential
    return polar_patches(surface, COUNT, potential)


def chart(patches):
    """rho and theta as one complex number, so that comparisons wrap."""
    return patches.rho * np.exp(1j * patches.theta)


def test_a_patch_starts_at_its_center_and_grows():
    patches = patches_of(CREATURE)
    assert_array_equal(patches.neighbors[:, 0], np.arange(len(CREATURE.vertices)))
    assert not chart(patches)[:, 0].any()
    assert (np.diff(patches.rho) >= 0).all()
    assert (np.diff(np.sort(patches.neighbors)) > 0).all()
    assert np.abs(patches.theta).max() <= np.pi


def test_rotation_and_scale_change_only_the_unit():
    patches, moved = patches_of(CREATURE), patches_of(shapes.moved(CREATURE, scale=1000))
    assert_array_equal(moved.neighbors, patches.neighbors)
    assert_allclose(chart(moved) / 1000, chart(patches), atol=1e-3)


def test_vertex_order_changes_nothing():
    mesh, new_index = shapes.shuffled(CREATURE)
    patches, shuffled = patches_of(CREATURE), patches_of(mesh)
    assert_array_equal(shuffled.neighbors[new_index], new_index[patches.neighbors])
    assert_allclose(chart(shuffled)[new_index], chart(patches), atol=1e-3)


def test_plane():
    plane = shapes.plane()
    x, y, _ = plane.vertices.T
    patches = patches_of(plane, potential=y)
    places = y - 1j * x  # a quarter turn counter-clockwise from +y is -x
    assert_allclose(chart(patches), places[patches.neighbors] - places[:, None], atol=1e-9)
    assert_allclose(patches.rho, np.sort(np.abs(places - places[:, None]))[:, :COUNT], atol=1e-9)


def test_cylinder():
    cylinder = shapes.cylinder()
    x, y, z = cylinder.vertices.T
    patches = patches_of(cylinder, potential=z)
    around = np.angle((x + 1j * y)[patches.neighbors] / (x + 1j * y)[:, None])
    unrolled = z[patches.neighbors] - z[:, None] - 1j * around
    assert_allclose(chart(patches), unrolled, atol=0.003)  # edges are 0.125 long


def test_sphere():
    sphere = shapes.icosphere(12)
    points = sphere.vertices
    patches = patches_of(sphere, potential=points[:, 2])
    north = [0, 0, 1] - points * points[:, 2:]
    axes = north + 1j * np.cross(points, north)
    bearings = np.angle(np.einsum("nki,ni->nk", points[patches.neighbors], axes))
    arcs = np.arccos(np.einsum("nki,ni->nk", points[patches.neighbors], points).clip(-1, 1))
    assert_allclose(patches.rho, arcs, atol=0.002)  # edges are 0.1 long
    off_poles = np.abs(points[:, 2]) < 0.9
    found, true = chart(patches)[off_poles], (arcs * np.exp(1j * bearings))[off_poles]
    # The zero of angle comes from a plane fitted to a curved function, so it is less exact.
    turns = np.angle(np.sum(found * true.conj(), axis=1, keepdims=True))
    assert np.abs(turns).max() < 0.15
    assert_allclose(found, true * np.exp(1j * turns), atol=0.003)


def test_charts_agree_with_potpourri3d():
    mesh = shapes.creature(resolution=24)
    neighbors, charts = log_maps(Surface.of_mesh(*mesh), COUNT)
    solver = potpourri3d.MeshVectorHeatSolver(*mesh)
    errors = []
    for center in np.random.default_rng(0).choice(len(charts), 30):
        ours, theirs = charts[center], solver.compute_log_map(center)[neighbors[center]] @ [1, 1j]
        turn = np.exp(1j * np.angle(np.vdot(ours, theirs)))  # each has its own zero of angle
        errors.append(np.abs(ours * turn - theirs).mean() / np.abs(ours[-1]))
    assert np.median(errors) < 0.01
    assert max(errors) < 0.05


def test_a_patch_does_not_jump_a_gap():
    """A strip folded back on itself, its halves far nearer than its own vertices are."""
    vertices, faces = shapes.plane()
    x, y, _ = vertices.T
    folded = shapes.Mesh(np.stack([np.abs(x - 0.5), y, 0.01 * x], axis=1), faces)
    neighbors = patches_of(folded, potential=y).neighbors
    assert (x[neighbors[x < 0.2]] < 0.5).all()


def test_a_small_surface_gives_all_its_points():
    neighbors, _ = log_maps(Surface.of_mesh(*shapes.cube()), COUNT)
    assert_array_equal(np.sort(neighbors), np.tile(np.arange(8), (8, 1)))


def test_leading_points_are_reached_through_the_others():
    plane, _ = shapes.shuffled(shapes.plane())
    neighbors, charts = log_maps(Surface.of_mesh(*plane), 5, among=30)
    gaps = np.linalg.norm(plane.vertices[:30, None] - plane.vertices[:30], axis=2)
    assert neighbors.max() < 30
    assert_allclose(np.abs(charts), np.sort(gaps)[:, :5], atol=1e-9)


def test_the_gradient_of_a_linear_function_is_exact():
    surface, slope = Surface.of_mesh(*shapes.plane()), np.array([2.0, -3.0, 0.0])
    found = gradient(surface.points @ slope, *log_maps(surface, 9))
    assert found == pytest.approx(tangent_basis(surface.normals) @ slope)
