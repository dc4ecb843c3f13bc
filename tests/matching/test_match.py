from functools import cache

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal

from shapecorr import InputError, Shape, ShapecorrWarning, match
from shapecorr.datasets.ground_truth import Annotated
from shapecorr.evaluation.scoring import match_errors
from tests import shapes
from tests.matching.pairs import (
    CREATURE,
    KEPT,
    MATCHER,
    PART,
    POSED,
    TRUTH,
    body,
    error,
    part_of,
    prepared,
)


@cache
def between_poses():
    return MATCHER.match(prepared("creature"), prepared("posed"))


@cache
def half_a_person():
    """With its ground truth, and prepared."""
    given = body("body_a")
    vertices, labels = given.shape.vertices, np.full(len(given.shape.vertices), -1)
    labels[given.vertices] = given.template_points
    mesh, kept = part_of((vertices, given.shape.faces), vertices[:, 1] > vertices[:, 1].mean())
    known = np.flatnonzero(labels[kept] >= 0)
    part = Annotated(Shape(*mesh), known, labels[kept][known])
    return part, MATCHER.prepare(part.shape)


def test_a_creature_is_matched_across_pose_frame_and_tessellation():
    result = between_poses()
    assert error(result.points) < 1.2
    assert (result.reliable, result.mirrored, result.partial) == (True, False, "")
    assert result.vertex_map.min() >= 0
    assert 0.9 < result.confidence.mean() <= result.confidence.max() <= 1


def test_points_lie_in_their_faces_beside_their_vertices():
    result, (vertices, faces) = between_poses(), POSED
    corners = faces[result.faces]
    assert_allclose(np.einsum("nc,nci->ni", result.barycentric, vertices[corners]), result.points)
    assert_allclose(result.barycentric.sum(axis=1), 1)
    assert result.barycentric.min() > -1e-6
    assert (corners == result.vertex_map[:, None]).any(axis=1).all()
    assert (result.barycentric.max(axis=1) < 0.99).mean() > 0.9


def test_the_same_input_gives_the_same_map_in_any_form():
    again = match(trimesh.Trimesh(*CREATURE, process=False), Shape(*POSED))
    assert_array_equal(again.points, between_poses().points)


def test_the_shipped_model_matches_two_people():
    source, target = body("body_a"), body("body_b")
    result = MATCHER.match(prepared("body_a"), prepared("body_b"))
    assert (result.method, result.reliable, result.partial) == ("network", True, "")
    assert match_errors(result.vertex_map, source, target).mean() < 2.5


@pytest.mark.parametrize("part_first", [True, False])
def test_half_a_person_is_matched_to_the_half_that_it_covers(part_first):
    ends = [half_a_person(), (body("body_b"), prepared("body_b"))]
    (source, ours), (target, theirs) = ends if part_first else ends[::-1]
    result = MATCHER.match(ours, theirs)
    assert (result.partial, result.reliable) == ("source" if part_first else "target", True)
    assert np.median(match_errors(result.vertex_map, source, target)) < 2.5
    heights = source.shape.vertices[:, 1]
    shins = heights < np.quantile(heights, 0.1)
    assert ((result.vertex_map[shins] >= 0) == part_first).all()
    assert_array_equal(result.confidence > 0, result.vertex_map >= 0)


def test_a_part_of_a_creature_is_not_stretched_over_the_whole():
    result = MATCHER.match(prepared("part"), prepared("posed"))
    assert result.partial == "source"
    assert error(result.points, TRUTH[KEPT]) < 3


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_near_rigid_specimen_is_warped_and_a_mirror_image_is_named(mirrored):
    def specimen(resolution):
        vertices, faces = shapes.creature(3, resolution)
        vertices = vertices * [-1.04 if mirrored else 1.04, 0.97, 1]
        return shapes.moved((vertices, faces[:, ::-1] if mirrored else faces))

    result = match(shapes.creature(3), specimen(21))
    assert (result.method, result.mirrored, result.reliable) == ("rigid", mirrored, True)
    assert error(result.points, specimen(16).vertices, specimen(21)) < 0.5


def test_a_fragment_is_matched_to_a_specimen_of_the_other_side():
    target = shapes.Mesh(CREATURE.vertices * [-1, 1, 1], CREATURE.faces[:, ::-1])
    result = MATCHER.match(target, prepared("part"))
    assert (result.partial, result.mirrored) == ("target", True)
    assert (np.linalg.norm(result.points[KEPT] - PART.vertices, axis=1) < 0.1).mean() > 0.9


def test_parts_with_nothing_in_common_are_unreliable():
    shape = body("body_a").shape
    mesh, height = (shape.vertices, shape.faces), shape.vertices[:, 1]
    upper, lower = height > np.quantile(height, 0.45), height < np.quantile(height, 0.3)
    assert not match(part_of(mesh, upper)[0], part_of(mesh, lower)[0], method="network").reliable


def test_pins_place_a_lone_limb():
    part, kept = part_of(CREATURE, CREATURE.vertices[:, 2] > 0.9)
    pinned = (
        part.vertices @ np.transpose([[0, 0, 1], [1, 0, -1], [-1, 1, -1], [-1, -1, -1]])
    ).argmax(axis=0)
    result = MATCHER.match(
        part, prepared("posed"), pins=np.hstack([part.vertices[pinned], TRUTH[kept][pinned]])
    )
    assert result.partial == "source"
    assert error(result.points, TRUTH[kept]) < 3


def test_a_wrong_pin_among_right_ones_is_named():
    ours = np.arange(0, 2400, 200)
    theirs = np.append(ours[:-1], np.linalg.norm(TRUTH - TRUTH[ours[-1]], axis=1).argsort()[900])
    with pytest.warns(ShapecorrWarning, match="strained at pin 12"):
        pins = np.hstack([CREATURE.vertices[ours], TRUTH[theirs]])
        MATCHER.match(prepared("creature"), prepared("posed"), pins=pins)


def test_a_point_cloud_is_matched_as_a_target():
    source, cloud = body("body_a"), body("body_b")
    result = MATCHER.match(prepared("body_a"), cloud.shape.vertices)
    assert match_errors(result.vertex_map, source, cloud).mean() < 3
    assert (result.faces == -1).all()


def test_unwelded_triangles_inside_out_with_debris_get_the_same_answer():
    corners = CREATURE.faces[:, ::-1].ravel()
    soup = CREATURE.vertices[corners], np.arange(len(corners)).reshape(-1, 3)
    crumb = shapes.cube()
    result = MATCHER.match(
        shapes.joined(soup, (0.1 * crumb.vertices + 9, crumb.faces)), prepared("posed")
    )
    assert (result.vertex_map[len(corners) :] == -1).all()
    assert error(result.points, np.vstack([TRUTH[corners], crumb.vertices])) < 1.2


def test_nan_vertices_get_no_match_and_a_warning():
    vertices = CREATURE.vertices.copy()
    vertices[[5, 900]] = np.nan
    with pytest.warns(ShapecorrWarning, match=r"NaN .* \(2\)"):
        result = MATCHER.match((vertices, CREATURE.faces), prepared("posed"))
    assert np.flatnonzero(result.vertex_map < 0).tolist() == [5, 900]
    assert error(result.points) < 1.2


def test_a_loose_part_gets_no_match_and_a_warning():
    ball, faces = shapes.icosphere(4)
    with pytest.warns(ShapecorrWarning, match="162 vertices are hidden or lie apart"):
        result = MATCHER.match(
            shapes.joined(CREATURE, (0.3 * ball + 5, faces)), prepared("posed"), refine=False
        )
    assert_array_equal(result.vertex_map < 0, np.arange(2724) >= 2562)


def test_a_remeshed_copy_of_a_person_is_matched_far_below_the_spacing_of_samples():
    person = body("body_a").shape
    copy = shapes.moved(trimesh.remesh.subdivide(person.vertices, person.faces))
    assert (
        error(
            MATCHER.match(prepared("body_a"), copy).points,
            copy.vertices[: len(person.vertices)],
            copy,
        )
        < 0.25
    )


def test_unrelated_shapes_are_unreliable():
    vertices, faces = shapes.icosphere(12)
    result = MATCHER.match(prepared("body_a"), (vertices * [1, 1.2, 5], faces))
    assert not result.reliable
    assert result.confidence.mean() < 0.4


def test_four_pins_choose_among_maps_that_the_shapes_cannot_tell_apart():
    vertices, faces = shapes.icosphere(14)
    egg = shapes.Mesh(vertices * [1, 1.5, 2.5], faces)
    target = shapes.moved(egg)
    ends = MATCHER.prepare(egg), MATCHER.prepare(target)
    unpinned = MATCHER.match(*ends)
    turned = shapes.moved((egg.vertices * [1, -1, -1], faces)).vertices
    truth = max(target.vertices, turned, key=lambda each: error(unpinned.points, each, target))
    pinned = (vertices @ np.transpose([[0, 0, 1], [0, 0, -1], [0, 1, 0], [1, 0, 0]])).argmax(axis=0)
    result = MATCHER.match(*ends, pins=np.hstack([egg.vertices[pinned], truth[pinned]]))
    assert error(unpinned.points, truth, target) > 20
    assert error(result.points, truth, target) < 1.5
    assert_allclose(result.points[pinned], truth[pinned], atol=1e-3)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (CREATURE.vertices[:20], {}, "too few points"),
        ((CREATURE.vertices * [1, 0, 0], CREATURE.faces), {}, "no extent"),
        ({}, {}, "is not a shape"),
        (CREATURE, {"method": "magic"}, "method 'magic' is unknown"),
        (CREATURE, {"method": "pins"}, "nothing to start from"),
        (CREATURE, {"refine": "median"}, "filter 'median' is unknown"),
        (CREATURE, {"refine": "bayesian"}, "only a 'monet', 'gcnn' or 'acnn' model"),
        (CREATURE, {"pins": CREATURE.vertices[[0, 9, 2000, 9]].reshape(2, 6)}, "to two places"),
        (CREATURE, {"pins": [[1, 2, 3]]}, "six finite numbers"),
        (CREATURE, {"pins": [[50, 0, 0, 0, 0, 1]]}, "pin 1 lies .* off the surface"),
    ],
)
def test_unusable_input_is_refused_with_its_cause(source, options, message):
    with pytest.raises(InputError, match=message):
        match(source, CREATURE, **options)
