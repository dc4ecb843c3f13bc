import numpy as np
import pytest
import torch
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from torch.nn.functional import normalize

import shapecorr
from shapecorr import InputError, ShapecorrWarning
from shapecorr.core import MoNetConv
from shapecorr.geometry.shot import shot
from shapecorr.models.vertex_inputs import as_inputs, choose_recipe, stored_features
from tests import shapes

RADIUS = 50
UNIT, FACES = shapes.icosphere(12)
SPHERE = shapes.Mesh(RADIUS * UNIT + 1000, FACES)
CREATURE = shapes.creature(1, 12)
either_kind = pytest.mark.parametrize("sphere", [SPHERE, SPHERE.vertices], ids=["mesh", "cloud"])


def arcs(starts, ends):
    return RADIUS * np.arccos((UNIT[starts] * UNIT[ends]).sum(axis=-1).clip(-1, 1))


def unwelded(mesh):
    """Loose triangles, and then a NaN vertex and one far off."""
    vertices = np.vstack([mesh.vertices[mesh.faces.ravel()], [[np.nan] * 3, [1e4] * 3]])
    return vertices, np.arange(mesh.faces.size).reshape(-1, 3)


@either_kind
def test_distances_on_a_sphere_are_arc_lengths(sphere):
    found = shapecorr.geodesic_distances(sphere, [3, 700])
    true = arcs([[3], [700]], np.arange(len(UNIT)))
    assert_allclose(found, true, rtol=0.05, atol=1e-3)
    assert found.sum() == pytest.approx(true.sum(), rel=0.012)
    assert_array_equal(shapecorr.geodesic_distances(sphere, 700), found[1])


def test_distances_cross_the_faces_of_a_cube():
    assert shapecorr.geodesic_distances(shapes.cube(), 0)[7] == pytest.approx(5**0.5, rel=0.03)


@either_kind
def test_the_spectrum_of_a_sphere_is_that_of_its_harmonics(sphere):
    basis = shapecorr.eigenbasis(sphere, count=9)
    tolerance = 0.01 if sphere is SPHERE else 0.05
    assert_allclose(basis.eigenvalues * RADIUS**2, [0, 2, 2, 2, *[6] * 5], tolerance, 1e-9)
    assert basis.areas.sum() == pytest.approx(4 * np.pi * RADIUS**2, rel=3 * tolerance)
    assert_allclose(basis.coefficients(basis.functions), np.eye(9), atol=1e-9)
    assert_allclose(basis.functions @ basis.coefficients(UNIT), UNIT, atol=tolerance)


def test_parts_that_touch_share_one_constant_function():
    ball = shapes.icosphere(6)
    pair = shapes.joined(ball, (ball.vertices + np.array([2.01, 0, 0]), ball.faces))
    assert shapecorr.eigenbasis(pair, count=2).eigenvalues[1] > 0.01


@either_kind
def test_polar_coordinates_on_a_sphere_unfold_its_arcs_counter_clockwise(sphere):
    patches, centers = shapecorr.polar_patches(sphere, neighbors=12), np.arange(len(UNIT))
    assert_array_equal(patches.neighbors[:, 0], centers)
    assert_allclose(patches.rho, arcs(centers[:, None], patches.neighbors), rtol=0.02, atol=1e-3)
    chart, (one, other) = patches.rho * np.exp(1j * patches.theta), UNIT[patches.neighbors.T[1:3]]
    areas = RADIUS**2 * (np.cross(one - UNIT, other - UNIT) * UNIT).sum(axis=1)
    assert_allclose((chart[:, 1].conj() * chart[:, 2]).imag, areas, atol=0.5)


def test_the_radius_of_shot_is_in_the_shape_s_units():
    mesh = trimesh.Trimesh(*shapes.moved(CREATURE, scale=100), process=False)
    weighted = mesh.faces_sparse @ (mesh.face_normals * mesh.area_faces[:, None])
    expected = shot(np.array(mesh.vertices), trimesh.unitize(weighted), 60, bins=11)
    assert_allclose(shapecorr.shot(mesh, radius=60, bins=11), expected, atol=1e-4)


def test_every_vertex_of_a_broken_file_has_its_row():
    broken, corners = unwelded(CREATURE), CREATURE.faces.ravel()
    descriptors = shapecorr.shot(broken)
    assert_allclose(descriptors[:-2], shapecorr.shot(CREATURE)[corners], atol=1e-4)
    assert not descriptors[-2:].any()

    patches, whole = shapecorr.polar_patches(broken), shapecorr.polar_patches(CREATURE)
    assert_array_equal(corners[patches.neighbors[:-2]], whole.neighbors[corners])
    assert (patches.neighbors[-1] == len(corners) + 1).all()

    basis, whole = shapecorr.eigenbasis(broken, count=5), shapecorr.eigenbasis(CREATURE, count=5)
    assert_allclose(basis.functions[:-2], whole.functions[corners], atol=1e-6)
    assert_allclose(basis.coefficients(broken[0]), whole.coefficients(CREATURE.vertices), atol=1e-6)

    distances = shapecorr.geodesic_distances(broken, [0, len(corners)])
    assert (distances[0, :-2][corners == corners[0]] == 0).all()
    assert np.isinf(distances[0, -2:]).all() and np.isinf(distances[1]).all()


def test_a_cloud_that_is_thinned_keeps_its_own_vertices(monkeypatch):
    monkeypatch.setattr("shapecorr.geometry.repair.cleaning.CLOUD_POINTS", range(100, 700))
    patches = shapecorr.polar_patches(SPHERE.vertices)
    true = arcs(np.arange(len(UNIT))[:, None], patches.neighbors)
    assert np.abs(patches.rho - true).mean() < 0.1 * true[:, -1].mean()


def test_monet_inputs_are_what_training_sees_and_feed_a_layer(tmp_path):
    inputs = shapecorr.monet_inputs(shapes.write_ply(tmp_path / "a.ply", *CREATURE), neighbors=12)
    recipe = choose_recipe("monet", None)
    trained_on = as_inputs(stored_features(shapecorr.Shape(*CREATURE), recipe), "cpu")
    assert_array_equal(inputs.neighbors, trained_on.neighbors)
    assert_allclose(inputs.pseudo, trained_on.pseudo, atol=2e-3)
    assert_allclose(normalize(inputs.features), normalize(trained_on.descriptors), atol=2e-3)

    layer = MoNetConv(544, 4, dimensions=2, kernels=3, angular=[1])
    moved, new_index = shapes.shuffled(shapes.moved(CREATURE))
    with torch.no_grad():
        shuffled = layer(*shapecorr.monet_inputs(moved, neighbors=12))
        assert_allclose(shuffled[new_index], layer(*inputs), atol=1e-2)


def test_a_mesh_too_coarse_for_shot_is_named():
    with pytest.warns(ShapecorrWarning, match="100% of its SHOT descriptors are zero"):
        shapecorr.shot(shapes.cube())


@pytest.mark.parametrize(
    ("function", "options", "cause"),
    [
        ("shot", {"radius": 0}, "radius must be a positive length"),
        ("shot", {"bins": 1}, "bins must be a whole number from 2"),
        ("polar_patches", {"neighbors": 9}, "neighbors must be a whole number from 3 to 8"),
        ("eigenbasis", {"count": 2.5}, "count must be a whole number from 1 to 7"),
        ("geodesic_distances", {"sources": [8]}, "whole numbers from 0 to 7"),
        ("geodesic_distances", {"sources": 0.5}, "whole numbers from 0 to 7"),
    ],
)
def test_a_bad_option_is_named(function, options, cause):
    with pytest.raises(InputError, match=cause):
        getattr(shapecorr, function)(shapes.cube(), **options)


@pytest.mark.parametrize("name", ["bayesian_filter", "product_manifold_filter"])
def test_a_filter_mends_a_map_and_leaves_its_gaps(name):
    (vertices, faces), true = shapes.shuffled(shapes.creature(1, 6))
    target, true = (np.vstack([[np.nan] * 3, vertices]), faces + 1), true + 1
    noisy = true.copy()
    noisy[::5], noisy[3] = np.random.default_rng(0).permutation(true[::5]), -1
    found = getattr(shapecorr, name)(shapes.creature(0, 6), target, noisy)
    assert np.flatnonzero(found.vertex_map != true).tolist() == [3]
    assert found.vertex_map[3] == -1 and not found.reliable


def test_a_filter_takes_a_cloud_of_another_density():
    source = shapes.icosphere(5).vertices
    true = (source @ UNIT.T).argmax(axis=1)
    noisy = np.where(np.arange(len(true)) % 5, true, np.random.default_rng(0).permutation(true))
    found = shapecorr.bayesian_filter(source, SPHERE, noisy)
    spacing = 0.24 * RADIUS  # of the source, whose points cast the votes
    assert arcs(found.vertex_map, true).max() < 2 * spacing < arcs(noisy, true).max() / 5
