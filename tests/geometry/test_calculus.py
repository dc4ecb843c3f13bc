import numpy as np
import potpourri3d
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.sparse.linalg import spsolve
from scipy.spatial.transform import Rotation

from shapecorr import Shape
from shapecorr.geometry.calculus import Calculus
from shapecorr.geometry.closest_points import AABBTree
from shapecorr.geometry.icp import icp
from shapecorr.geometry.membrane import Membrane
from shapecorr.geometry.procrustes import Similarity, best_similarity
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.geometry.sliding import SlidingSurface
from shapecorr.geometry.surface import Surface
from shapecorr.geometry.triangles import area_vectors, boundary_halfedges, unit_vectors
from shapecorr.geometry.triangulation import resampled, triangulated
from tests import shapes

PLANE = Calculus(Surface.of_mesh(*shapes.plane()))


@pytest.mark.parametrize(
    ("mesh", "expected"), [(shapes.icosphere(), [0.5, 0.5]), (shapes.cylinder(), [0.5, 0])]
)
def test_curvatures_of_a_sphere_and_a_cylinder_of_radius_two(mesh, expected):
    found = Calculus(Surface.of_mesh(2 * mesh.vertices, mesh.faces)).principal_curvatures()
    assert_allclose(np.median(found, axis=0), expected, atol=0.03)


def test_the_gradient_of_a_linear_function_is_its_slope():
    found = PLANE.gradient(PLANE.surface.points @ [[2.0], [-3], [5]])
    assert_allclose(found[..., 0], np.broadcast_to([2, -3, 0], (len(found), 3)), atol=1e-8)


def test_smoothing_is_an_implicit_step_with_the_cotangent_laplacian():
    vertices, faces = shapes.icosphere()
    values = np.random.default_rng(0).normal(size=(len(vertices), 2))
    masses = sparse.diags_array(potpourri3d.vertex_areas(vertices, faces))
    found = Calculus(Surface.of_mesh(vertices, faces)).smoothed(values, [0.4, 0.1])
    for width, each in zip([0.4, 0.1], found, strict=True):
        system = masses + width**2 * potpourri3d.cotan_laplacian(vertices, faces)
        assert_allclose(each, spsolve(system.tocsc(), masses @ values), atol=1e-8)


@pytest.mark.parametrize(("axes", "ratio"), [((3, 3), 0), ((1.5, 0.5), 0.5), ((1.5, -0.5), 2)])
def test_strain_tells_a_similarity_from_a_stretch_and_a_fold(axes, ratio):
    rest = PLANE.surface
    membrane = Membrane(PLANE, np.ones(len(rest.faces), bool))
    turn = Rotation.from_rotvec([0.3, -1.2, 2]).as_matrix()
    a, b, _ = membrane.strain(rest.points * [*axes, 1] @ turn, rest.normals @ turn)
    assert_allclose(np.abs(b / a), ratio, atol=1e-9)


def test_a_point_slides_to_the_closest_place_and_on_past_the_boundary():
    vertices, faces = shapes.icosphere()
    goals = 1.01 * unit_vectors(vertices[faces[:, 0]] + [0.2, 0.1, 0])
    sphere = SlidingSurface(Calculus(Surface.of_mesh(vertices, faces)))
    exact = AABBTree(vertices, faces)(goals).interpolate(vertices, faces)
    assert_allclose(sphere.land(goals, np.arange(len(faces))).points, exact, atol=2e-3)

    goals = np.array([[0.3, 0.2, 0.1], [5, 0.2, 0.1]])
    places = SlidingSurface(PLANE).land(goals, np.zeros(2, int))
    assert_allclose(places.points, goals * [1, 1, 0], atol=1e-12)
    assert places.beyond.tolist() == [False, True]


def test_a_point_slides_from_one_piece_onto_the_next():
    vertices, faces = shapes.plane()
    width = np.ptp(vertices[:, 0])
    both = Surface.of_mesh(
        *shapes.joined((vertices, faces), (np.add(vertices, [width, 0, 0]), faces))
    )
    goal = np.add(vertices.mean(axis=0), [[width, 0.01, 0]])
    places = SlidingSurface(Calculus(both)).land(goal, np.zeros(1, int))
    assert places.under.faces[0] >= len(faces)
    assert not places.beyond[0]


def test_a_sample_of_a_sphere_is_triangulated_as_a_sphere():
    surface = Surface.of_mesh(*shapes.icosphere(24))
    coarse = resampled(surface, surface.sample(200))
    assert len(coarse.faces) == 2 * 200 - 4
    assert len(boundary_halfedges(coarse.faces)) == 0
    assert (
        np.vecdot(area_vectors(coarse.points, coarse.faces), coarse.points[coarse.faces[:, 0]]) > 0
    ).all()


def test_a_clouds_triangles_face_outward_and_give_its_curvature():
    points = unit_vectors(np.random.default_rng(0).normal(size=(4000, 3)))
    cloud = triangulated(clean(Shape(points)).surface)
    facing = np.vecdot(area_vectors(cloud.points, cloud.faces), cloud.points[cloud.faces[:, 0]])
    assert np.mean(facing > 0) > 0.99
    radius = np.linalg.norm(cloud.points, axis=1).mean()
    assert_allclose(
        np.median(Calculus(cloud).principal_curvatures().mean(axis=1)) * radius, 1, atol=0.05
    )


def test_icp_finds_a_similarity_exactly_in_spite_of_strays():
    mesh = shapes.creature(resolution=8)
    vertices, faces = shapes.moved(mesh)
    tree, normals = AABBTree(vertices, faces), unit_vectors(area_vectors(vertices, faces))

    def onto(points):
        found = tree(points)
        return found.interpolate(vertices, faces), normals[found.faces]

    truth, points = best_similarity(mesh.vertices, vertices), mesh.vertices[faces].mean(axis=1)
    points[::10] *= 1.3
    pose = icp(points, onto, Similarity(truth.rotation, 1.03 * truth.scale, truth.shift + 0.1), 15)
    assert_allclose(pose(mesh.vertices), vertices, atol=1e-5)
    assert_allclose(pose.inverse()(vertices), mesh.vertices, atol=1e-5)
