from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from shapecorr import Shape
from shapecorr.groupwise.fits import Fit, flagged, members_of, typical_strain
from shapecorr.groupwise.jobs import Job
from shapecorr.groupwise.references import Reference
from shapecorr.groupwise.rounds import Groupwise
from shapecorr.groupwise.survey import Survey
from tests import shapes


def fit(strain=0.25, mirrored=False, verdict="reliable"):
    return Fit(
        Job(Path("record"), ()), mirrored, "rigid", True, 1, strain, np.zeros(3), verdict, ""
    )


def test_only_the_strained_and_those_on_the_wrong_side_are_searched_for_again():
    a, b, c, d, e = paths = [*map(Path, "abcde")]
    sides = {a: "right", b: "left", c: "left"}
    surveys = {path: Survey(path.name, 1, True, np.zeros(1)) for path in paths}
    specimens = SimpleNamespace(surveys=surveys, errors={}, mirror="auto", settings="")
    group = Groupwise(Path(), specimens, sides)
    group.fits = {a: fit(), b: fit(mirrored=True), c: fit(), d: fit(0.4), e: fit(mirrored=True)}
    group.reference, group.typical = Reference(Shape(*shapes.cube()), "", frozenset()), 0.25

    jobs = dict(group._jobs(Path(), search_again=True))
    searches = {path: job.mirror for path, job in jobs.items() if not job.earlier}
    assert searches == {c: "yes", d: "auto"}
    assert (group.side, group.fits[e].side(group.side)) == ("right", "left")

    group.is_rigid, group.fits[e] = True, replace(fit(), method="pair")  # which tries no mirror
    jobs = dict(group._jobs(Path(), search_again=True))
    assert jobs[e].rigid and not jobs[e].earlier and jobs[a].earlier


def test_an_outlier_stands_out_from_the_others_and_from_noise():
    for strains, expected in ((np.nan, 0.3, 0.7), "outlier"), ((0.01, 0.01, 0.1), "reliable"):
        fits = [*map(fit, strains)]
        verdicts = [flagged(each, typical_strain(fits)).verdict for each in fits]
        assert verdicts == ["reliable", "reliable", expected]


def test_the_flagged_shape_the_mean_only_on_request_or_for_lack_of_others():
    fits = {name: fit(verdict=name) for name in ("outlier", "unreliable", "reliable")}
    assert members_of(fits, []) == ["unreliable", "reliable"]
    assert members_of(fits, ["outlier"]) == ["outlier", "reliable"]
