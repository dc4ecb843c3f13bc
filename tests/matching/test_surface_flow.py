from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from shapecorr import InputError, Shape, ShapecorrWarning, load, match
from shapecorr.correspondence import of_vertex_map
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.geometry.triangles import area_vectors, vertex_normals
from shapecorr.matching.detail import working_mesh
from shapecorr.matching.detail.sliding import PairFlow
from tests import shapes, textures
from tests.matching.pairs import CREATURE, POSED, TRUTH, error, jittered

# Only paint can tell how one ball lies on another. The rough map is off by a small turn.
BALL, OTHER_BALL = shapes.icosphere(16), shapes.icosphere(19)
TURN = Rotation.from_rotvec([0, 0.1, 0.05])
TURNED = TURN.apply(BALL.vertices)


def paint(points, seed=0):
    waves = np.random.default_rng(seed).normal(0, 7, (3, 12))
    return 0.5 + np.sin(points @ waves).reshape(-1, 3, 4).mean(axis=2) / 2


def flow(source, target, goals, **options):
    rough = replace(of_vertex_map(KDTree(target.vertices).query(goals)[1]), points=goals)
    return PairFlow(rough, clean(source), clean(target), **options).flowed().points


def ball_error(source, target, **options):
    return error(flow(source, target, TURNED, **options), BALL.vertices, OTHER_BALL)


def painted(mesh, seed=0, light=1.0):
    return Shape(*mesh, colors=light * paint(mesh.vertices, seed))


@cache
def unpainted_error():
    return ball_error(Shape(*BALL), Shape(*OTHER_BALL))


def folded(points):
    normals = vertex_normals(*POSED)[KDTree(POSED.vertices).query(points)[1]]
    return np.mean(
        np.vecdot(area_vectors(points, CREATURE.faces), normals[CREATURE.faces].sum(1)) <= 0
    )


def test_a_noisy_map_becomes_accurate_and_loses_its_folds():
    goals = POSED.vertices[jittered(0.008)]
    found = flow(Shape(*CREATURE), Shape(*POSED), goals)
    assert error(found) < 0.6 * error(goals)
    assert folded(found) < 0.005 < 0.05 < folded(goals)


def test_colour_turns_a_ball_back_whatever_the_light():
    light = 200 * (1 + 0.3 * OTHER_BALL.vertices[:, :1])
    assert unpainted_error() > 2
    assert ball_error(painted(BALL), painted(OTHER_BALL, light=light)) < 0.15


def test_colour_that_is_off_unrelated_black_or_on_one_shape_changes_nothing():
    source = painted(BALL)
    found = [ball_error(source, painted(OTHER_BALL), color=False)]
    for target in painted(OTHER_BALL, seed=1), painted(OTHER_BALL, light=0), Shape(*OTHER_BALL):
        found.append(ball_error(source, target))
    assert_allclose(found, unpainted_error())


def test_own_features_with_gaps_are_followed_on_a_cloud_too():
    values = 1e4 + paint(OTHER_BALL.vertices)
    values[::50] = np.nan
    idle = [np.nan, *[0] * 8]  # columns that say nothing must not drown the rest
    values = np.hstack([values, np.tile(idle, (len(values), 1))])
    source = Shape(
        *BALL, features=np.hstack([paint(BALL.vertices), np.tile(idle, (len(TURNED), 1))])
    )
    assert ball_error(source, Shape(OTHER_BALL.vertices, features=values), color=False) < 0.3


def test_a_large_mesh_goes_through_a_working_surface(monkeypatch):
    monkeypatch.setattr(working_mesh, "MOST_POINTS", 6000)
    source, target = shapes.icosphere(30), shapes.icosphere(33)
    found = flow(painted(source), painted(target), TURN.apply(source.vertices))
    assert error(found, source.vertices, target) < 0.15
    assert (np.vecdot(area_vectors(found, source.faces), found[source.faces[:, 0]]) > 0).all()


def test_a_tear_stays_open():
    swung = CREATURE.vertices[:, 2] > 0.5 * CREATURE.vertices[:, 2].max()
    goals = np.where(swung[:, None], TRUTH[CREATURE.vertices[:, 2].argmin()], TRUTH)
    found = flow(Shape(*CREATURE), Shape(*POSED), goals)
    assert error(found[~swung], TRUTH[~swung]) < 1
    assert error(found[swung], goals[swung]) < 0.2 * error(TRUTH[swung], goals[swung])


def test_a_pin_holds_against_colour():
    found = flow(painted(BALL), painted(OTHER_BALL), TURNED, pins=BALL.vertices[:1])
    assert_allclose(found[0], TURNED[0], atol=2e-3)
    far = BALL.vertices @ BALL.vertices[0] < 0.5
    assert error(found[far], BALL.vertices[far], OTHER_BALL) < 0.2


@pytest.fixture
def textured(tmp_path):
    uvs, _ = textures.cube_map(*BALL)
    image = textures.paint(BALL.vertices[BALL.faces], uvs, 256, lambda x: 255 * paint(x))
    return textures.write_obj(tmp_path / "ball.obj", *BALL, uvs, [image])


def test_a_texture_is_matched_to_the_vertex_colours_of_a_file(textured, tmp_path):
    colors = np.rint(255 * paint(OTHER_BALL.vertices)).astype(np.uint8)
    trimesh.Trimesh(*OTHER_BALL, vertex_colors=colors, process=False).export(tmp_path / "b.ply")
    assert_array_equal((target := load(tmp_path / "b.ply")).colors, colors)
    assert ball_error(load(textured), target) < 0.15


def test_a_missing_texture_falls_back_to_geometry(textured):
    for image in textured.parent.glob("*.png"):
        image.unlink()
    with pytest.warns(ShapecorrWarning, match="goes without a texture"):
        found = ball_error(load(textured), painted(OTHER_BALL))
    assert found == pytest.approx(unpainted_error(), rel=0.02)


@pytest.mark.parametrize("ball", [BALL, OTHER_BALL], ids=["a copy", "a remeshed copy"])
def test_a_skin_that_slides_over_one_surface_is_not_rigid(ball):
    def twisted(points, angle):
        return Rotation.from_rotvec(angle * points * [0, 0, 1]).apply(points)

    features = paint(BALL.vertices), paint(twisted(ball.vertices, -0.2))
    result = match(BALL, ball, features=features, aligned=True)
    assert result.transform is None
    assert error(result.points, twisted(BALL.vertices, 0.2), ball) < 0.4


def test_features_of_the_wrong_length_are_refused(tmp_path):
    np.save(tmp_path / "b.npy", np.zeros(len(BALL.vertices)))
    with pytest.raises(InputError, match=r"b\.npy: must have a row for each of the 3,612"):
        match(BALL, OTHER_BALL, features=(np.zeros(len(BALL.vertices)), tmp_path / "b.npy"))
