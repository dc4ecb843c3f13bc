from itertools import islice

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from shapecorr.geometry.surface import Surface
from shapecorr.geometry.triangles import face_areas
from shapecorr.models.model import load_model
from shapecorr.models.operations import NUMPY
from shapecorr.models.pair import module
from shapecorr.models.pair.hints import PIN_PRIOR, pin_conflict
from shapecorr.models.pair.shipped import PAIR_MODEL, pair_network
from shapecorr.models.pair.tokens import COARSE, FINE, KERNELS, TURN_KERNELS, sketch, tokenize
from shapecorr.models.pair.votes import votes
from tests import shapes


def sketched(vertices, faces):
    surface = Surface.of_mesh(vertices / np.sqrt(face_areas(vertices, faces).sum()), faces)
    return sketch(surface, np.zeros(len(surface), bool), 0)


CREATURE = shapes.creature(0)
OURS, THEIRS = (tokenize(sketched(*shapes.creature(pose)), 1, COARSE) for pose in (0, 2))
UNPINNED = np.zeros((COARSE, COARSE), np.float32)


def believed(pair, conflict=UNPINNED, rounds=2):
    network = pair_network()
    encoded = network.encode(pair)
    opening = network.opening(encoded, -PIN_PRIOR * conflict)
    return [*islice(network.rounds(encoded, opening, conflict), rounds)][-1]


def test_on_a_sphere_distances_are_arcs_and_bearings_follow_the_chords():
    drawn = sketched(*shapes.icosphere(16))
    tokens, normals = tokenize(drawn, 1, FINE), drawn.surface.normals[:FINE]
    arcs = np.arccos((normals @ normals.T).clip(-1, 1)) / np.sqrt(4 * np.pi)
    assert_allclose(tokens.distances, arcs, atol=0.04)
    bearings, chords = (tokens.offsets[..., i] + 1j * tokens.offsets[..., 3 + i] for i in (0, 1))
    assert np.abs(np.angle(bearings * chords.conj()))[(arcs > 0.1) & (arcs < 0.6)].mean() < 0.1


def test_a_part_gets_fewer_tokens_that_stand_for_its_area():
    tokens = tokenize(sketched(*CREATURE), 0.65, FINE)
    assert len(tokens.masses) == 96
    assert tokens.masses.sum() == pytest.approx(FINE * 0.65**2)


def test_the_identity_gets_the_most_votes_and_a_mirror_image_swaps_the_turns():
    mirrored = sketched(CREATURE.vertices * [-1, 1, 1], CREATURE.faces[:, ::-1])
    plain, flipped = (
        votes(np.diag(OURS.masses), OURS, other, NUMPY)
        for other in (OURS, tokenize(mirrored, 1, COARSE))
    )
    assert (plain[:KERNELS].sum(axis=0).argmax(axis=1) == np.arange(COARSE)).mean() > 0.95
    turns, mirrored_turns = (slice(KERNELS + i * TURN_KERNELS, None) for i in (0, 1))
    assert_allclose(plain[turns][:TURN_KERNELS], flipped[mirrored_turns][:TURN_KERNELS], atol=0.02)
    assert plain[turns][0].trace() > plain[mirrored_turns][0].trace() + COARSE


def test_beliefs_are_unchanged_by_rotation():
    turned = Rotation.from_rotvec([1, 2, 0.5]).apply(CREATURE.vertices)
    found = believed((tokenize(sketched(turned, CREATURE.faces), 1, COARSE), THEIRS))
    assert_allclose(np.exp(found.forward), np.exp(believed((OURS, THEIRS)).forward), atol=0.01)


def test_numpy_computes_what_pytorch_trains(monkeypatch):
    monkeypatch.setattr(module, "fastest_precision", lambda device: torch.float32)
    conflict = pin_conflict(OURS.distances[:1], THEIRS.distances[:1])
    with torch.no_grad():
        trained = load_model(PAIR_MODEL).network(
            (OURS, THEIRS), 2, lambda _: torch.tensor(conflict)
        )
    for ours, theirs in zip(believed((OURS, THEIRS), conflict), trained[-1], strict=True):
        assert_allclose(ours, theirs.numpy(), atol=0.01)


def test_a_pin_conflicts_with_matches_at_another_distance_from_it():
    ranges = np.array([[0.0, 0.5]])
    assert_allclose(pin_conflict(ranges, ranges), [[0, 1], [1, 0]], atol=0.01)
    assert not pin_conflict(ranges[:0], ranges[:0]).any()


def test_the_shipped_file_is_small():
    assert PAIR_MODEL.stat().st_size < 10e6
