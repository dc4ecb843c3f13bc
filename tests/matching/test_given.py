"""Maps that were made elsewhere: refined with `initial`, or judged."""

import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from typer.testing import CliRunner

from shapecorr import InputError, Matcher, judge, load_map
from shapecorr.cli import app
from shapecorr.correspondence import of_vertex_map
from tests import shapes
from tests.matching.pairs import (
    CREATURE,
    KEPT,
    MATCHER,
    POSED,
    TRUE_MAP,
    TRUTH,
    error,
    jittered,
    prepared,
)


@pytest.fixture
def pair():
    return prepared("creature"), prepared("posed")


@pytest.mark.parametrize("refine", [True, "zoomout"])
def test_refining_halves_the_error_of_a_jittered_map(pair, refine):
    noisy = jittered(0.05)
    result = Matcher(refine=refine).match(*pair, initial=noisy)
    assert (result.method, result.reliable, result.partial) == ("initial", True, "")
    assert error(result.points) < error(POSED.vertices[noisy]) / 2


def test_without_refinement_an_initial_map_comes_back(pair):
    assert_array_equal(MATCHER.match(*pair, initial=TRUE_MAP, refine=False).vertex_map, TRUE_MAP)


def test_the_initial_map_of_a_part_stays_on_its_share_of_the_whole():
    noisy = jittered(0.05)[KEPT]
    result = MATCHER.match(prepared("part"), prepared("posed"), initial=noisy)
    assert result.partial == "source"
    assert error(result.points, TRUTH[KEPT]) < error(POSED.vertices[noisy], TRUTH[KEPT]) / 2


def test_vertices_with_no_match_say_that_the_target_is_a_part():
    ends, onto_part = (prepared("creature"), prepared("part")), np.full(len(TRUTH), -1)
    onto_part[KEPT] = np.arange(len(KEPT))
    judged, refined = MATCHER.judge(*ends, onto_part), MATCHER.match(*ends, initial=onto_part)
    for result in judged, refined:
        assert (result.partial, result.reliable) == ("target", True)
        assert_array_equal(result.confidence > 0, result.vertex_map >= 0)
    assert ((refined.vertex_map < 0) == (onto_part < 0)).mean() > 0.9


def test_a_true_map_passes_unchanged_and_its_few_strays_are_doubted(pair):
    given = TRUE_MAP.copy()
    given[::500] = np.roll(given[::500], 3)
    result = MATCHER.judge(*pair, given)
    assert (result.reliable, result.method) == (True, "given")
    assert_array_equal(result.points, POSED.vertices[given])
    assert result.confidence[::500].max() < 0.2 < 0.8 < np.median(result.confidence)


def test_a_shuffled_map_fails(pair):
    result = MATCHER.judge(*pair, np.random.default_rng(0).permutation(TRUE_MAP))
    assert not result.reliable
    assert result.confidence.mean() < 0.1


def test_a_flip_must_be_announced():
    ends = prepared("creature"), MATCHER.prepare((CREATURE.vertices * [-1, 1, 1], CREATURE.faces))
    flip = of_vertex_map(np.arange(len(TRUTH)))
    assert "reverses the orientation" in MATCHER.judge(*ends, flip).reason
    announced = replace(flip, mirrored=True)
    for result in MATCHER.judge(*ends, announced), MATCHER.match(*ends, initial=announced):
        assert (result.reliable, result.mirrored) == (True, True)
        assert (result.vertex_map == flip.vertex_map).mean() > 0.95


def test_a_map_between_point_clouds_is_judged():
    assert judge(CREATURE.vertices, TRUTH, np.arange(len(TRUTH))).reliable


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (TRUE_MAP[1:], "made for other shapes"),
        (np.append(TRUE_MAP[1:] + 1, len(POSED.vertices)), "counts vertices from 1"),
        (TRUE_MAP + 0.5, "one whole number for each vertex"),
        (TRUE_MAP - 2, "one whole number for each vertex"),
        (TRUTH, "one whole number for each vertex"),
        ({}, "one whole number for each vertex"),
        (0 * TRUE_MAP - 1, "next to no point"),
    ],
)
def test_what_is_no_map_between_the_shapes_is_refused(pair, given, message):
    with pytest.raises(InputError, match=message):
        MATCHER.judge(*pair, given)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Among a.ply, b.ply, and text maps: a__b runs forward, b__a back, and one counts from 1."""
    monkeypatch.chdir(tmp_path)
    source, (target, order) = shapes.creature(0, 8), shapes.shuffled(shapes.creature(2, 8))
    shapes.write_ply("a.ply", *source)
    shapes.write_ply("b.ply", *target)
    np.savetxt("a.csv", source.vertices[::100], delimiter=",", header="x,y,z", comments="")
    for name, rows in ("a__b", order), ("b__a", order.argsort()), ("one", order.clip(max=640) + 1):
        np.savetxt(f"{name}.txt", rows, "%d")
    return lambda line: CliRunner().invoke(app, line.split(), catch_exceptions=False)


def test_the_command_writes_the_judged_map_on_request(run):
    facts = json.loads(run("judge a.ply b.ply a__b.txt -o judged.npz --strict --json").stdout)
    assert facts["reliable"]
    assert_array_equal(load_map("judged.npz").vertex_map, np.loadtxt("a__b.txt"))
    result = run("judge a.ply b.ply b__a.txt --strict")
    assert (result.exit_code, "UNRELIABLE" in result.stdout) == (3, True)


def test_a_saved_map_with_no_verdict_is_judged(run):
    result = run("transfer landmarks a.ply a.csv b.ply --map one.txt --strict")
    assert (result.exit_code, "is unreliable" in result.stderr) == (3, True)
    assert run("view a.ply b.ply --map b__a.txt --strict").exit_code == 3


def test_an_initial_map_is_turned_round_where_the_match_runs_backward(run):
    run("transfer attributes a.ply b.ply --data a__b.txt --initial a__b.txt --no-refine -o o.npz")
    assert_array_equal(np.load("o.npz")["a__b"], np.arange(642))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("view a.ply b.ply --map one.txt --initial one.txt", "Drop one"),
        ("match a.ply b.ply a.ply --initial one.txt", "one pair of shapes"),
        ("match a.ply b.ply --initial one.txt -o one.txt", "is also an input"),
        ("judge a.ply b.ply one.txt -o two.txt", "only a .npz"),
    ],
)
def test_options_that_clash_are_refused(run, line, message):
    result = run(line)
    assert (result.exit_code, message in result.stderr) == (2, True)
