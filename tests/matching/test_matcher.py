"""The engine, with stages that it has never heard of."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest

from shapecorr import InputError, Matcher
from shapecorr.matching import Assessment, Errors, FeatureStart, Hints, Proposal, SampleMap, Step
from tests import shapes
from tests.matching.pairs import CREATURE, error, prepared

MANUAL = Path(__file__).parents[2] / "docs/matching.md"
SAME = np.arange(2048)


@dataclass
class Claim:
    """Proposes the identity, with the risk that `Gullible` will give it."""

    name: str
    risk: float

    def __call__(self, source, target, hints):
        yield Proposal([SampleMap(source, target, SAME, SAME)], evidence={"claim": self.risk})


class Gullible:
    def __call__(self, mapping, evidence, hints):
        return Assessment(evidence["claim"], "it says so", evidence["claim"])

    def errors(self, mapping, evidence, risk):
        return Errors(np.full(len(SAME), 0.01), np.full(len(SAME), 0.5))


def matched(**options):
    starts = [Claim("poor", 3), Claim("good", -2), Claim("best", -9)]
    matcher = Matcher(starts=starts, verdict=Gullible(), **options)
    return matcher.match(prepared("creature"), prepared("creature"))


@pytest.mark.parametrize(
    ("method", "winner"),
    [("auto", "good"), ("all", "best"), ("Poor", "poor"), ("poor, best", "best")],
)
def test_the_search_ends_at_a_good_map_and_starts_go_by_their_own_names(method, winner):
    result = matched(method=method)
    assert (result.method, result.reliable) == (winner, winner != "poor")


def test_a_step_says_when_it_applies_and_when_the_search_stops():
    steps = [
        Step("skipped", Claim("", -9), applies=lambda search: search.hints.aligned),
        Step("good", Claim("", -2), stops=lambda search: search.has_map(under=-3)),
        Step("better", Claim("", -4)),
        Step("unreached", Claim("", -9)),
    ]
    matcher, shape = Matcher(starts=steps, verdict=Gullible()), prepared("creature")
    assert [each.start for each in matcher.candidates(shape, shape, Hints())] == ["good", "better"]


def test_an_unknown_method_is_answered_with_the_names_of_the_starts():
    with pytest.raises(InputError, match="some of: poor, good, best"):
        matched(method="rigid")


def test_a_chosen_refiner_and_then_the_detail_stages_have_their_say():
    def collapse(maps, hints):
        return [replace(maps[0], forward=0 * SAME)]

    def report(result, mapping, hints):
        return replace(result, reason=f"{len(set(mapping.forward))} image")

    assert matched(refine=collapse, detail=[report]).reason == "1 image"


@pytest.mark.parametrize("index", [0, 1])
def test_the_manual_s_own_stages_work(index, tmp_path, monkeypatch):
    section = MANUAL.read_text(encoding="utf-8").partition("## Your own stages")[2]
    example, names = re.findall(r"```python\n(.*?)```", section, re.DOTALL)[index], {}
    monkeypatch.chdir(tmp_path)
    target, order = shapes.shuffled(shapes.creature(2))
    shapes.write_ply("a.ply", *CREATURE)
    shapes.write_ply("b.ply", *target)
    np.save("a.ply.npy", CREATURE.vertices)
    np.save("b.ply.npy", CREATURE.vertices[order.argsort()])
    exec(example, names)
    assert names["result"].method == ("upright", "features")[index]
    assert error(names["result"].points, target.vertices[order], target) < 1.2


def test_features_must_have_a_row_for_each_vertex():
    matcher = Matcher(starts=[FeatureStart(lambda shape: shape.faces)])
    with pytest.raises(InputError, match="a row for each of its 2,562 vertices"):
        matcher.match(prepared("creature"), prepared("posed"))
