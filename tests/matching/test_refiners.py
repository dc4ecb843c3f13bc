from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree

from shapecorr.geometry.repair.cleaning import clean
from shapecorr.matching import Hints, SampleMap, coarse_to_fine, polish, zoomout
from shapecorr.matching.fit.presets import FIRM_ARAP, FULL_WARP
from shapecorr.matching.given import on_samples
from shapecorr.matching.nearest import nearest_both_ways
from shapecorr.matching.prepared import SAMPLES, Prepared
from shapecorr.matching.starts.network import map_by_places
from shapecorr.shape import Shape
from tests import shapes
from tests.matching.pairs import CREATURE, KEPT, MATCHER, TRUTH, jittered, prepared, sample_error


def test_ends_that_grew_together_are_fitted_apart():
    vertices, faces = shapes.cylinder(around=60, along=13, height=1.2)
    tube = Prepared(clean(Shape(vertices, faces)))
    strip, strip_faces = shapes.plane(40)
    sheet = Prepared(clean(Shape(strip * [2 * np.pi, 1.2, 0], strip_faces)))
    x, y, z = tube.points.T
    unrolled = np.column_stack([np.arctan2(y, x) / tube.cleaned.scale, z, 0 * z])

    fitted = FIRM_ARAP(map_by_places(tube, sheet, unrolled, sheet.points), None)
    assert np.quantile(np.linalg.norm(fitted.moved - unrolled, axis=1), 0.99) < 0.04


def slipped(mapping, direction):
    """With all images slid one way, which no averaging undoes."""
    points = mapping.target.points
    images = points[mapping.forward] + direction
    found = SampleMap.nearest(mapping.source, mapping.target, images, points)
    return replace(mapping, forward=found.forward, backward=found.backward)


def test_smooth_shells_picks_the_right_rival_and_pulls_it_into_place():
    ends = prepared("creature"), prepared("posed")
    rough = slipped(on_samples(jittered(0.05), *ends), [0.04, 0, 0])
    rough = SampleMap(*ends, rough.forward, rough.backward)
    collapsed = SampleMap.nearest(*ends, ends[0].points * [1, 0, 0], ends[1].points)
    (best,) = coarse_to_fine([collapsed, rough], Hints())
    assert sample_error(best) < 2 < 4 < sample_error(rough)


def test_a_rough_part_is_laid_on_its_own_share_of_the_whole():
    part, whole = prepared("part"), prepared("posed")
    rough = slipped(on_samples(jittered(0.05)[KEPT], part, whole), [0.04, 0, 0])
    (laid,) = coarse_to_fine([replace(rough, scale=1)], Hints())
    assert sample_error(laid, TRUTH[KEPT]) < 2.5 < 4 < sample_error(rough, TRUTH[KEPT])
    true_scale = part.cleaned.scale / prepared("creature").cleaned.scale
    assert abs(laid.scale / true_scale - 1) < 0.1


def test_a_whole_is_fitted_to_a_part_as_the_part_is_to_the_whole():
    rough = on_samples(jittered(0.02)[KEPT], prepared("part"), prepared("posed"))
    (forward,), (backward,) = (polish([each], Hints()) for each in (rough, rough.inverse))
    assert backward.overlap.target_lacks and backward.source is forward.target
    np.testing.assert_array_equal(backward.backward, forward.forward)


def test_a_warp_recovers_a_smooth_deformation_below_the_spacing_of_samples():
    bent = CREATURE.vertices + 0.1 * np.sin(CREATURE.vertices[:, [1, 2, 0]])
    source, target = prepared("creature"), MATCHER.prepare((bent, CREATURE.faces))
    rough = SampleMap.nearest(source, target, source.points, target.points)
    assert sample_error(FULL_WARP(rough, None), bent) < 0.6 < 1.5 < sample_error(rough, bent)


def test_zoomout_recovers_the_identity_from_a_map_that_is_half_random():
    shape, own, random = prepared("creature"), np.arange(SAMPLES), np.random.default_rng(0)
    noisy = np.where(random.random(SAMPLES) < 0.5, own, random.permutation(own))
    (found,) = zoomout([SampleMap(shape, shape, noisy, noisy)], Hints())
    assert min((found.forward == own).mean(), (found.backward == own).mean()) > 0.98


@pytest.mark.parametrize(("ours", "theirs", "width"), [(2048, 2048, 6), (300, 2048, 40), (5, 3, 2)])
def test_nearest_neighbours_both_ways_are_as_near_as_a_trees(ours, theirs, width):
    random = np.random.default_rng(0)
    ends = random.random((ours, width)) + 50, random.random((theirs, width)) + 50
    for (queries, points), found in zip((ends, ends[::-1]), nearest_both_ways(*ends), strict=True):
        gaps = np.linalg.norm(queries - points[found], axis=1)
        np.testing.assert_allclose(gaps, KDTree(points).query(queries)[0], rtol=3e-4)
