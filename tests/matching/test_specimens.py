"""Nearly rigid specimens, whole and broken, through the pose search and the warp."""

from functools import cache

import numpy as np
import pytest

from shapecorr import InputError, Matcher, ShapecorrWarning
from shapecorr.matching import Hints
from shapecorr.matching.fit.presets import near_rigid
from shapecorr.matching.starts.rigid import best_poses
from tests import shapes
from tests.matching.pairs import CREATURE, MATCHER, TRUTH, error, part_of, prepared
from tests.matching.specimens import bone, ear, fragment, head, hollow

RIGID = Matcher(method="rigid")
WARPED = Matcher(method="rigid", refine=near_rigid)  # with no detail, which takes longest


@cache
def template():
    return MATCHER.prepare(bone())


def other_side(mesh):
    return shapes.Mesh(mesh.vertices * [-1, 1, 1], mesh.faces[:, ::-1])


@pytest.mark.parametrize(("level", "cap", "mirrored"), [(-1, True, False), (0.4, False, True)])
def test_a_fragment_of_any_side_and_size_leaves_the_removed_bone_unmatched(level, cap, mirrored):
    part, kept = fragment(level, cap)
    part = shapes.moved(other_side(part) if mirrored else part)
    result = WARPED.match(template(), part)
    assert (result.partial, result.mirrored, result.reliable) == ("target", mirrored, True)
    heights = bone().vertices[:, 2]
    assert (result.vertex_map[heights < level - 0.2] < 0).all()
    inside = heights[kept] > level + 0.2
    assert error(result.points[kept][inside], part.vertices[: len(kept)][inside], bone()) < 5


def test_a_cap_is_left_unmatched():
    part, kept = fragment(-1.5, cap=True)
    result = MATCHER.match(part, template())
    assert (result.partial, result.method, result.vertex_map[-1]) == ("source", "rigid", -1)
    inside = part.vertices[: len(kept), 2] > -1.2
    assert error(result.points[:-1][inside], bone().vertices[kept][inside], bone()) < 1.5


def test_an_inner_wall_is_passed_over():
    result = WARPED.match(template(), hollow(bone(1), 0.25))
    assert result.reliable
    assert error(result.points, bone(1).vertices, bone()) < 1.5


def test_a_noisy_margin_is_left_out():
    scan = ear(margin=1.35, size=90, noise=0.002)
    result = MATCHER.match(ear(), scan)
    assert (result.partial, result.reliable) == ("source", True)
    assert error(result.points, ear().vertices, ear()) < 1


def test_a_head_finds_a_face_and_chance_asymmetry_does_not_mirror_it():
    face, kept = part_of(head(2, lopsided=0.06), head().vertices[:, 2] > 0.3)
    face = shapes.moved(face)
    result = WARPED.match(other_side(head(lopsided=0.06)), face)
    assert (result.partial, result.mirrored) == ("target", False)
    twins = np.linalg.norm(head().vertices[kept, None] * [-1, 1, 1] - head().vertices, axis=2)
    errors = np.linalg.norm(result.points[twins.argmin(axis=1)] - face.vertices, axis=1)
    assert np.nanmedian(errors) < 0.02 * np.ptp(face.vertices, axis=0).max()


def test_the_side_is_what_the_user_or_the_pins_say():
    source, target = MATCHER.prepare(head()), MATCHER.prepare(head(1))
    truth = other_side(head(1)).vertices
    pins = np.hstack([head().vertices, truth])[::700]
    for hint in {"mirror": "yes"}, {"pins": pins}:
        result = WARPED.match(source, target, **hint)
        assert result.mirrored
        assert error(result.points, truth, head()) < 1
    plain = best_poses(template(), MATCHER.prepare(other_side(bone())), Hints(mirror="no"))
    assert not any(proposal.maps[0].target.mirrored for proposal in plain)
    with pytest.raises(InputError, match="mirror 'left' is unknown"):
        MATCHER.match(source, target, mirror="left")


def test_aligned_files_keep_the_pose_that_their_shapes_cannot_tell():
    sphere, faces = shapes.icosphere(14)
    egg = shapes.Mesh(sphere * [1, 1.5, 2.5] + 7, faces)
    source = MATCHER.prepare(egg)
    for turn in [1, 1, 1], [1, -1, -1]:
        target = MATCHER.prepare((sphere * turn * [1.05, 1.5, 2.4] + 7.1, faces))
        result = WARPED.match(source, target, aligned=True)
        assert result.reliable and error(result.points, sphere * [1.05, 1.5, 2.4] + 7.1, egg) < 1.5
    one, rival = (each.maps[0].moved for each in best_poses(source, target, Hints()))
    assert np.linalg.norm(one - rival, axis=1).mean() > 0.2


def test_a_part_that_is_wrongly_called_aligned_is_overruled():
    heights = CREATURE.vertices[:, 1]
    turned, kept = part_of((TRUTH, CREATURE.faces), heights > np.quantile(heights, 0.45))
    with pytest.warns(ShapecorrWarning, match="said to be aligned"):
        result = MATCHER.match(turned, prepared("creature"), aligned=True)
    assert error(result.points, CREATURE.vertices[kept], CREATURE) < 2


def test_curvature_follows_a_bump_too_low_to_move_closest_points():
    source, target = (ear(size=70, wart=(x, -0.75)) for x in (-0.5, -0.44))
    top, twin = (
        np.hypot(*(source.vertices[:, :2] - [0.7 * x, -0.75]).T).argmin() for x in (-0.5, -0.44)
    )
    ends = MATCHER.prepare(source), MATCHER.prepare(target)
    warped, slid = (
        np.linalg.norm(matcher.match(*ends).points[top] - target.vertices[twin])
        for matcher in (WARPED, RIGID)
    )
    assert slid < 0.015 < 0.03 < warped
