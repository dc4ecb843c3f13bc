"""Lengths are in the creature's units: its body has radius 1, and its edges are about 0.2 long."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree

from shapecorr import InputError, ShapecorrWarning, register
from shapecorr.correspondence import of_vertex_map
from shapecorr.geometry.procrustes import best_similarity
from shapecorr.transfer.registration import deformation
from tests import shapes

TEMPLATE, TRUTH = shapes.creature(0, 10), shapes.creature(1, 10).vertices
SCAN = shapes.creature(1, 14)


def known_map(truth, scan_vertices, *, noise=0.0, reach=np.inf):
    goals = truth + np.random.default_rng(0).normal(0, noise, truth.shape)
    gaps, nearest = KDTree(scan_vertices).query(goals)
    return of_vertex_map(np.where(gaps < reach, nearest, -1))


def gaps(points, goals):
    return np.linalg.norm(points - goals, axis=1)


def without(mesh, gone):
    used, faces = np.unique(mesh.faces[~gone[mesh.faces].any(axis=1)], return_inverse=True)
    return shapes.Mesh(mesh.vertices[used], faces.reshape(-1, 3))


def distances_to(mesh, points):
    """By trimesh, over the triangles with the nearest centres."""
    triangles = mesh.vertices[mesh.faces]
    near = KDTree(triangles.mean(axis=1)).query(points, 40)[1].ravel()
    queries = np.repeat(points, 40, axis=0)
    feet = trimesh.triangles.closest_point(triangles[near], queries)
    return gaps(feet, queries).reshape(-1, 40).min(axis=1)


@pytest.fixture(scope="module")
def plain_fit():
    return register(TEMPLATE, SCAN, map=known_map(TRUTH, SCAN.vertices))["positions"]


def test_a_noisy_map_with_outliers_becomes_a_close_fit_without_folds():
    mapping = known_map(TRUTH, SCAN.vertices, noise=0.1)
    mapping.vertex_map[::25] = 0
    result = register(TEMPLATE, SCAN, map=mapping)
    fitted, distances = result["positions"], distances_to(SCAN, result["positions"])
    assert gaps(fitted, TRUTH).mean() < 0.4 * gaps(SCAN.vertices[mapping.vertex_map], TRUTH).mean()
    assert distances.mean() < 0.002
    assert result["mean_distance"] == pytest.approx(distances.mean(), rel=0.1)
    ours, true, rest = (trimesh.Trimesh(v, TEMPLATE.faces) for v in (fitted, TRUTH, TEMPLATE[0]))
    # In the crease of a joint the true pose crushes a triangle, whose normal then says nothing.
    crushed = true.area_faces < 0.2 * rest.area_faces
    assert crushed.sum() < 5
    turned = (ours.face_normals * true.face_normals).sum(axis=1) < 0
    # Where two corners are outliers, the map says nothing of how a triangle lies in a crease.
    unknown = (TEMPLATE.faces % 25 == 0).sum(axis=1) > 1
    assert not turned[~crushed & ~unknown].any() and turned[~crushed].sum() <= 1
    assert (result["folded"], result["on_scan"]) == (0, len(TRUTH))


def test_frames_and_units_do_not_matter(plain_fit):
    template, scan = shapes.moved(TEMPLATE, 1, 0.01), shapes.moved(SCAN, 2, 1000)
    fitted = register(template, scan, map=known_map(TRUTH, SCAN.vertices))["positions"]
    assert gaps(fitted, shapes.moved((plain_fit, None), 2, 1000).vertices).max() < 10


def test_a_mirrored_map_gives_the_mirror_image():
    # Not judged, so that both fits have the very same weights.
    mapping = replace(known_map(TRUTH, SCAN.vertices), method="given", reliable=True)
    scan, plain = (SCAN.vertices * [1, -1, 1], SCAN.faces), register(TEMPLATE, SCAN, map=mapping)
    with pytest.warns(ShapecorrWarning, match="mirror image"):
        result = register(TEMPLATE, scan, map=replace(mapping, mirrored=True))
    assert gaps(result.positions, plain.positions * [1, -1, 1]).max() < 0.01


@pytest.mark.parametrize("reach", [0.2, np.inf], ids=["unmatched", "matched to the boundary"])
def test_a_limb_that_the_scan_lacks_keeps_its_shape(reach):
    scan = shapes.creature(0, 14)
    scan = without(scan, scan.vertices[:, 2] > 1.8)
    mapping = known_map(TEMPLATE.vertices, scan.vertices, reach=reach)
    result = register(TEMPLATE, shapes.moved(scan, scale=1), map=mapping)
    limb = TEMPLATE.vertices[:, 2] > 2
    assert gaps(result["positions"], shapes.moved(TEMPLATE, scale=1).vertices)[limb].max() < 0.25
    assert np.isnan(result["distances"][limb]).all()
    assert np.isfinite(result["distances"][TEMPLATE.vertices[:, 2] < 1.4]).all()


@pytest.mark.parametrize("cloud", [False, True])
def test_a_hole_is_spanned_with_the_template_s_own_curve(cloud):
    template, scan = shapes.icosphere(8), shapes.icosphere(20)
    scan = without(scan, scan.vertices[:, 2] > 0.8)
    mapping = known_map(template.vertices, scan.vertices)
    result = register(template, 2 * scan.vertices if cloud else (2 * scan[0], scan[1]), map=mapping)
    # A flat lid would lie 0.4 inside the sphere.
    assert np.abs(np.linalg.norm(result["positions"], axis=1) - 2).max() < 0.06
    assert np.isnan(result["distances"][template.vertices[:, 2] > 0.9]).all()


def test_a_part_is_not_stretched_over_a_whole():
    part = without(TEMPLATE, TEMPLATE.vertices[:, 2] < 0.3)
    scan = shapes.creature(0, 14)
    fitted = register(part, scan, map=known_map(part.vertices, scan.vertices))["positions"]
    assert gaps(fitted, part.vertices).mean() < 0.05


def test_pins_overrule_the_map_and_take_their_surroundings_along():
    sphere, scan = shapes.icosphere(8), shapes.icosphere(12)
    corners = sphere.faces[100]
    start = sphere.vertices[corners].mean(axis=0)
    goal = start + 0.25 * np.cross(start, [0, 0, 1]) / np.linalg.norm(start[:2])
    goal /= np.linalg.norm(goal)
    mapping = known_map(sphere.vertices, scan.vertices)
    result = register(sphere, scan, map=mapping, pins=[[*start, *goal]])
    assert np.linalg.norm(result["positions"][corners].mean(axis=0) - goal) < 1e-4
    moves, away = gaps(result["positions"], sphere.vertices), gaps(sphere.vertices, start)
    assert moves[away < 0.25].min() > 0.12
    assert moves[away > 1.8].max() < 0.06
    assert result["folded"] == 0


def test_seams_stay_closed_and_broken_vertices_stay_broken(plain_fit):
    corners = TEMPLATE.faces.ravel()
    vertices = np.vstack([TEMPLATE.vertices[corners], [[np.nan] * 3]])
    mapping = of_vertex_map(np.append(known_map(TRUTH, SCAN.vertices).vertex_map[corners], -1))
    fitted = register((vertices, np.arange(len(corners)).reshape(-1, 3)), SCAN, map=mapping)
    assert gaps(fitted["positions"][:-1], plain_fit[corners]).max() < 0.01
    assert len(np.unique(fitted["positions"][:-1], axis=0)) == len(TRUTH)
    assert np.isnan(fitted["positions"][-1]).all()


@pytest.mark.parametrize("depth", [0.6, 0.88], ids=["hidden", "peeping out"])
def test_an_eyeball_stays_round_and_in_its_place(depth):
    head, ball, scan = shapes.icosphere(8), shapes.icosphere(3), shapes.icosphere(12)
    eye = 0.2 * ball.vertices + [depth, 0, 0]
    template = shapes.joined(head, (eye, ball.faces))
    mapping, found = known_map(template.vertices, scan.vertices), {}
    for stretch in 1, 1.2:
        longer = shapes.moved((scan.vertices * [1, stretch, 1], scan.faces), scale=2)
        found[stretch] = register(template, longer, map=mapping)["positions"][len(head.vertices) :]
        assert gaps(best_similarity(eye, found[stretch])(eye), found[stretch]).max() < 1e-9
    assert gaps(found[1], shapes.moved((eye, None), scale=2).vertices).max() < 0.1
    # The eye grows with the skin above it, by about 14%, and its back lies up to 1.2 beneath that.
    assert gaps(found[1.2], shapes.moved((eye, None), scale=2).vertices).max() < 0.17


def test_the_inside_of_a_mouth_is_not_pulled_onto_the_face():
    vertices, faces = shapes.icosphere(14)
    angle = np.arccos(vertices[:, 2].clip(-1, 1)) / 0.8
    inside, turn = angle < 1, np.arctan2(vertices[:, 1], vertices[:, 0])
    # A flask hangs from a pinhole at the pole; the rest of the sphere closes in around it.
    polar = np.where(inside, 3.1 * angle, 0.02 + (angle - 1) * 3.12 / (np.pi / 0.8 - 1))
    ring = np.sin(polar)[:, None] * np.column_stack([np.cos(turn), np.sin(turn)])
    flask = np.column_stack([0.4 * ring, 0.58 - 0.4 * np.cos(polar)])
    template = np.where(inside[:, None], flask, np.column_stack([ring, np.cos(polar)]))
    scan = shapes.icosphere(12)
    fitted = register((template, faces), scan, map=known_map(template, scan.vertices))
    assert gaps(fitted["positions"], template)[inside].max() < 0.12  # the face is 0.8 away


def test_separate_parts_each_find_their_place():
    upper = TEMPLATE.vertices[TEMPLATE.faces].mean(axis=1)[:, 2] > 0
    lifted = TEMPLATE.vertices + np.array([0, 0, 0.01])
    halves = (lifted, TEMPLATE.faces[upper]), (TEMPLATE.vertices, TEMPLATE.faces[~upper])
    template, truth = shapes.joined(*halves), np.vstack([TRUTH, TRUTH])
    fitted = register(template, SCAN, map=known_map(truth, SCAN.vertices))["positions"]
    used = np.unique(template.faces)
    assert gaps(fitted, truth)[used].mean() < 0.06
    assert distances_to(SCAN, fitted[used]).mean() < 0.003


def test_a_dense_template_goes_through_a_sample_of_itself(monkeypatch):
    monkeypatch.setattr(deformation, "MOST_POINTS", 900)
    monkeypatch.setattr(deformation, "COARSE_POINTS", 600)
    pin = [*TEMPLATE.vertices[7], *TRUTH[7]]
    fitted = register(TEMPLATE, SCAN, map=known_map(TRUTH, SCAN.vertices), pins=[pin])["positions"]
    assert gaps(fitted, TRUTH).mean() < 0.07
    assert gaps(fitted, TRUTH)[7] < 1e-4
    assert distances_to(SCAN, fitted).mean() < 0.004


def test_a_template_of_twelve_vertices_or_of_bare_points():
    scan = shapes.icosphere(10)
    for template in shapes.icosphere(1), (shapes.icosphere(16).vertices, None):
        mapping = known_map(template[0], scan.vertices)
        fitted = register(template, (3 * scan.vertices, scan.faces), map=mapping)["positions"]
        assert gaps(fitted, 3 * template[0]).mean() < 0.1


@pytest.mark.filterwarnings("ignore:the map is unreliable")
@pytest.mark.parametrize("everywhere", [-1, 5])
def test_a_map_to_nowhere_or_to_one_place_is_refused(everywhere):
    with pytest.raises(InputError, match="too few places"):
        register(TEMPLATE, SCAN, map=of_vertex_map(np.full(len(TRUTH), everywhere)))


def test_a_pinned_limb_follows_its_pin_through_a_match():
    tip = TEMPLATE.vertices[:, 2].argmax()
    fitted = register(TEMPLATE, SCAN, pins=[[*TEMPLATE.vertices[tip], *TRUTH[tip]]]).positions
    assert gaps(fitted, TRUTH)[tip] < 1e-4
    assert gaps(fitted, TRUTH)[TEMPLATE.vertices[:, 2] > 1.5].mean() < 0.15
