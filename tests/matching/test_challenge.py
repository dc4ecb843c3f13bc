"""Symmetries, and what the search and the verdict make of them."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from shapecorr import Matcher, ShapecorrWarning, view
from shapecorr.matching import Hints, SampleMap, Step
from shapecorr.matching.fit.presets import near_rigid
from shapecorr.matching.quality.relief import relief_mismatch
from shapecorr.matching.starts.rigid import poses_of
from shapecorr.matching.symmetries import reflection, turns
from tests import shapes
from tests.matching.pairs import MATCHER, body, error, part_of, prepared
from tests.matching.specimens import bone, bumps, fragment
from tools.results.generated import knobbly_pair

WARPED = Matcher(method="rigid", refine=near_rigid)


def pebble(resolution, sides, knob=0.0):
    """An ellipsoid, whose three half turns only a knob tells from the identity."""
    sphere, faces = shapes.icosphere(resolution)
    radii = 1 + bumps(sphere, [[0.6, 0.48, 0.64]], [knob], 0.4)
    return shapes.Mesh(sphere * radii[:, None] * sides, faces)


@cache
def knobbed():
    return [
        MATCHER.prepare(pebble(*each, 0.4)) for each in ((14, [1, 1.5, 2.5]), (15, [1, 1.6, 2.4]))
    ]


def test_an_ellipsoid_has_its_three_half_turns_and_a_person_none():
    shape = MATCHER.prepare(pebble(12, [1, 2, 4]))
    flips = {
        tuple(np.round(np.diag(np.linalg.lstsq(shape.points, shape.points[each.forward])[0]), 1))
        for each in turns(shape)
    }
    assert flips == {(1, -1, -1), (-1, 1, -1), (-1, -1, 1)}
    assert not turns(prepared("body_a"))


def test_a_posed_person_is_bilateral_and_a_bone_is_not():
    person = prepared("body_a")
    swap = reflection(person).forward
    everywhere = np.arange(len(swap))
    there, and_back = (person.distances[everywhere, each].mean() for each in (swap, swap[swap]))
    assert and_back < 0.05 < 0.3 < there
    assert reflection(MATCHER.prepare(bone())) is None


def test_a_search_that_stops_at_a_map_turned_over_is_overruled():
    def turned_over(source, target, hints):
        rough = SampleMap.nearest(source, target, source.points * [1, -1, -1], target.points)
        return poses_of([rough], hints)

    def unchallenged(*pair):
        return [replace(each, restart=None) for each in turned_over(*pair)]

    truth = pebble(14, [1, 1.6, 2.4], 0.4)
    wrong, right = (
        Matcher(starts=[Step("over", start)], refine=near_rigid).match(*knobbed())
        for start in (unchallenged, turned_over)
    )
    assert error(wrong.points, truth.vertices, truth) > 20
    assert error(right.points, truth.vertices, truth) < 2


def test_a_smooth_shape_that_fits_one_way_is_reliable_in_any_frame():
    target, truth = (shapes.moved(pebble(each, [1, 1.6, 2.4], 0.4)) for each in (15, 14))
    result = WARPED.match(knobbed()[0], target)
    assert result.reliable and not result.mirrored
    errors = np.linalg.norm(result.points - truth.vertices, axis=1)
    assert 1 / 4 < result.summary().expected_error / errors.mean() < 4


def test_a_cylinder_is_ambiguous(tmp_path):
    source, target = MATCHER.prepare(shapes.cylinder()), shapes.cylinder(40, 29)
    result = WARPED.match(source, shapes.moved(target))
    assert not result.reliable and "ambiguous" in result.reason
    with pytest.warns(ShapecorrWarning, match="ambiguous"):
        page = view(*result.shapes, map=result, output=tmp_path / "page.html").output.read_text(
            "utf-8"
        )
    assert "pin the point that is marked" in page and '"label": "?"' in page


def test_a_part_of_a_bilateral_body_is_not_mirrored_though_that_fits_exactly():
    person = prepared("body_a")
    vertices, faces = person.cleaned.shape.vertices, person.cleaned.shape.faces
    upper, _ = part_of((vertices, faces), vertices[:, 1] > np.quantile(vertices[:, 1], 0.45))
    other_side = MATCHER.prepare((upper.vertices * [-1, 1, 1], upper.faces[:, ::-1]))
    found = Matcher(method="rigid,pair").candidates(other_side, person, Hints())
    assert not any(each.mapping.target.mirrored for each in found)
    assert min(each.assessment.risk for each in found) < 0


def test_relief_tells_the_side_of_a_bone_that_lies_as_well_on_either():
    random = np.random.default_rng(227)
    left, right = knobbly_pair(random, is_bone=random.random() < 0.4)
    assert WARPED.match(left[:2], right.mirrored()[:2]).mirrored


def test_the_relief_of_a_lone_limb_agrees_with_that_of_its_body():
    shape, whole = body("body_a").shape, prepared("body_a")
    for tip in whole.cleaned.outward(whole.points[:4]):
        inside = np.linalg.norm(shape.vertices - tip, axis=1) < 0.35 * whole.cleaned.scale
        part = MATCHER.prepare(part_of((shape.vertices, shape.faces), inside)[0])
        moved, scale = whole.inward(part.cleaned.outward(part.points)), part.cleaned.scale
        found = SampleMap.placed(part, whole, moved, part.normals, scale / whole.cleaned.scale)
        assert relief_mismatch(found)[0] < 0.45


def test_a_close_pose_ends_the_search_on_either_side():
    whole, (vertices, faces) = MATCHER.prepare(bone()), fragment(-1, cap=True)[0]
    for flip in 1, -1:
        part = MATCHER.prepare((vertices * [flip, 1, 1], faces[:, ::flip]))
        found = MATCHER.candidates(whole, part, Hints())
        assert {each.start for each in found} == {"rigid"}
        best = min(found, key=lambda each: each.assessment.cost)
        assert best.mapping.target.mirrored == (flip < 0)
