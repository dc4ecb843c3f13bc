import hashlib
import re
from dataclasses import replace

import numpy as np
import pytest

from shapecorr import Shape, match
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.matching import Hints, Proposal
from shapecorr.matching.nearest import nearest_both_ways
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.quality.evidence import measured
from shapecorr.matching.quality.flaws import Flaws, flaws_at_samples, mean_flaws
from shapecorr.matching.quality.selection import Candidate, winner_among
from shapecorr.matching.quality.verdict import COMPLAINTS, LogisticVerdict
from shapecorr.matching.sample_map import SampleMap
from shapecorr.models.pair.shipped import PAIR_MODEL
from shapecorr.models.people import PEOPLE_MODEL
from tests import shapes
from tests.matching.pairs import CREATURE, MATCHER, TRUE_MAP, TRUTH, prepared

VERDICT = LogisticVerdict.load()


@pytest.fixture(scope="module")
def spheres():
    return [Prepared(clean(Shape(*shapes.icosphere(size)))) for size in (20, 23)]


def mapped(spheres, moved):
    source, target = spheres
    return SampleMap(source, target, *nearest_both_ways(moved, target.points)).completed()


def judged(mapping, **evidence):
    return VERDICT(mapping, {**measured(mapping), **evidence}, Hints())


def flaws(mapping):
    return Flaws(*mean_flaws(mapping, flaws_at_samples(mapping)))


def true_map():
    source, target = prepared("creature"), prepared("posed")
    moved = target.inward(source.at_samples(TRUTH))
    return replace(SampleMap.nearest(source, target, moved, target.points), moved=moved)


def test_an_isometry_has_no_flaws_beyond_sampling_noise(spheres):
    found = flaws(mapped(spheres, spheres[0].points))
    assert max(found.distortion, found.round_trip, found.reversal, found.uncovered) < 0.02
    assert judged(true_map()).reliable


def test_a_flip_keeps_distances_and_is_unreliable_whoever_vouches_for_it(spheres):
    mapping = mapped(spheres, spheres[0].points * [-1, 1, 1])
    assert flaws(mapping).distortion < 0.02
    verdict = judged(mapping, kind="network")
    assert not verdict.reliable
    assert "reverses the orientation of 100%" in verdict.reason


def test_a_map_onto_a_cap_omits_the_rest(spheres):
    mapping = mapped(spheres, spheres[0].points + np.array([0, 0, 0.5]))
    assert flaws(mapping).uncovered > 0.25
    assert not judged(mapping).reliable


def test_a_wrong_limb_on_a_good_body_is_a_doubtful_region_with_errors_in_the_files_units():
    heights, vertex_map = CREATURE.vertices[:, 2], TRUE_MAP.copy()
    wrong = heights > 2.8
    vertex_map[wrong] = np.random.default_rng(0).choice(TRUE_MAP[heights > 1.5], wrong.sum())
    good, bad = (
        MATCHER.judge(prepared("creature"), prepared("posed"), m) for m in (TRUE_MAP, vertex_map)
    )
    assert not good.doubtful_regions and good.confidence.min() > 0.75
    (region,) = bad.doubtful_regions
    assert bad.reliable and wrong[region.vertex] and (bad.doubtful[wrong] == 1).mean() > 0.8
    assert not bad.doubtful[heights < 1].any()
    errors = np.linalg.norm(bad.points - TRUTH, axis=1)
    assert 1 / 4 < bad.expected_error[wrong].mean() / errors[wrong].mean() < 4
    assert np.mean(errors <= bad.error_bound) > 0.85


@pytest.mark.parametrize("sides", [(1, 1, 1), (1, 1.5, 2.5)], ids=["a sphere", "end for end"])
def test_a_shape_that_fits_in_several_ways_is_unreliable(sides):
    one, other = ((each.vertices * sides, each.faces) for each in map(shapes.icosphere, (12, 14)))
    assert not match(one, shapes.moved(other), method="rigid").reliable


def test_a_rival_that_fits_as_well_names_the_pin_that_settles_it():
    true = true_map()
    tip = true.source.points[:, 2] > np.quantile(true.source.points[:, 2], 0.7)
    rival = replace(
        true, forward=np.where(tip, true.forward[true.source.points[:, 2].argmin()], true.forward)
    )
    first = Candidate("one", Proposal([true]), true, measured(true), judged(true))

    def against(mapping, lead):
        assessment = first.assessment._replace(cost=first.assessment.cost + lead)
        other = first._replace(mapping=mapping, assessment=assessment)
        return winner_among([first, other], VERDICT, Hints()).assessment

    assert against(true, 0.1).reliable and against(rival, 3).reliable
    assert not (verdict := against(rival, 0.1)).reliable
    assert (
        CREATURE.vertices[int(re.search(r"ambiguous.* vertex (\d+)", verdict.reason)[1]), 2] > 2.5
    )


def test_evidence_counts_by_its_name_and_by_the_kind_of_its_start():
    mapping = true_map()
    assert judged(mapping, mine=9) == judged(mapping)
    with pytest.raises(KeyError, match="misfitt"):
        judged(mapping, kind="rigid", misfitt=0)
    trusted, distrusted = (judged(mapping, kind="pair", close_up_risk=n).risk for n in (0, 2))
    assert distrusted - trusted == pytest.approx(2 * VERDICT.risk["pair"]["close_up_risk"])
    assert distrusted > trusted
    weighed = {*VERDICT.risk["any"], *VERDICT.location["any"]}
    assert measured(mapping).keys() <= weighed


def test_between_unlike_proportions_the_network_s_trust_decides():
    flaws = {"distortion": -1.2, "stretch": -1.1, "curvature_error": -0.2, "relief_mismatch": -0.1}
    cartoon = flaws | {"kind": "pair", "winner": 1, "round_trip": -3.5, "fine_mismatch": -0.2}
    trusted, doubted = (
        judged(true_map(), **cartoon, network_risk=risk, close_up_risk=risk) for risk in (-2, -0.5)
    )
    assert trusted.reliable and not doubted.reliable
    assert all("differ much in proportions" in each.reason for each in (trusted, doubted))


@pytest.mark.parametrize("flaw", [None, *COMPLAINTS])
def test_only_a_flaw_that_is_there_is_given_as_the_reason(flaw):
    evidence = {
        name: value + (2 if name == flaw else -0.1) for name, value in VERDICT.typical.items()
    }
    found = judged(true_map(), **evidence, curvature_error=3.0)
    assert not found.reliable
    named = [name for name, complaint in COMPLAINTS.items() if complaint in found.reason]
    assert named == ([flaw] if flaw else [])


def test_the_weights_were_fitted_to_the_models_that_are_shipped():
    files = PEOPLE_MODEL, PAIR_MODEL
    shipped = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}
    assert shipped == VERDICT.models, "fit them again: python -m tools.results.calibrate"
