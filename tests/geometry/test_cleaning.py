import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree

from shapecorr.datasets.damage import scattered_points
from shapecorr.errors import InputError
from shapecorr.geometry.graph import components
from shapecorr.geometry.pyramid import SIZES
from shapecorr.geometry.repair.cleaning import CLOUD_POINTS, LONGEST_EDGE, clean
from shapecorr.geometry.triangles import face_areas, vertex_normals
from shapecorr.shape import Shape
from tests import shapes

pytestmark = pytest.mark.filterwarnings("error")

CREATURE = VERTICES, FACES = shapes.creature(resolution=12)
COUNT = len(VERTICES)
SIZE = np.sqrt(face_areas(*CREATURE).sum())
NORMALS = vertex_normals(*CREATURE)


def cleaned(vertices, faces=None, *, split=True):
    """Clean a shape, and check what is promised of every result."""
    result = clean(Shape(vertices, faces), split=split)
    surface = result.surface
    assert not components(len(surface), surface.graph.edges).any()
    assert surface.areas.sum() == pytest.approx(1)
    assert_allclose(surface.center, 0, atol=1e-9)
    assert_allclose(np.linalg.norm(surface.normals, axis=1), 1)
    assert not split or len(surface) >= SIZES[0]
    own = result.own_point >= 0
    assert_allclose(surface.points[result.own_point[own]], result.vertices[own], atol=1e-4)
    return result


def outward_share(result):
    """Of the creature's vertices that survive, those whose normal is as it should be."""
    own = result.own_point[:COUNT]
    return np.mean(np.sum(result.surface.normals[own] * NORMALS, axis=1)[own >= 0] > 0)


def ball(radius, center, resolution=6):
    vertices, faces = shapes.icosphere(resolution)
    return shapes.Mesh(radius * vertices + center, faces)


@pytest.mark.parametrize(("unit", "shift"), [(1, 0), (1e-6, 0), (1000, 1e9)])
def test_a_sound_mesh_is_only_centered_and_scaled(unit, shift):
    result = cleaned(unit * VERTICES + shift, FACES, split=False)
    assert_array_equal(result.own_point, np.arange(COUNT))
    assert_array_equal(result.surface.faces, FACES)
    assert result.scale == pytest.approx(unit * SIZE)
    assert_allclose((result.outward(result.surface.points) - shift) / unit, VERTICES, atol=1e-6)


def test_a_coarse_mesh_is_split_within_its_own_faces():
    vertices, faces = shapes.cube()
    result = cleaned(vertices, faces)
    surface = result.surface
    assert surface.graph.lengths.max() <= LONGEST_EDGE
    assert (shapes.faces_on_edge(surface.faces) == 2).all()
    areas = np.bincount(result.face_origin, face_areas(surface.points, surface.faces))
    assert_allclose(areas, 1 / 12)
    pieces = result.outward(surface.points[surface.faces].mean(axis=1))
    middles = np.stack([np.bincount(result.face_origin, column) for column in pieces.T], axis=1)
    assert_allclose(
        middles / np.bincount(result.face_origin)[:, None], vertices[faces].mean(axis=1)
    )


@pytest.mark.parametrize("rounding", [0, 1e-6])
def test_seams_are_welded(rounding):
    corners = VERTICES[FACES.ravel()]
    corners += np.random.default_rng(0).uniform(-rounding, rounding, corners.shape)
    result = cleaned(corners, np.arange(len(corners)).reshape(-1, 3), split=False)
    assert len(result.surface) == COUNT
    assert result.own_point.min() == 0
    assert (shapes.faces_on_edge(result.surface.faces) == 2).all()


def test_closed_parts_that_touch_are_not_welded():
    vertices, faces = shapes.icosphere(6)
    touching = vertices + 2 * vertices[0]
    result = cleaned(*shapes.joined((vertices, faces), (touching, faces)), split=False)
    assert (shapes.faces_on_edge(result.surface.faces) == 2).all()
    assert len(result.surface) == 2 * len(vertices)


@pytest.mark.parametrize("inward_share", [0.1, 0.5, 1])
def test_winding_is_made_outward(inward_share):
    inward = np.random.default_rng(0).random((len(FACES), 1)) < inward_share
    result = cleaned(VERTICES, np.where(inward, FACES[:, ::-1], FACES), split=False)
    assert_array_equal(result.surface.faces, FACES)


def test_an_open_half_is_turned_outward():
    half = FACES[VERTICES[FACES, 1].min(axis=1) > 0]
    assert outward_share(cleaned(VERTICES, half[:, ::-1])) > 0.99


def test_a_flat_sheet_keeps_its_winding():
    vertices, faces = shapes.plane()
    assert_allclose(cleaned(vertices, faces).surface.normals[:, 2], 1)
    assert_allclose(cleaned(vertices, faces[:, ::-1]).surface.normals[:, 2], -1)


def test_repeated_and_collapsed_faces_are_dropped():
    faces = np.vstack([FACES, FACES[:50], FACES[50:99, ::-1], FACES[:9, [0, 0, 1]]])
    assert_array_equal(cleaned(VERTICES, faces, split=False).face_origin, np.arange(len(FACES)))


def test_debris_is_set_aside_and_follows_the_surface_only_if_near():
    near, far = ball(0.02, VERTICES[0] + 0.1 * NORMALS[0], 1), ball(0.4, [20, 0, 0], 1)
    result = cleaned(*shapes.joined(CREATURE, near, far))
    assert result.scale == pytest.approx(SIZE)
    assert (result.own_point[COUNT:] == -1).all()
    assert (result.point_of_vertex[: COUNT + 12] >= 0).all()
    assert (result.point_of_vertex[COUNT + 12 :] == -1).all()


def test_a_hidden_inner_part_is_set_aside():
    result = cleaned(*shapes.joined(CREATURE, ball(0.6, [0, 0, 0])))
    assert result.scale == pytest.approx(SIZE)
    assert (result.own_point[:COUNT] >= 0).all()
    assert (result.own_point[COUNT:] == -1).all()


@pytest.mark.parametrize("gap", [0.02, 0.5], ids=["touching", "apart"])
def test_a_real_part_is_joined_where_it_is_nearest(gap):
    top = VERTICES[VERTICES[:, 2].argmax()]
    head = ball(0.5, top + np.array([0, 0, 0.5 + gap]))
    result = cleaned(*shapes.joined(CREATURE, (head.vertices, head.faces[:, ::-1])))
    surface = result.surface
    assert (result.own_point >= 0).all()
    assert surface.graph.lengths.max() * result.scale < gap + 0.15
    normals = surface.normals[result.own_point[COUNT:]]
    assert (np.sum(normals * vertex_normals(*head), axis=1) > 0.9).all()


def test_holes_are_left_open():
    faces = FACES[np.random.default_rng(0).random(len(FACES)) > 0.1]
    result = cleaned(VERTICES, faces[:, ::-1])
    assert result.scale**2 == pytest.approx(face_areas(VERTICES, faces).sum())
    assert outward_share(result) > 0.99
    assert (result.point_of_vertex >= 0).all()


def test_fins_on_non_manifold_edges_are_tolerated():
    edges = FACES[::100, :2]
    tips = VERTICES[edges].mean(axis=1) + 0.05 * NORMALS[edges[:, 0]]
    fins = np.column_stack([edges, COUNT + np.arange(len(edges))])
    result = cleaned(np.vstack([VERTICES, tips]), np.vstack([fins, FACES[:, ::-1]]))
    assert (result.own_point >= 0).all()
    assert outward_share(result) > 0.99


@pytest.mark.parametrize("faces", [FACES, None], ids=["mesh", "cloud"])
def test_vertices_that_are_not_finite_or_absurd_get_no_point(faces):
    vertices, lost = VERTICES.copy(), [5, 300, 900]
    vertices[lost, [0, 1, 2]] = np.nan, -np.inf, 1e300
    result = cleaned(vertices, faces)
    assert_array_equal(np.flatnonzero(result.point_of_vertex < 0), lost)


@pytest.mark.parametrize("count", [1_500, 6_000, 40_000])
def test_a_cloud_gets_area_and_outward_normals(count):
    points = scattered_points(*CREATURE, count, np.random.default_rng(0))
    result = cleaned(points)
    surface = result.surface
    assert CLOUD_POINTS.start <= len(surface) < 1.2 * CLOUD_POINTS.stop
    assert result.scale == pytest.approx(SIZE, rel=0.1)
    assert (result.point_of_vertex >= 0).all()
    nearest = KDTree(VERTICES).query(result.outward(surface.points))[1]
    assert np.mean(np.sum(surface.normals * NORMALS[nearest], axis=1) > 0.5) > 0.97


LINE = np.outer(np.arange(COUNT), [1, 2, 3])


@pytest.mark.parametrize(
    ("vertices", "faces", "cause"),
    [
        (np.eye(3), [[0, 1, 2]], "too few points: 3 "),
        (VERTICES, FACES[:1], "too few points: 3 "),
        (VERTICES * np.nan, FACES, "too few points: 0 "),
        (VERTICES[:99], None, "too few points: 99 "),
        (np.tile(VERTICES[:10], (50, 1)), None, "too few points: 10 "),
        (VERTICES * 0, FACES, "no extent"),
        (LINE, FACES, "no extent"),
        (LINE, None, "no extent"),
    ],
)
def test_an_unusable_shape_is_refused_with_the_cause(vertices, faces, cause):
    with pytest.raises(InputError, match=f"^scan.ply: has {cause}"):
        clean(Shape(vertices, faces, name="scan.ply"))


@pytest.mark.parametrize(("crack", "welded"), [(0.002, True), (0.15, False)])
def test_cracked_soup_is_welded_or_at_least_joined_by_few_links(crack, welded):
    vertices, faces = shapes.icosphere(20)  # whose edges are 0.06 long
    corners = vertices[faces].reshape(-1, 3)
    corners = corners + np.random.default_rng(0).normal(0, 0.06 * crack, corners.shape)
    surface = clean(Shape(corners, np.arange(len(corners)).reshape(-1, 3))).surface
    assert (len(surface) == len(vertices)) == welded
    assert len(surface.graph.edges) < 15 * len(surface)
    assert len(surface.faces) > 0.9 * len(faces)
