import numpy as np
import pytest
from scipy.spatial import KDTree

from shapecorr import Shape
from shapecorr.datasets.damage import scattered_points
from shapecorr.geometry.icp import firmness
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.geometry.repair.slices import slices_of
from shapecorr.geometry.repair.strays import on_a_surface
from shapecorr.geometry.triangles import face_areas, vertex_normals
from tests import shapes

pytestmark = pytest.mark.filterwarnings("error")

CREATURE = shapes.creature()
SPHERE = shapes.icosphere(16).vertices
CAP = SPHERE[SPHERE[:, 2] > 0.3]


def outwardness(points, normals=None):
    """Of a cloud on the unit sphere, the mean cosine of its cleaned normals with the true ones."""
    cleaned = clean(Shape(points, normals=normals), split=False)
    return np.vecdot(cleaned.outward(cleaned.surface.points), cleaned.surface.normals).mean()


@pytest.mark.parametrize("count", [4_000, 20_000])
def test_strays_add_nothing_to_the_surface(count):
    random = np.random.default_rng(0)
    points = scattered_points(*CREATURE, count, random)
    strays = random.uniform(points.min(axis=0), points.max(axis=0), (count // 4, 3))
    cleaned, size = clean(Shape(np.vstack([points, strays]))), face_areas(*CREATURE).sum() ** 0.5
    assert cleaned.scale == pytest.approx(size, rel=0.1)
    gaps = KDTree(points).query(cleaned.outward(cleaned.surface.points))[0]
    assert np.mean(gaps > 0.02 * size) < 0.005
    assert (cleaned.point_of_vertex[:count] >= 0).all()


def test_the_sparse_side_of_a_surface_is_no_stray():
    kept = (SPHERE[:, 0] > 0) | (np.random.default_rng(0).random(len(SPHERE)) < 0.1)
    assert on_a_surface(SPHERE[kept]).all()


def test_the_pieces_of_a_scan_from_one_side_face_one_way():
    dent = 0.4 * CAP[::3] * [1, 1, -1] + [1.5, 0, 0.6]
    assert (clean(Shape(np.vstack([CAP, dent]))).surface.normals[:, 2] > 0).mean() > 0.99


def test_a_file_says_which_side_was_scanned():
    assert outwardness(CAP) > 0.99
    assert outwardness(CAP, -3 * CAP) < -0.99
    assert outwardness(CAP, np.where(CAP[:, :1] > 0.5, np.nan, -CAP)) < -0.99


def test_normals_that_cannot_be_right_are_overruled():
    signs = np.random.default_rng(0).choice([-1, 1], (len(SPHERE), 1))
    for normals in -SPHERE, signs * SPHERE, 0 * SPHERE, 0 * SPHERE + [0, 0, 1]:
        assert outwardness(SPHERE, normals) > 0.99


def test_slices_become_the_surface_between_them():
    angles = np.linspace(0, 2 * np.pi, 150, endpoint=False)
    rings = np.vstack([np.c_[np.cos(angles), np.sin(angles), 0 * angles + z] for z in range(6)])
    tube = shapes.moved((rings, None), scale=1).vertices
    assert [len(each) for each in slices_of(tube)] == [150] * 6
    assert clean(Shape(tube)).scale ** 2 == pytest.approx(2 * np.pi * 5, rel=0.15)
    assert slices_of(shapes.cylinder().vertices) == slices_of(shapes.plane().vertices) == []


def test_noise_does_not_hold_a_tube_in_place():
    def of(mesh):
        noises = np.random.default_rng(0).normal(0, 0.1, (2, *mesh.vertices.shape))
        return firmness(mesh.vertices, *(vertex_normals(*mesh) + noises))

    assert of(shapes.cylinder()) < 0.03
    assert of(CREATURE) > 0.3
