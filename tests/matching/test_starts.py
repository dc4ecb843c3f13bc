"""Each start alone, unrefined, on a pair that suits it. A random map errs by about 35."""

from dataclasses import replace

import numpy as np
import pytest

from shapecorr.matching import Hints, Search
from shapecorr.matching.pins import place_pins
from shapecorr.matching.starts.extremities import paired_tips
from shapecorr.matching.starts.network import NetworkStart, SampleLabeller
from shapecorr.matching.starts.pinned import PinStart
from shapecorr.matching.starts.rigid import bent_poses, best_poses
from shapecorr.models.people import people_model
from tests import shapes
from tests.matching.pairs import CREATURE, MATCHER, TRUTH, body, prepared, sample_error

RAW = Hints(refine=False)


def test_extremities_are_paired_across_poses():
    (proposal,) = paired_tips(prepared("creature"), prepared("posed"), RAW)
    assert sample_error(proposal.maps[0]) < 5


def test_a_bent_shape_is_aligned_well_enough_to_refine():
    (proposal,) = bent_poses(prepared("creature"), prepared("posed"), RAW)
    assert sample_error(proposal.maps[0]) < 5


@pytest.mark.parametrize("side", [1, -1])
def test_a_rigid_copy_is_aligned_and_a_mirror_image_is_seen(side):
    copy = shapes.moved((CREATURE.vertices * [side, 1, 1], CREATURE.faces))
    (proposal,) = best_poses(prepared("creature"), MATCHER.prepare(copy), RAW)
    assert proposal.maps[0].target.mirrored == (side < 0)
    assert sample_error(proposal.maps[0], copy.vertices) < 2.5


def test_the_pose_search_waits_only_on_a_pair_that_is_surely_bent():
    step = next(step for step in MATCHER.starts if step.propose is best_poses)
    person = body("body_a").shape
    copy = MATCHER.prepare(shapes.moved((person.vertices, person.faces)))
    assert step.applies(Search(prepared("body_a"), copy, Hints()))
    assert not step.applies(Search(prepared("body_a"), prepared("body_b"), Hints()))


def test_a_map_grows_from_pins():
    ends = prepared("creature"), prepared("posed")
    pins = place_pins(np.hstack([CREATURE.vertices, TRUTH])[::300], "pins", *ends)
    (proposal,) = PinStart()(*ends, replace(RAW, pins=pins))
    assert sample_error(proposal.maps[0]) < 5


def test_the_network_knows_people_and_no_others():
    start = NetworkStart(SampleLabeller(*people_model(), seed=0))
    person = body("body_a").shape
    copy = shapes.moved((person.vertices, person.faces))
    people = prepared("body_a"), MATCHER.prepare(copy)
    (proposal,) = start(*people, RAW)
    assert sample_error(proposal.maps[0], copy.vertices) < 2.5
    assert start.knows(*people) and not start.knows(prepared("creature"), people[0])


@pytest.mark.parametrize("start", [best_poses, PinStart()])
def test_a_start_that_does_not_suit_the_shapes_proposes_nothing(start):
    assert not list(start(prepared("creature"), prepared("body_a"), RAW))
