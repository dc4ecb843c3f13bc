import numpy as np
import pytest

from shapecorr import Shape
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.matching.flaws import Flaws, mean_flaws
from shapecorr.matching.nearest import nearest_both_ways
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.verdict import Origin, confidence, judge
from tests import shapes

PLAIN = Origin("extremities", vouched=False)


@pytest.fixture(scope="module")
def spheres():
    return [Prepared(clean(Shape(*shapes.icosphere(size)))) for size in (20, 23)]


def mapped(spheres, moved):
    source, target = spheres
    return SampleMap(source, target, *nearest_both_ways(moved, target.points)).completed()


def test_an_isometry_has_no_flaws_beyond_sampling_noise(spheres):
    mapping = mapped(spheres, spheres[0].points)
    flaws = Flaws(*mean_flaws(mapping))
    assert max(flaws.distortion, flaws.round_trip, flaws.reversal, flaws.omission) < 0.02
    assert judge(mapping, PLAIN, None).reliable


def test_a_flip_keeps_distances_and_is_unreliable_whoever_vouches_for_it(spheres):
    mapping = mapped(spheres, spheres[0].points * [-1, 1, 1])
    assert Flaws(*mean_flaws(mapping)).distortion < 0.02
    verdict = judge(mapping, Origin("network", vouched=True), None)
    assert not verdict.reliable
    assert "reverses the orientation of 100%" in verdict.reason


def test_a_map_onto_a_cap_omits_the_rest(spheres):
    points = spheres[0].points
    mapping = mapped(spheres, points + np.array([0, 0, 0.5]))
    assert Flaws(*mean_flaws(mapping)).omission > 0.25
    assert not judge(mapping, PLAIN, None).reliable


def test_confidence_falls_where_the_map_is_scrambled(spheres):
    points = spheres[0].points.copy()
    height = points[:, 2] / points[:, 2].max()
    points[height > 0.8] = np.random.default_rng(0).permutation(points[height > 0.8])
    mapping = mapped(spheres, points)
    found = confidence(mapping, judge(mapping, PLAIN, None).doubt)
    assert found[height < 0].min() > 0.75
    assert found[height > 0.85].mean() < 0.5
