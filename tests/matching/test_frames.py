"""The files' own frames: a candidate, and a credit that breaks ties."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from shapecorr import Matcher, ShapecorrWarning
from shapecorr.matching import Hints, SampleMap
from shapecorr.matching.fit.presets import near_rigid
from shapecorr.matching.frames import CREDIT, frame_credit
from shapecorr.matching.prepared import SAMPLES, Prepared
from shapecorr.matching.starts.shared_frame import shared_frame
from tests import shapes
from tests.matching.pairs import MATCHER, error, prepared
from tests.matching.specimens import bone, bumps

WARPED = Matcher(method="rigid", refine=near_rigid)


def credit_of(rotation, shift=0.0, mirrored=False):
    """Of the true map from the creature to a moved copy, which shares all else with it."""
    source = prepared("creature")
    target = Prepared.__new__(Prepared)
    target.samples = replace(source.samples, points=source.points @ rotation.T)
    target.cleaned = replace(source.cleaned, origin=rotation @ source.cleaned.origin + shift)
    if mirrored:
        target.samples, target.mirrored = target.samples.mirrored(), True
    return frame_credit(SampleMap(source, target, np.arange(SAMPLES), np.arange(SAMPLES))) / CREDIT


def turn(axis, degrees):
    return Rotation.from_euler(axis, degrees, degrees=True).as_matrix()


def test_a_map_gets_a_credit_for_each_of_up_axis_axes_and_place_that_it_keeps():
    assert credit_of(np.eye(3)) == 3
    assert credit_of(turn("x", 10), shift=9) == 2
    assert credit_of(turn("y", 180)) == credit_of(turn("z", 70)) == 1
    assert credit_of(turn("x", 90)) == credit_of(turn("x", 180)) == 0
    assert credit_of(np.diag([1.0, -1, 1]), shift=9, mirrored=True) == 2


def test_shapes_turned_at_random_hardly_ever_get_a_credit():
    credits = np.array([credit_of(each) for each in Rotation.random(400, rng=0).as_matrix()])
    assert np.mean(credits > 0) < 0.03 and credits.mean() < 0.02


def pipe(start, drift=0.0):
    """Ten units of a dented pipe along z, and where those would lie after the drift."""
    tube = shapes.cylinder(40, 70, height=10.0)
    points, random = np.add(tube.vertices, [0, 0, start]), np.random.default_rng(1)
    angles = random.uniform(0, 2 * np.pi, 14)
    dents = np.column_stack([np.cos(angles), np.sin(angles), np.linspace(0, 13, 14)])
    points[:, :2] *= 1 - bumps(points, dents, [0.2] * 14, 0.45)[:, None]
    points[:, 0] += drift * points[:, 2] ** 2
    return shapes.Mesh(points, tube.faces)


def test_two_scans_of_a_pipe_keep_the_place_that_they_nearly_share():
    source, target, truth = pipe(0), pipe(3, drift=0.005), pipe(0, drift=0.005).vertices
    result, shared = WARPED.match(source, target), source.vertices[:, 2] > 3.3
    assert error(result.points[shared], truth[shared], target) < 1
    assert (result.vertex_map[source.vertices[:, 2] < 2.5] < 0).all()


def test_the_frames_break_a_tie_and_are_no_start_for_a_turned_shape():
    sphere, faces = shapes.icosphere(14)
    source = MATCHER.prepare((sphere * [1, 1.5, 2.5], faces))
    egg = shapes.Mesh(sphere * [1.05, 1.5, 2.4] * 10 + 70, faces)
    assert error(WARPED.match(source, egg).points, egg.vertices, egg) < 1.5
    assert not [*shared_frame(source, MATCHER.prepare(shapes.moved(egg)), Hints())]


def test_files_that_are_wrongly_called_aligned_are_matched_all_the_same():
    other = bone(1)
    turned = shapes.Mesh(other.vertices * [-1, -1, 1], other.faces)
    with pytest.warns(ShapecorrWarning, match=r"said to be aligned, .* turned by 1[78]\d degrees"):
        result = WARPED.match(bone(), turned, aligned=True)
    assert error(result.points, turned.vertices, turned) < 2
