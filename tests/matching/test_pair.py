"""The pair network's start and its refinement."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree

from shapecorr import Matcher
from shapecorr.datasets.ground_truth import true_pairs
from shapecorr.geometry.geodesics import distances_from
from shapecorr.geometry.graph import link
from shapecorr.geometry.triangles import halfedges
from shapecorr.matching import Hints, Overlap
from shapecorr.matching.fit.deformations import torn
from shapecorr.matching.fit.presets import ANNEALED_ARAP
from shapecorr.matching.nearest import nearest
from shapecorr.matching.pins import place_pins
from shapecorr.matching.starts.pair.anchors import SamplePairs, spread
from shapecorr.matching.starts.pair.outline import close_up
from shapecorr.matching.starts.pair.start import PairStart
from shapecorr.models.pair.shipped import pair_network
from tests import shapes
from tests.matching.pairs import (
    CREATURE,
    KEPT,
    MATCHER,
    PART,
    TRUTH,
    body,
    error,
    part_of,
    prepared,
    sample_error,
)

RAW = Hints(refine=False)
START = PairStart(pair_network())


def from_true_anchors(noise):
    part, whole = prepared("part"), prepared("posed")
    twins = whole.inward(part.at_samples(TRUTH[KEPT]))[:128]
    twins += np.random.default_rng(0).normal(0, noise, twins.shape)
    anchors = SamplePairs(np.arange(128), nearest(twins, whole.points), np.ones(128))
    scale = part.cleaned.scale / prepared("creature").cleaned.scale
    return spread(anchors, part, whole, scale, Overlap(source_lacks=True))


def test_true_anchors_spread_to_a_true_map():
    assert sample_error(from_true_anchors(0), TRUTH[KEPT]) < 1


def test_annealing_averages_out_the_noise_of_anchors():
    rough = from_true_anchors(0.04)
    before, after = (
        sample_error(each, TRUTH[KEPT]) for each in (rough, ANNEALED_ARAP(rough, None))
    )
    assert after < 0.6 * before


def test_a_surface_tears_where_neighbours_go_apart_but_nothing_comes_loose():
    shape = prepared("creature")
    x, y, z = shape.points.T
    slit = np.sign(x) * (0.6 * z).clip(0)  # open on one side, and closed on the other
    edges = torn(shape, slit[:, None]).samples.graph.edges
    assert len(edges) < len(shape.samples.graph.edges)
    assert np.abs(np.subtract(*slit[edges.T])).max() <= 0.2
    assert torn(shape, np.sign(y)[:, None]) is shape


def test_a_part_is_found_with_its_scale_though_the_units_differ():
    part = prepared("part")
    found = Matcher(method="pair").candidates(part, prepared("posed"), Hints())
    rough = min(found, key=lambda each: each.assessment.cost).mapping
    assert (rough.overlap.source_lacks, rough.overlap.target_lacks) == (True, False)
    assert rough.scale == pytest.approx(
        part.cleaned.scale / prepared("creature").cleaned.scale, 0.15
    )
    assert sample_error(rough, TRUTH[KEPT]) < 4


@pytest.mark.parametrize("limb", [0, 3])
def test_pins_or_an_initial_map_say_which_of_five_limbs_is_meant(limb):
    direction = np.array(shapes.LIMBS[limb][0]) / np.linalg.norm(shapes.LIMBS[limb][0])
    part, kept = part_of(CREATURE, CREATURE.vertices @ direction > 0.8)
    ends, truth = (MATCHER.prepare(part), prepared("creature")), part.vertices
    pins = place_pins(np.tile(truth[:: len(kept) // 3], 2), "pins", *ends)
    (pinned,) = START(*ends, replace(RAW, pins=pins))[0].maps
    (begun,) = START(*ends, replace(RAW, initial=pinned))[0].maps
    assert sample_error(pinned, truth) < 8
    assert sample_error(begun, truth) < 15  # with no pins it may slide; another limb is 30 off


def test_parts_of_two_people_are_matched_on_their_overlap():
    ours, theirs = (
        shapes.Mesh(body(n).shape.vertices, body(n).shape.faces) for n in ("body_a", "body_b")
    )
    known, true = true_pairs(body("body_a"), body("body_b"))
    twins = true[KDTree(ours.vertices[known]).query(ours.vertices)[1]]
    ends = np.array([theirs.vertices[:, 1].argmin(), theirs.vertices[:, 0].argmax()])
    to_foot, to_hand = distances_from(link(theirs.vertices, halfedges(theirs.faces)), ends)
    on_ours, on_theirs = to_foot > np.quantile(to_foot, 0.2), to_hand > np.quantile(to_hand, 0.25)
    (lacks_a_leg, kept), (lacks_an_arm, _) = (
        part_of(ours, on_ours[twins]),
        part_of(theirs, on_theirs),
    )

    result = Matcher(method="pair").match(lacks_a_leg, lacks_an_arm)
    matched, overlap = result.vertex_map >= 0, on_theirs[twins[kept]]
    assert result.partial == "both"
    assert (both := matched & overlap).sum() / (matched | overlap).sum() > 0.9 > overlap.mean()
    assert error(result.points[both], theirs.vertices[twins[kept]][both], theirs) < 2.5


def test_a_severed_limb_is_kept_beside_a_cut_shape_but_debris_is_not_kept_beside_a_whole():
    direction = np.array(shapes.LIMBS[0][0]) / np.linalg.norm(shapes.LIMBS[0][0])
    reach = CREATURE.vertices @ direction
    tip = part_of(CREATURE, reach > reach.max() - 0.3)[0]
    far = tip.vertices + 1.5 * direction, tip.faces
    for main, kept in (PART, True), (CREATURE, False):
        points = MATCHER.prepare(shapes.joined(main, far)).cleaned.own_point
        assert ((points[len(main.vertices) :] >= 0) == kept).all()


def test_a_close_up_has_unit_area_and_lies_on_its_region():
    shape = prepared("creature")
    region = shape.distances[0] < 0.3
    found = close_up(shape, region)
    assert found.sketch.surface.areas.sum() == pytest.approx(1)
    assert shape.areas @ region < found.extent**2 < 1.6 * shape.areas @ region
    assert shape.distances[0, found.samples].max() < 0.37
