from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from shapecorr import Shape
from shapecorr.groupwise.exclusions import lopsided_exclusions
from shapecorr.groupwise.fits import Fit
from shapecorr.groupwise.jobs import Job
from shapecorr.groupwise.references import Reference
from shapecorr.groupwise.rounds import Groupwise
from shapecorr.groupwise.survey import Survey
from shapecorr.groupwise.unfolding import FitQuality
from shapecorr.groupwise.verdicts import Typical, is_better, judged, members_of
from tests import shapes

TYPICAL = Typical(strain=0.25, mismatch=0.15)


def fit(strain=0.25, mismatch=0.15, surplus=0.0, **more):
    job, quality = Job(Path("record"), ()), FitQuality(0, 0, surplus)
    plain = Fit(job, False, "rigid", True, 1, strain, mismatch, quality, np.zeros(3))
    return replace(plain, **more)


def test_only_the_strained_and_those_on_the_wrong_side_are_searched_for_again():
    a, b, c, d, e = paths = [*map(Path, "abcde")]
    sides = {a: "right", b: "left", c: "left"}
    surveys = {path: Survey(path.name, 1, True, np.zeros(1)) for path in paths}
    specimens = SimpleNamespace(surveys=surveys, errors={}, mirror="auto", settings="")
    group = Groupwise(Path(), specimens, sides)
    group.fits = {a: fit(), b: fit(mirrored=True), c: fit(), d: fit(0.45), e: fit(mirrored=True)}
    group.reference, group.typical = Reference(Shape(*shapes.cube()), "", frozenset()), TYPICAL

    jobs = dict(group._jobs(Path(), search_again=True))
    searches = {path: job.mirror for path, job in jobs.items() if not job.earlier}
    assert searches == {c: "yes", d: "auto"}
    assert (group.side, group.fits[e].side(group.side)) == ("right", "left")

    group.is_rigid, group.fits[e] = True, replace(fit(), method="pair")  # which tries no mirror
    jobs = dict(group._jobs(Path(), search_again=True))
    assert jobs[e].rigid and not jobs[e].earlier and jobs[a].earlier


@pytest.mark.parametrize(
    ("odd", "verdict", "is_distinct"),
    [
        (fit(), "reliable", False),
        (fit(0.5, 0.3), "reliable", True),
        (fit(0.3, 0.5), "outlier", False),
        (fit(1.2, 0.2), "outlier", False),
        (fit(surplus=0.2), "outlier", False),
        (fit(coverage=0.4), "fragment", False),
        (fit(0.5, 0.3, coverage=0.4), "outlier", False),
    ],
)
def test_one_of_three_is_judged_by_the_others(odd, verdict, is_distinct):
    found = judged(odd, Typical.of([fit(np.nan, np.nan), fit(), odd]))
    assert (found.verdict, found.is_distinct) == (verdict, is_distinct)
    assert bool(found.reason) == (verdict != "reliable")


def test_the_limits_follow_the_collection_down_to_a_floor():
    assert judged(fit(0.4, 0.3), Typical(0.14, 0.05)).verdict == "reliable"
    assert judged(fit(0.3, 0.2), Typical(0.02, 0.01)).verdict == "reliable"
    assert judged(fit(0.4, 0.3), Typical(0.02, 0.01)).verdict == "outlier"
    assert judged(fit(0.9, 0.6), Typical(0.7, 0.4)).verdict == "reliable"
    cut_shafts = [fit(coverage=0.8), fit(), longer := fit(surplus=0.2)]
    assert judged(longer, Typical.of(cut_shafts)).verdict == "reliable"


def test_another_route_wins_only_clearly_and_not_by_matching_less():
    assert is_better(fit(), fit(0.4)) and not is_better(fit(0.38), fit(0.4))
    assert not is_better(fit(coverage=0.5), fit(0.4))
    outlier = fit(0.4, 0.5, coverage=0.2, verdict="outlier")
    assert is_better(fit(0.6, 0.3), outlier) and not is_better(fit(0.4, 0.3, coverage=0.1), outlier)
    assert is_better(fit(0.5, 0.34), fit(0.69, 0.24, verdict="outlier"))
    assert not is_better(fit(0.1, verdict="outlier"), fit(0.4))


def test_the_flagged_shape_the_mean_only_on_request_or_for_lack_of_others():
    fits = {name: fit(verdict=name) for name in ("outlier", "fragment", "reliable")}
    assert members_of(fits, []) == ["fragment", "reliable"]
    assert members_of(fits, ["outlier"]) == ["outlier", "reliable"]


def test_exclusions_are_named_if_they_fall_in_one_group():
    columns = {"genus": dict(enumerate("aabbbccc")), "sex": dict(enumerate("fmfmfmfm"))}
    (message,) = lopsided_exclusions(columns, range(2, 8))
    assert "2 of the 2 specimens with genus 'a'" in message and "0 of the other 6" in message
    assert not [*lopsided_exclusions(columns, range(1, 8))]
    assert not [*lopsided_exclusions({"site": dict.fromkeys(range(8), "x")}, range(2, 8))]
