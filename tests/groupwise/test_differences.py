import numpy as np
import pytest

from shapecorr import Matcher, Shape
from shapecorr.correspondence import of_vertex_map, placed
from shapecorr.groupwise.known_rigid import KNOWN_RIGID
from shapecorr.groupwise.unfolding import unfolded
from shapecorr.statistics.mean_surface import MeanSurface
from tests import shapes
from tests.matching.specimens import bone, bumps, fragment, hollow

BONE = Shape(*bone())
SPHERE, FACES = shapes.icosphere(14)


def knobbed(*directions, height=0.5):
    return SPHERE * (1 + bumps(SPHERE, directions, [height] * len(directions), 0.3))[:, None]


def test_mismatch_tells_a_taller_knob_from_one_that_is_elsewhere():
    mean = MeanSurface(Shape(own := knobbed([1, 0, 0], [0, 1, 0]), FACES))
    assert mean.differences(own) == pytest.approx((0, 0))
    taller, elsewhere = knobbed([1, 0, 0], [0, 1, 0], height=0.8), knobbed([-1, 0, 0], [0, 0, 1])
    assert mean.differences(taller)[1] < 0.15 and mean.differences(elsewhere)[1] > 0.7

    flattered = MeanSurface(Shape((3 * own + elsewhere) / 4, FACES))
    expected = mean.differences(elsewhere)
    assert flattered.differences(elsewhere, share=1 / 4) == pytest.approx(expected, 0.15)


def test_a_knob_that_is_gone_is_a_shape_and_a_capped_break_is_a_loss():
    matcher = Matcher(starts=[KNOWN_RIGID], detail=[])
    reference = Shape(knobbed([1, 0, 0], height=2.0) * [1, 1.2, 0.8], FACES)
    turned = Shape(knobbed([0.92, 0.39, 0], height=1.2) * [1, 1.2, 0.8], FACES)
    assert (matcher.match(reference, turned, aligned=True).vertex_map >= 0).all()

    lost = matcher.match(BONE, fragment(-0.5, cap=True)[0], aligned=True).vertex_map < 0
    assert lost[BONE.vertices[:, 2] < -0.8].all() and not lost[BONE.vertices[:, 2] > 0].any()


def test_a_lump_is_surplus_and_an_inner_wall_is_not():
    def surplus(vertices, faces):
        specimen = Shape(vertices, faces)
        found = placed(of_vertex_map(np.arange(len(SPHERE))), ball, specimen, "")
        return unfolded(found, ball, specimen)[1].surplus

    ball = Shape(SPHERE, FACES)
    assert surplus(*hollow(shapes.Mesh(SPHERE, FACES), 0.3)) < 0.02
    lump = np.vstack([SPHERE, 0.5 * SPHERE + [1.5, 0, 0]]), np.vstack([FACES, FACES + len(SPHERE)])
    assert surplus(*lump) == pytest.approx(0.2, abs=0.03)
