import numpy as np
import pytest

from shapecorr.datasets import individuals
from shapecorr.datasets.individuals import Individual
from shapecorr.datasets.observations import observe
from shapecorr.geometry.triangles import area_vectors, face_areas, vertex_normals
from shapecorr.models.pair.tokens import COARSE
from shapecorr.training.pair_examples import CUTS, WHOLES, Family, Sitting, example_of
from tests import shapes


def member(pose):
    rest, posed = (
        mesh.vertices / np.sqrt(face_areas(*mesh).sum()) for mesh in map(shapes.creature, (0, pose))
    )
    faces = shapes.creature(0).faces
    return Individual(posed, faces, np.hstack([rest, vertex_normals(rest, faces)]))


def test_a_cap_closes_a_cut_and_has_no_twin():
    part = individuals.around(member(0), 0, 0.4)
    closed = individuals.capped(part)
    assert part.area == pytest.approx(0.4, abs=0.01)
    assert (shapes.faces_on_edge(closed.faces) == 2).all()
    assert np.abs(area_vectors(*closed[:2]).sum(axis=0)).max() < 1e-9  # wound alike
    assert np.isnan(closed.template[len(part.vertices) :]).all()


@pytest.mark.parametrize("add", [individuals.on_a_floor, individuals.with_a_prop])
def test_company_is_joined_to_the_shape_and_has_no_twin(add):
    random = np.random.default_rng(1)
    seen = observe(add(member(1), random), random)
    assert 0 < np.isnan(seen.template[:, 0]).mean() < 0.6
    assert len(seen.surface.sample(50).samples) == 50


def test_twins_are_found_on_what_is_left_and_nowhere_else():
    whole = member(1)
    part = individuals.around(member(2), 0, 0.5)
    seen = observe(part, np.random.default_rng(0))
    twins = seen.twins(whole.template)
    kept = np.isin(whole.template[:, 0], part.template[:, 0])
    assert (twins[kept] >= 0).all()
    assert (twins[~kept] >= 0).mean() < 0.1
    assert np.abs(seen.template[twins[kept]] - whole.template[kept])[:, :3].mean() < 1e-4


def test_the_truth_of_an_example_agrees_both_ways():
    family = Family([member(pose) for pose in range(3)], False)
    sitting = Sitting(family, lambda place: np.random.default_rng([3, place]))
    example = example_of(sitting.seen(CUTS[0]), sitting.seen(WHOLES[0]), COARSE)
    known = np.flatnonzero(np.isfinite(example.forward[:, 0]))
    back = example.backward[example.forward[known].argmin(axis=1), known]
    assert np.median(back) < 0.7 * COARSE**-0.5  # no point is farther from a token
    assert np.isinf(example.backward[:, 0]).any()


def test_every_point_has_a_twin_on_a_whole_of_a_varied_family():
    shifted = member(1)._replace(template=member(1).template + np.float32([0.5, 0, 0, 0, 0, 0]))
    for varied in False, True:
        family = Family([member(0), shifted], False, varied=varied)
        sitting = Sitting(family, lambda place: np.random.default_rng([3, place]))
        example = example_of(*map(sitting.seen, WHOLES), COARSE)
        assert np.isfinite(example.forward).all() == varied
