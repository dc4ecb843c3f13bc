"""One model of the paper's, on the triangulation that it was trained on and on others."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from shapecorr import Matcher, match, train
from shapecorr.geometry.repair.subdivision import split_long_edges
from tests import shapes
from tests.matching.pairs import error
from tests.training.quick import small_resamplings

SOURCE = shapes.creature(4, 5)  # the test shape
TARGET, TRUTH = shapes.shuffled(shapes.moved(shapes.creature(0, 5)))
RINGS = Path(__file__).parents[1] / "stored/3/mesh_monet.safetensors"


@pytest.fixture(scope="module")
def matcher(tmp_path_factory):
    poses = shapes.write_poses(tmp_path_factory.mktemp("poses"))
    with small_resamplings():
        return Matcher(model=train(poses, output=poses / "m.safetensors", steps=96).model)


@pytest.fixture(scope="module")
def target(matcher):
    return matcher.prepare(TARGET)


def test_the_references_triangulation_gets_exact_vertices(matcher, target):
    source = matcher.prepare(SOURCE)
    raw, refined = (matcher.match(source, target, refine=each) for each in (False, True))
    assert (refined.vertex_map == TRUTH).mean() >= max(0.98, (raw.vertex_map == TRUTH).mean())
    assert_array_equal(refined.points, TARGET.vertices[refined.vertex_map])  # no stage moved it
    assert refined.reliable

    pin = np.hstack([SOURCE.vertices[0], TARGET.vertices[TRUTH[1]]])
    assert matcher.match(source, target, refine=False, pins=pin).vertex_map[0] == TRUTH[1]


@pytest.mark.parametrize("kind", ["mesh", "cloud"])
def test_any_other_shape_is_resampled(matcher, target, kind):
    both, faces = np.hstack([SOURCE.vertices, TARGET.vertices[TRUTH]]), SOURCE.faces
    both, faces, _ = split_long_edges(both, faces, 0.1)
    found = matcher.match((both[:, :3], faces) if kind == "mesh" else both[:, :3], target)
    assert found.method == "network"
    assert error(found.points, both[:, 3:], TARGET) < 3


def test_equal_counts_do_not_make_a_triangulation_the_references(matcher, target):
    faces = SOURCE.faces.copy()
    a, b, c = faces[0]
    beside = 1 + np.flatnonzero(np.isin(faces[1:], [a, b]).sum(axis=1) == 2)[0]
    d = faces[beside].sum() - a - b
    faces[[0, beside]] = [a, d, c], [d, b, c]  # one edge is flipped
    other = SOURCE.vertices, faces
    (step,) = (each for each in matcher.starts if each.name == "network")
    assert step.propose.labeller.names_vertices(target)
    assert not step.propose.labeller.names_vertices(matcher.prepare(other))


def test_a_stored_model_without_resamplings_names_its_limit():
    found = match(shapes.creature(1, 6), RINGS.with_name("reference.ply"), model=RINGS)
    assert not found.reliable
    assert "triangulation" in found.reason
