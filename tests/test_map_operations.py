"""On squares of unlike grids, between which the true maps are linear."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shapecorr
from shapecorr import InputError, Shape
from shapecorr.correspondence import of_vertex_map, placed
from shapecorr.correspondence.surface_map import closest_map
from tests import shapes

A, B, C = (
    Shape(scale * shapes.plane(size).vertices, shapes.plane(size).faces, name=name)
    for name, size, scale in [("a", 6, 1), ("b", 9, 2), ("c", 12, 6)]
)


def scaling(source, target, factor, **facts):
    """Multiplies positions by `factor`. What would leave the target has no match."""
    images = Shape(factor * source.vertices, source.faces)
    inside = images.vertices.max(axis=1) <= target.vertices.max()
    found = closest_map(images, target, inside)
    facts = {"reliable": True, "method": "rigid", "confidence": 0.5 * inside} | facts
    return replace(found, source_fingerprint=source.fingerprint, **facts).between(source, target)


def test_the_inverse_of_a_scaling_scales_back():
    back = scaling(A, B, 2).inverse()
    assert_allclose(back.points, B.vertices / 2, atol=1e-12)
    assert_allclose(back.inverse().points, 2 * A.vertices, atol=1e-12)


def test_composition_follows_points_between_the_middle_shape_s_vertices():
    both = scaling(A, B, 2, mirrored=True).then(scaling(B, C, 3, mirrored=True))
    assert_allclose(both.points, 6 * A.vertices, atol=1e-12)
    assert_allclose(both.pull(C.vertices), both.points, atol=1e-12)
    assert np.abs(C.vertices[both.vertex_map] - both.points).max() < 6 / 11
    assert (both.reliable, both.mirrored, set(both.confidence)) == (True, False, {0.25})


def test_composition_keeps_the_gaps_and_the_doubts_of_either_map():
    second = scaling(B, C, 6, reliable=False, reason="torn", partial="target")
    both = scaling(A, B, 2).then(second)
    inside = A.vertices.max(axis=1) < 0.5
    assert_array_equal(both.vertex_map >= 0, inside)
    assert_allclose(both.points, np.where(inside[:, None], 12 * A.vertices, np.nan), atol=1e-12)
    assert (both.reliable, both.reason, both.partial) == (False, "torn", "target")
    with pytest.raises(InputError, match="ends on c, but the second starts on another shape, a"):
        second.then(scaling(A, B, 2))


@pytest.mark.parametrize("clouds", ["", "source", "target", "source target"])
def test_a_permutation_is_undone_exactly(clouds):
    mesh = shapes.creature(0, 3)
    other, order = shapes.shuffled(shapes.moved(mesh))
    ends = (m.vertices if end in clouds else m for end, m in [("source", mesh), ("target", other)])
    there, identity = of_vertex_map(order).between(*ends), np.arange(len(order))
    assert_array_equal(there.inverse().vertex_map, np.argsort(order))
    assert_array_equal(there.then(there.inverse()).vertex_map, identity)
    assert_array_equal(there.pull(there.push(identity)), identity)
    assert_allclose(there.push(mesh.vertices)[order], mesh.vertices, atol=1e-12)


def test_values_are_interpolated_and_labels_are_not():
    mapping, x = scaling(A, B, 2), B.vertices[:, 0]
    assert_allclose(mapping.pull(x + 1j), 2 * A.vertices[:, 0] + 1j, atol=1e-12)
    assert_allclose(mapping.push(A.vertices[:, :, None]), B.vertices[:, :, None] / 2, atol=1e-12)
    steps = np.rint(40 * x).astype(int)
    assert_array_equal(mapping.pull(steps), np.rint(8 * A.vertices[:, 0]) * 10)
    assert_array_equal(mapping.pull(1.0 * steps, labels=True), mapping.pull(steps))
    assert_allclose(mapping.pull(steps, labels=False), 80 * A.vertices[:, 0], atol=1e-9)


@pytest.mark.parametrize(
    ("value", "missing"),
    [(2.5, np.nan), (np.uint8(7), -1), (True, False), ("arm", ""), (np.array("arm", object), "")],
)
def test_what_a_part_does_not_reach_is_marked(value, missing):
    pushed = scaling(A, B, 1, partial="source").push(np.repeat(value, len(A.vertices)))
    np.testing.assert_equal(pushed[[0, -1]].tolist(), [value, missing])


def test_the_functional_map_of_a_similarity_is_diagonal():
    mesh = shapes.creature(0, 5)
    other, order = shapes.shuffled(shapes.moved(mesh, scale=4))
    matrix = of_vertex_map(order).between(mesh, other).functional_map(count=8)
    assert_allclose(matrix, np.eye(8) / 4, atol=1e-8)


def test_the_functional_map_pulls_coefficients_from_the_target():
    mapping, values = scaling(A, B, 1), np.cos(np.pi * B.vertices[:, 0] / 2)
    ours, theirs = (shapecorr.eigenbasis(each, count=12) for each in (A, B))
    pulled = ours.functions @ mapping.functional_map(count=12) @ theirs.coefficients(values)
    assert_allclose(pulled, np.cos(np.pi * A.vertices[:, 0] / 2), atol=0.1)


def test_a_loaded_map_asks_for_its_shapes_and_refuses_others(tmp_path):
    mapping = scaling(A, B, 2)
    mapping.save(tmp_path / "map.npz")
    loaded = shapecorr.load_map(tmp_path / "map.npz")
    with pytest.raises(InputError, match=r"map\.between\(source, target\)"):
        loaded.inverse()
    with pytest.raises(InputError, match="was made for other shapes"):
        loaded.between(B, A)
    for same in placed(loaded, A, B, "map"), pickle.loads(pickle.dumps(mapping)):
        assert_array_equal(same.push(A.vertices), mapping.push(A.vertices))
    with pytest.raises(InputError, match=r"shape \(36,\), but b has 81 vertices"):
        mapping.pull(np.zeros(36))
