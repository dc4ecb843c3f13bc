import hashlib

import numpy as np
import pytest

from shapecorr import Shape
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.matching import Hints
from shapecorr.matching.flaws import Flaws, mean_flaws
from shapecorr.matching.nearest import nearest_both_ways
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.verdict import LogisticVerdict, map_evidence, sample_evidence
from shapecorr.models.people import PEOPLE_MODEL
from tests import shapes

VERDICT = LogisticVerdict.load()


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
    assert VERDICT(mapping, {}, Hints()).reliable


def test_a_flip_keeps_distances_and_is_unreliable_whoever_vouches_for_it(spheres):
    mapping = mapped(spheres, spheres[0].points * [-1, 1, 1])
    assert Flaws(*mean_flaws(mapping)).distortion < 0.02
    verdict = VERDICT(mapping, {"familiar": 1}, Hints())
    assert not verdict.reliable
    assert "reverses the orientation of 100%" in verdict.reason


def test_a_map_onto_a_cap_omits_the_rest(spheres):
    points = spheres[0].points
    mapping = mapped(spheres, points + np.array([0, 0, 0.5]))
    assert Flaws(*mean_flaws(mapping)).omission > 0.25
    assert not VERDICT(mapping, {}, Hints()).reliable


def test_confidence_falls_where_the_map_is_scrambled(spheres):
    points = spheres[0].points.copy()
    height = points[:, 2] / points[:, 2].max()
    points[height > 0.8] = np.random.default_rng(0).permutation(points[height > 0.8])
    mapping = mapped(spheres, points)
    found = VERDICT.confidence(mapping, VERDICT(mapping, {}, Hints()).risk)
    assert found[height < 0].min() > 0.75
    assert found[height > 0.85].mean() < 0.5


def test_evidence_counts_by_its_name(spheres):
    mapping = mapped(spheres, spheres[0].points)
    plain, familiar, unheard_of = (
        VERDICT(mapping, evidence, Hints()).risk for evidence in ({}, {"familiar": 1}, {"mine": 9})
    )
    assert familiar - plain == pytest.approx(VERDICT.map_weights["familiar"])
    assert unheard_of == plain
    assert map_evidence(mapping).keys() <= VERDICT.map_weights.keys()
    assert sample_evidence(mapping, 0).keys() == VERDICT.sample_weights.keys()


def test_the_weights_were_fitted_to_the_models_that_are_shipped():
    files = PEOPLE_MODEL.parent.glob("*.safetensors")
    shipped = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}
    assert shipped == VERDICT.models, "fit them again: python -m tools.results.calibrate"
