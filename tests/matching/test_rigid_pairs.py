from functools import cache

import numpy as np
from numpy.testing import assert_allclose

from shapecorr import Shape, load_map, match
from tests import shapes
from tests.matching.pairs import MATCHER, error, part_of, prepared


def with_insides(resolution):
    """A creature, with a ball hidden in it and another that floats far off."""
    ball, faces = shapes.icosphere(resolution // 4)
    return shapes.joined(
        shapes.creature(0, resolution), (0.3 * ball, faces), (0.1 * ball + [4, 4, 4], faces)
    )


FINE = with_insides(24)
COARSE, TRUTH = shapes.moved(with_insides(16)), shapes.moved(FINE).vertices


@cache
def between_levels():
    return MATCHER.match(FINE, COARSE)


def test_levels_of_detail_map_by_closest_points_on_all_their_parts():
    result, insides = between_levels(), slice(-2 * 362, None)
    assert error(result.points, TRUTH, COARSE) < 0.08
    assert error(result.points[insides], TRUTH[insides], COARSE) < 0.15
    assert result.reliable
    assert result.confidence.min() > 0.9


def test_the_transform_and_residual_are_given_saved_and_inverted(tmp_path):
    result = between_levels()
    laid = FINE.vertices @ result.transform[:3, :3].T + result.transform[:3, 3]
    assert error(laid, TRUTH, COARSE) < 0.05
    gaps = np.linalg.norm(result.points - laid, axis=1)
    assert np.median(gaps) / 2 < result.residual < gaps.max()
    result.save(tmp_path / "map.npz")
    assert load_map(tmp_path / "map.npz").summary() == result.summary()
    assert_allclose(result.inverse().transform @ result.transform, np.eye(4), atol=1e-9)
    assert_allclose(result.inverse().residual, result.residual / 3.7, rtol=0.01)


def test_rigid_maps_compose():
    there_and_back = between_levels().then(between_levels().inverse())
    assert_allclose(there_and_back.transform, np.eye(4), atol=1e-9)


def test_a_pin_that_the_similarity_misses_is_still_honoured():
    mesh, target = shapes.creature(0, 12), shapes.creature(0, 17)
    goal = target.vertices[
        np.argsort(np.linalg.norm(target.vertices - mesh.vertices[0], axis=1))[1]
    ]
    result = MATCHER.match(mesh, target, pins=[[*mesh.vertices[0], *goal]])
    assert_allclose(result.points[0], goal, atol=0.003)


def test_a_part_that_is_left_out_of_a_copy_has_no_match(tmp_path):
    ball, faces = shapes.icosphere(3)
    parts = {"body": shapes.creature(0, 8), "hat": (0.3 * ball - 0.7, faces)}
    shapes.write_parts(path := tmp_path / "a.obj", parts.items())
    result = match(path, path, exclude="hat")
    assert (result.method, np.count_nonzero(result.vertex_map < 0)) == ("copy", len(ball))


def test_a_noisy_mirrored_scan_of_part_of_it_is_rigid_too():
    whole = shapes.creature(0, 30)
    scan, _ = part_of(whole, whole.vertices[:, 0] > -0.4)
    noise = np.random.default_rng(0).normal(0, 0.003, scan.vertices.shape)
    result = MATCHER.match(
        Shape((scan.vertices + noise) * [-1, 1, 1]), prepared("creature"), mirror="yes"
    )
    assert_allclose(result.transform, np.diag([-1, 1, 1, 1]), atol=0.01)


def test_a_specimen_that_is_two_percent_longer_is_not_rigid():
    vertices, faces = shapes.creature(0, 12)
    assert MATCHER.match(prepared("creature"), (vertices * [1.02, 1, 1], faces)).transform is None


def test_one_limb_that_has_moved_a_little_is_not_rigid():
    rest, posed = shapes.creature(0, 21), shapes.creature(2, 21).vertices
    tip = rest.vertices[np.linalg.norm(posed - rest.vertices, axis=1).argmax()]
    limb = np.linalg.norm(rest.vertices - tip, axis=1, keepdims=True) < 1
    vertices = rest.vertices + 0.3 * limb * (posed - rest.vertices)
    result = MATCHER.match(prepared("creature"), (vertices, rest.faces))
    assert (result.transform, result.residual) == (None, None)
