"""Zooming in, and parts that go by name."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree

from shapecorr import Matcher, Shape, load_map, match, match_many
from shapecorr.matching import Hints, SampleMap
from shapecorr.matching.detail.crops import balls
from shapecorr.matching.detail.named_parts import pair_named_parts
from shapecorr.matching.detail.zoom import ZoomIn
from shapecorr.matching.result import carried
from shapecorr.models.pair.shipped import pair_network
from tests import shapes
from tests.matching.pairs import MATCHER, body, prepared


def identity(source, target, shift=0.0):
    moved = target.inward(source.cleaned.outward(source.points)) + shift
    return replace(SampleMap.nearest(source, target, moved, target.points), moved=moved)


def test_only_the_hands_of_a_body_are_cropped_and_nothing_of_a_smooth_shape():
    person = prepared("body_a")
    crops = [ball.crop().cleaned for ball, _ in balls(identity(person, person))]
    remoteness = [
        person.distances[KDTree(person.points).query(person.inward(c.origin))[1]] for c in crops
    ]
    assert len(crops) == 2 and all(
        0.01 < (c.scale / person.cleaned.scale) ** 2 < 0.05 for c in crops
    )
    assert all(each.mean() > np.quantile(person.distances.mean(axis=1), 0.8) for each in remoteness)
    assert not [*balls(identity(prepared("creature"), prepared("creature")))]


def test_zooming_puts_fingers_back_that_the_samples_had_shifted():
    person, vertices = prepared("body_a"), body("body_a").shape.vertices
    coarse = identity(person, person, shift=0.008)
    before = carried(coarse, None)
    after = ZoomIn(pair_network(), MATCHER.verdict)(before, coarse, Hints())
    depths = np.max([ball.depths for ball, _ in balls(coarse)], axis=0)[person.cleaned.own_point]
    errors = [np.linalg.norm(each.points - vertices, axis=1) for each in (before, after)]
    assert errors[1][depths >= 1].mean() < 0.4 * errors[0][depths >= 1].mean()
    assert np.array_equal(before.points[depths <= 0], after.points[depths <= 0])


def test_only_a_sure_map_of_a_coarse_mesh_is_spared_the_zoom(monkeypatch):
    monkeypatch.setattr("shapecorr.matching.detail.crops._is_detailed", lambda *_: False)
    person, zoomed = prepared("body_a"), []
    monkeypatch.setattr(ZoomIn, "_patch", lambda *given: zoomed.append(given))
    result = carried(coarse := identity(person, person), None)
    for confidence, hands in (0.98, 0), (0.8, 2):
        result.confidence[:] = confidence
        ZoomIn(pair_network(), MATCHER.verdict)(result, coarse, Hints())
        assert len(zoomed) == hands


def with_an_organ(place, names=("skin", "organ")):
    skin, organ = shapes.icosphere(6), shapes.icosphere(2)
    shape = Shape(*shapes.joined(skin, (0.2 * organ.vertices + place, organ.faces)))
    shape.part_names, shape.vertex_parts = names, (np.arange(len(shape.vertices)) >= 362) * 1
    return shape


@pytest.mark.parametrize(
    ("place", "name", "paired"),
    [([0.1, 0, 0], "organ", True), ([0.1, 0, 0], "other", False), ([0.7, 0, 0], "organ", False)],
)
@pytest.mark.filterwarnings("ignore:.* vertices are hidden")
def test_a_hidden_part_finds_its_namesake_if_that_is_near(place, name, paired):
    ends = [
        MATCHER.prepare(each) for each in (with_an_organ(0), with_an_organ(place, ("skin", name)))
    ]
    mapping = identity(*ends)
    result = pair_named_parts(carried(mapping, None), mapping, Hints())
    assert (result.vertex_map[362:] >= 362).all() == paired
    if paired:
        assert result.points[362:] == pytest.approx(ends[1].cleaned.shape.vertices[362:], abs=0.03)


@pytest.mark.parametrize("choice", [{"exclude": "H*"}, {"include": ["body"]}])
def test_a_part_that_is_left_out_gets_no_match_and_takes_no_part(choice):
    creature, hat = shapes.creature(0, 8), shapes.icosphere(3)
    source = Shape(*shapes.joined(creature, (2 * hat.vertices + [0, 0, 5], hat.faces)))
    source.part_names = "Body", "Hat"
    source.vertex_parts = (np.arange(len(source.vertices)) >= 642) * 1
    result = match(source, shapes.moved(creature), method="rigid", refine=False, **choice)
    assert (result.vertex_map[642:] == -1).all() and not result.partial
    assert (result.vertex_map[:642] == np.arange(642)).mean() > 0.9
    assert Matcher().prepare(source).cleaned.point_of_vertex.min() >= 0  # it is as it was


def test_a_part_may_be_left_out_of_the_targets_though_the_template_has_none(tmp_path):
    creature, hat = shapes.creature(0, 8), shapes.icosphere(3)
    parts = [("Hat", (2 * hat.vertices + [0, 0, 5], hat.faces)), ("Body", creature)]
    target = shapes.write_parts(tmp_path / "hatted.obj", parts)
    template = shapes.write_ply(tmp_path / "bare.ply", *shapes.moved(creature))
    match_many(template, [target], output=tmp_path, method="rigid", refine=False, exclude="hat")
    found = load_map(tmp_path / "bare__hatted.npz").vertex_map
    assert (found == len(hat.vertices) + np.arange(642)).mean() > 0.9
