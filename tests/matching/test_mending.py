from functools import cache

import numpy as np
from numpy.testing import assert_array_equal

from shapecorr.matching import Hints, Proposal, SampleMap
from shapecorr.matching.mending import mended
from shapecorr.matching.pins import place_pins
from shapecorr.matching.search import assessed
from shapecorr.matching.strain import strained
from tests.matching.pairs import CREATURE, MATCHER, TRUTH, error, prepared, sample_error

TIP = np.linalg.norm(CREATURE.vertices, axis=1).argmax()


def pin(here, there):
    rows = np.hstack([CREATURE.vertices[here], TRUTH[there]])[None]
    return place_pins(rows, "pins", prepared("creature"), prepared("posed"))


@cache
def with_a_limb_taken_for_the_body():
    """And which samples are right."""
    source, target = prepared("creature"), prepared("posed")
    truth, depths = (
        target.inward(source.at_samples(TRUTH)),
        source.distances[pin(TIP, TIP).source.samples[0]],
    )
    body = np.flatnonzero(depths > 0.2)
    moved = truth[body[source.distances[body].argmin(axis=0)]]
    normals = source.normals_after(truth)
    return SampleMap.placed(source, target, moved, normals, 1), depths > 0.2


def test_one_pin_at_its_tip_mends_a_limb_and_leaves_the_rest():
    broken, right = with_a_limb_taken_for_the_body()
    found = mended(broken, pin(TIP, TIP))
    assert sample_error(found) < sample_error(broken) / 3
    assert np.mean(found.forward[right] == broken.forward[right]) > 0.97


def test_a_pin_is_strained_only_where_the_map_is_sure():
    broken, _ = with_a_limb_taken_for_the_body()
    judged = assessed("given", Proposal([broken]), broken, Hints(), MATCHER.verdict)
    here, there = np.argsort(CREATURE.vertices @ CREATURE.vertices[TIP])[[0, 900]]
    pins = pin(TIP, TIP), pin(here, here), pin(here, there)
    assert_array_equal([strained(judged, each, MATCHER.verdict)[0] for each in pins], [0, 0, 1])


def test_pins_that_agree_with_a_map_leave_it_as_it_was():
    ends, rows = (prepared("creature"), prepared("posed")), [TIP, 100]
    pinned = MATCHER.match(*ends, pins=np.hstack([CREATURE.vertices[rows], TRUTH[rows]]))
    assert error(pinned.points[rows], TRUTH[rows]) < 0.15
    assert error(pinned.points, MATCHER.match(*ends).points) < 0.15
