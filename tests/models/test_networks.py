import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from torch.testing import assert_close

from shapecorr.errors import InputError
from shapecorr.geometry.pyramid import SIZES, pyramid
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.geometry.surface import Surface
from shapecorr.geometry.triangles import area_vectors
from shapecorr.models.atlas import LABELS, chart_reference
from shapecorr.models.model import load_model
from shapecorr.models.multiscale import MultiscaleNet
from shapecorr.models.multiscale_inputs import describe
from shapecorr.models.people import PEOPLE_MODEL, people_model
from shapecorr.models.unet import UNet
from shapecorr.models.vertex_inputs import (
    Recipe,
    as_inputs,
    choose_recipe,
    sample_features,
    stored_features,
)
from shapecorr.models.vertex_network import BLOCK, VertexNet
from shapecorr.models.vertex_patches import ring_patches, triangulated
from shapecorr.shape import Shape
from tests import shapes

CPU = torch.device("cpu")
CREATURE = shapes.creature()
DISGUISED, NEW_INDEX = shapes.shuffled(shapes.moved(CREATURE))


@pytest.fixture(autouse=True)
def seeded_and_without_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def vertex_inputs(mesh, arch="monet"):
    return as_inputs(stored_features(Shape(*mesh), choose_recipe(arch, None)), CPU)


def samples(mesh, count):
    surface = clean(Shape(*mesh), split=False).surface
    return surface.coarsened(surface.sample(count))


def sample_inputs(mesh):
    return describe(pyramid(samples(mesh, SIZES[0])))


@pytest.mark.parametrize("arch", ["monet", "gcnn", "acnn"])
def test_a_vertex_network_is_blind_to_pose_in_space_scale_and_order(arch):
    network, rows = VertexNet(10, arch=arch), torch.arange(len(NEW_INDEX))
    scores = network(vertex_inputs(DISGUISED, arch), rows[NEW_INDEX])
    assert_close(scores, network(vertex_inputs(CREATURE, arch), rows), atol=0.01, rtol=0)


@pytest.mark.parametrize("arch", ["monet", "acnn"])
def test_scores_of_samples_are_blind_to_pose_in_space_scale_and_order(arch):
    network, recipe = VertexNet(0, sample_labels=10, arch=arch), choose_recipe(arch, None)
    scores, disguised = (
        network.sample_scores(as_inputs(sample_features(samples(mesh, 500), recipe), CPU))
        for mesh in (CREATURE, DISGUISED)
    )
    assert scores.std(axis=0).min() > 0.03
    assert_allclose(disguised, scores, atol=0.01)


def test_samples_of_a_sphere_are_triangulated_into_a_sphere():
    sphere = triangulated(samples(shapes.moved(shapes.icosphere(30)), 300))
    assert np.mean(shapes.faces_on_edge(sphere.faces) == 2) > 0.99
    assert len(sphere.faces) == pytest.approx(2 * 300 - 4, abs=4)
    assert sphere.areas.sum() == pytest.approx(1, abs=0.03)
    outward = area_vectors(sphere.points, sphere.faces) * sphere.points[sphere.faces[:, 0]]
    assert (outward.sum(axis=1) > 0).all()


def test_labelling_in_blocks_agrees_with_the_scores():
    network, inputs = VertexNet(10), vertex_inputs(CREATURE)
    labels, confidence = network.label(inputs)
    assert len(labels) > 2 * BLOCK
    scores = network(inputs, torch.arange(len(labels))).log_softmax(dim=1).numpy()
    assert_allclose(confidence, scores.max(axis=1), atol=1e-4)
    assert_allclose(confidence, scores[np.arange(len(labels)), labels], atol=1e-4)


def test_features_are_cached_by_content_and_recipe(tmp_path, monkeypatch):
    monkeypatch.setenv("SHAPECORR_CACHE", str(tmp_path))
    mesh, entries = shapes.creature(0, 4), []
    for shape, recipe in [
        (Shape(*mesh, name="a"), Recipe()),
        (Shape(*mesh, name="b"), Recipe()),
        (Shape(*shapes.creature(1, 4), name="a"), Recipe()),
        (Shape(*mesh, name="a"), Recipe(neighbors=10)),
    ]:
        features = stored_features(shape, recipe)
        assert features["pseudo"].shape == (len(mesh.vertices), recipe.neighbors, 2)
        entries.append(len(list(tmp_path.iterdir())))
    assert entries == [1, 1, 2, 3]


def test_a_point_cloud_has_no_vertex_features():
    with pytest.raises(InputError, match="is a point cloud, and this model needs triangles"):
        vertex_inputs([CREATURE.vertices])


def test_the_multiscale_network_is_blind_to_pose_in_space_scale_and_order():
    network = MultiscaleNet(10)
    scores = network(sample_inputs(CREATURE))
    assert scores.shape == (SIZES[0], 10)
    assert_close(network(sample_inputs(DISGUISED)), scores, atol=0.01, rtol=0)


def test_the_multiscale_network_tells_a_shape_from_its_mirror_image():
    network, mirrored = MultiscaleNet(10), (CREATURE.vertices * [-1, 1, 1], CREATURE.faces)
    assert (network(sample_inputs(mirrored)) - network(sample_inputs(CREATURE))).std() > 0.03


def test_the_shipped_model_scores_alike_with_and_without_pytorch():
    inputs = sample_inputs(CREATURE)
    expected = load_model(PEOPLE_MODEL).network(inputs).numpy()
    assert expected.std() > 1
    assert_allclose(people_model()[0](inputs), expected, atol=0.02)


def test_a_network_of_any_layout_runs_in_numpy():
    layout = {"widths": (8, 12, 20), "blocks_down": (2, 0), "blocks_up": (1, 3), "bottom_blocks": 2}
    network, inputs = MultiscaleNet(10, **layout), sample_inputs(CREATURE)
    in_numpy = UNet.in_numpy({name: value.numpy() for name, value in network.state_dict().items()})
    scores = in_numpy(inputs)
    assert scores.dtype == np.float32
    assert_allclose(scores, network(inputs).numpy(), atol=1e-3)


def test_soft_labels_decode_to_places_finer_than_the_labels():
    reference = clean(Shape(*CREATURE))
    atlas, soft = chart_reference(reference, twins=None)
    probabilities = np.zeros((len(soft.labels), LABELS))
    np.put_along_axis(probabilities, soft.labels, soft.weights, axis=1)
    assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)
    assert_array_equal(atlas.twins.shape, (0, atlas.coordinates.shape[1]))

    decoded = atlas.locate(np.log(probabilities + 1e-30))[:, :3] / 0.8  # a scaled position
    fine, coarse = (
        np.linalg.norm(places - reference.vertices, axis=1).mean()
        for places in (decoded, atlas.points[probabilities.argmax(axis=1)])
    )
    assert fine < 0.6 * coarse


def test_a_ring_is_a_vertex_and_its_neighbours_at_their_polar_coordinates():
    plane = Surface.of_mesh(*shapes.plane(7))
    neighbors, pseudo = ring_patches(plane, 12, plane.points[:, 0])
    adjacency = plane.graph.matrix.toarray() > 0
    for vertex, (ring, (rho, theta)) in enumerate(zip(neighbors, pseudo.mT, strict=True)):
        filled = rho <= 1
        assert sorted(ring[filled]) == sorted([vertex, *np.flatnonzero(adjacency[vertex])])
        offsets = (plane.points[ring[filled]] - plane.points[vertex]) @ [1, 1j, 0]
        assert_allclose((rho * np.exp(1j * theta))[filled], offsets / abs(offsets).max(), atol=1e-6)
    assert ring_patches(plane, 4, plane.points[:, 0])[0].shape == (49, 4)
