"""Files of several loose bodies."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from shapecorr import Matcher, Shape, ShapecorrWarning
from shapecorr.geometry.repair.bodies import loose_bodies, only
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.matching.bodies.pairing import pair_bodies
from shapecorr.matching.fit.presets import near_rigid
from shapecorr.matching.prepared import Prepared
from tests import shapes
from tests.matching.pairs import error, part_of
from tests.matching.specimens import bone, bumps, varied

WARPED = Matcher(method="rigid", refine=near_rigid)


def ball(center, radius=1.0):
    sphere, faces = shapes.icosphere(6)
    return shapes.Mesh(radius * sphere + center, faces)


def pebble(kind, center=0.0, individual=0):
    sphere, faces = shapes.icosphere(8)
    random = np.random.default_rng(kind)
    knobs = random.normal(size=(6, 3))
    knobs /= np.linalg.norm(knobs, axis=1, keepdims=True)
    radii = 0.7 + bumps(sphere, knobs, random.uniform(0.15, 0.4, 6), 0.4)
    return shapes.Mesh(varied(sphere * radii[:, None] * [1, 0.8, 0.65], individual) + center, faces)


def cut(mesh, axis, level):
    return part_of(mesh, mesh.vertices[:, axis] < level)[0]


@pytest.mark.parametrize(
    ("parts", "count"),
    [
        pytest.param([ball(0), ball([2.001, 0, 0])], 2, id="touching"),
        pytest.param([ball(0), ball([9, 0, 0], 0.2), ball([0, 3, 0], 0.02)], 2, id="and a crumb"),
        pytest.param([cut(ball([x, 0, 0]), 2, 0.5) for x in (0, 2.1)], 2, id="where a scan ends"),
        pytest.param([ball(0), ball([1, 0, 0], 0.3), ball([0, 3, 0])], 2, id="one has an eye"),
        pytest.param([cut(ball(0), 0, 0.7), ball([1.8, 0, 0])], 1, id="an open neck"),
    ],
)
def test_solids_are_bodies_and_the_shells_of_a_character_are_not(parts, count):
    vertices, faces = shapes.joined(*parts)
    soup = Shape(vertices[faces.ravel()], np.arange(faces.size).reshape(-1, 3))
    body = loose_bodies(clean(soup))
    assert body.max() + 1 == count and body.min() == 0
    assert len(set(body[: parts[0].faces.size])) == 1


def test_a_ground_plane_of_four_vertices_is_no_body():
    corners, faces = shapes.plane(2)
    ground = shapes.Mesh(4 * corners - [2, 2, 1.01], faces)
    assert not loose_bodies(clean(Shape(*shapes.joined(ball(0), ground)))).any()


def bodies_of(*meshes):
    shape = Shape(*shapes.joined(*meshes))
    number = np.repeat(np.arange(len(meshes)), [len(each.vertices) for each in meshes])
    return [Prepared(clean(only(shape, number == each))) for each in range(len(meshes))]


def test_like_bodies_are_paired_by_their_places_also_through_a_mirror():
    places = np.array([[0, 0, 0], [2.2, 0, 0], [0, 2, 0], [0, 0, 1.8]])
    ours = bodies_of(*(pebble(kind, at) for kind, at in zip([0, 1, 1, 1], places, strict=True)))
    others = [shapes.moved(pebble(kind, places[at], 1)) for kind, at in ((1, 3), (0, 0), (1, 1))]
    theirs = bodies_of(*(shapes.Mesh(-v, f[:, ::-1]) for v, f in others))
    pairing = pair_bodies(ours, theirs, np.zeros((4, 3)), "auto")
    assert (pairing.ours.tolist(), pairing.theirs.tolist()) == ([0, 1, 3], [1, 2, 0])
    assert pairing.pose.reflect[0] and not pairing.tied.any()


def test_each_body_of_a_joint_has_its_own_motion_and_one_with_no_twin_is_named():
    source = [bone(), pebble(0, [0, 0, 2.6]), pebble(1, [0, 0, -2.7])]
    bent = Rotation.from_euler("x", 70, degrees=True).apply(pebble(0, [0, 0, 0.8], 1).vertices)
    twins = bone(1), shapes.Mesh(np.add(bent, [0, -0.6, 2.6]), source[1].faces)
    truth = shapes.moved(shapes.joined(*twins))
    target, count = shapes.shuffled(truth)[0], len(truth.vertices)
    with pytest.warns(ShapecorrWarning, match=f"holds vertex {count} has no match"):
        result = WARPED.match(shapes.joined(*source), target)
    assert (result.partial, result.reliable) == ("target", True)
    for rows in np.split(np.arange(count), [len(bone().vertices)]):
        assert error(result.points[rows], truth.vertices[rows], target) < 1.5
    assert (result.vertex_map[count:] == -1).all()
    corners = target.vertices[target.faces[result.faces[:count]]]
    landed = np.einsum("nc,nci->ni", result.barycentric[:count], corners)
    assert landed == pytest.approx(result.points[:count])


def test_a_rigid_pair_stays_one_though_its_bodies_differ_in_number():
    source = shapes.joined(bone(), pebble(0, [0, 0, 2.6]))
    truth = shapes.moved(shapes.joined(source, pebble(1, [0, 0, -2.7])))
    result = Matcher().match(source, shapes.shuffled(truth)[0])
    assert (result.partial, result.transform is None) == ("source", False)
    assert result.points == pytest.approx(truth.vertices[: len(source.vertices)], abs=1e-3)


def test_a_pin_or_an_initial_map_settles_which_body_is_which():
    source = shapes.joined(pebble(0), pebble(0, [3, 0, 0], 1))
    target, count = shapes.moved(source), len(pebble(0).vertices)
    swapped = np.roll(np.arange(2 * count), count)
    ends = [WARPED.prepare(each) for each in (source, target)]
    for hints in {"pins": [[*source.vertices[0], *target.vertices[count]]]}, {"initial": swapped}:
        result = Matcher(method="initial,rigid", refine=False).match(*ends, **hints)
        assert (result.vertex_map // count == swapped // count).all()
