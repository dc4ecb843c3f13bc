"""Range maps, from rendering through training to matching."""

import json
import sys

import numpy as np
import open3d
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree
from torch.testing import assert_close
from typer.testing import CliRunner

import shapecorr
from shapecorr import InputError, ShapecorrError, ShapecorrWarning
from shapecorr.cli import app
from shapecorr.datasets.collection import open_collection
from shapecorr.evaluation.geodesic_error import GeodesicError
from shapecorr.formats.tables.indices import read_indices
from shapecorr.geometry.graph import components
from shapecorr.geometry.procrustes import nearest_rotations
from shapecorr.geometry.ray_casting import UP_AXES, sights
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.models import vertex_patches
from shapecorr.models.vertex_inputs import (
    as_inputs,
    choose_recipe,
    patches,
    receptive_field,
    stored_features,
)
from shapecorr.models.vertex_network import PixelConv, VertexNet
from shapecorr.models.vertex_patches import pixel_patches
from shapecorr.range_map import Camera, RangeMap
from tests import shapes

pytestmark = pytest.mark.usefixtures("no_doubles_on_the_device")


@pytest.fixture(scope="module")
def views(tmp_path_factory):
    """Sixteen poses for training, of which one validates, and four for testing."""
    folder = tmp_path_factory.mktemp("rendered")
    poses = shapes.write_poses(folder / "poses", 20, resolution=10)
    ran = run(f"rangemaps {poses} -o {folder}/views --resolution 56x64 --views 2 --up z --json")
    assert json.loads(ran.stdout)["train"] == 30
    return folder / "views"


@pytest.fixture(scope="module")
def model(views):
    return shapecorr.train(views, output=views.parent / "monet.safetensors", steps=120).model


def run(command):
    return CliRunner().invoke(app, command, catch_exceptions=False)


def test_a_sphere_is_seen_at_its_true_depth():
    vertices, faces = shapes.icosphere(24)
    sight = next(sights(5 * vertices + 7, faces, (40, 60), 1, "y"))
    view = RangeMap.of_image(sight.image, sight.camera, name="sphere")
    assert_allclose(np.linalg.norm(view.vertices - [0, 0, 20], axis=1), 5, atol=0.01)
    assert 34 < np.ptp(view.pixels[:, 1]) < 39


@pytest.mark.parametrize("up", UP_AXES)
def test_each_pixel_names_the_point_that_it_shows_and_up_is_up(up):
    vertices, faces = shapes.creature(resolution=6)
    axis = np.eye(3)["xyz".index(up[-1])] * (-1 if "-" in up else 1)
    forwards = []
    for sight in sights(vertices, faces, (50, 50), 4, up):
        seen = RangeMap.of_image(sight.image, sight.camera, name="view").vertices
        hits = np.einsum("pc,pci->pi", sight.weights, vertices[faces[sight.faces]])
        seen, hits = seen - seen.mean(axis=0), hits - hits.mean(axis=0)
        turn = nearest_rotations((seen.T @ hits)[None])[0]
        assert_allclose(hits @ turn.T, seen, atol=2e-3)
        assert_allclose(turn @ axis, [0, -1, 0], atol=1e-3)
        forwards.append(turn[2])
    assert_allclose(np.array(forwards) @ forwards[0], [1, 0, -1, 0], atol=1e-3)


def test_all_views_of_a_shape_are_in_one_split(views):
    collection = open_collection(views)
    splits = collection.train, collection.validation, collection.test
    poses = [{path.stem.split("_")[0] for path in split} for split in splits]
    assert [len(each) for each in poses] == [15, 1, 4]
    assert len(set.union(*poses)) == 20
    assert collection.reference_path == views / "reference.ply"


def test_the_image_the_mesh_and_the_truth_agree(views):
    stem = views / "train/pose0_view1"
    view, mesh = (shapecorr.load(stem.with_suffix(suffix)) for suffix in (".png", ".ply"))
    assert view.fingerprint == mesh.fingerprint
    true = shapecorr.load(views / "reference.ply").vertices[read_indices(stem.with_suffix(".txt"))]
    seen, true = view.vertices - view.vertices.mean(axis=0), true - true.mean(axis=0)
    turn = nearest_rotations((seen.T @ true)[None])[0]
    assert np.linalg.norm(true @ turn.T - seen, axis=1).mean() < 0.1

    camera = stem.with_suffix(".camera.json")
    theirs = open3d.geometry.PointCloud.create_from_depth_image(
        open3d.io.read_image(f"{stem}.png"),
        open3d.io.read_pinhole_camera_intrinsic(str(camera)),
        depth_scale=json.loads(camera.read_text())["depth_scale"],
    )
    assert_allclose(np.asarray(theirs.points), view.vertices, atol=1e-5)


def test_an_empty_view_is_skipped_with_a_warning(tmp_path):
    for name in "ab":
        shapes.write_ply(tmp_path / f"sheets/{name}.ply", *shapes.plane(5))
    with pytest.warns(ShapecorrWarning, match="view [13] is empty"):
        made = shapecorr.rangemaps(tmp_path / "sheets", output=tmp_path / "views", views=4)
    assert made["skipped"] == ["a_view1", "a_view3", "b_view1", "b_view3"]
    assert (made["train"], made["test"]) == (2, 2)


def test_a_failure_leaves_nothing_behind(tmp_path, monkeypatch):
    poses = shapes.write_poses(tmp_path / "poses", 3)
    (poses / "pose2.ply").write_text("ply")
    with pytest.raises(InputError, match=r"pose2\.ply"):
        shapecorr.rangemaps(poses, output=tmp_path / "views", views=1)
    monkeypatch.setitem(sys.modules, "open3d", None)
    with pytest.raises(ShapecorrError, match=r"pip install '\.\[rangemaps\]'"):
        shapecorr.rangemaps(poses, output=tmp_path / "views")
    assert list(tmp_path.iterdir()) == [poses]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--resolution 100", "is not WIDTHxHEIGHT"),
        ("--resolution 9000x9000", "from 8 to 4096"),
        ("--views 0", "from 1 to 360"),
        ("--up w", "up 'w' is unknown"),
        ("", "is not empty"),
    ],
)
def test_wrong_options_are_named(views, options, cause):
    ran = run(f"rangemaps {views.parent}/poses -o {views} {options}")
    assert ran.exit_code == 2
    assert cause in ran.stderr


@pytest.mark.parametrize("radius", [0, 0.25])
def test_the_baselines_convolution_is_torch_s_own(views, radius):
    view = shapecorr.load(views / "train/pose1_view0.png")
    mesh, layer = clean(view, split=False), PixelConv(2, 3, 25)
    window, present = map(torch.from_numpy, pixel_patches(mesh, radius))
    rows, columns = view.pixels[KDTree(mesh.vertices).query(mesh.surface.points)[1]].T
    whole = window[(present > 0).all(dim=1)[:, 0]][0]
    dilation = int(columns[whole[1]] - columns[whole[0]])
    assert dilation == (3 if radius else 1)

    features, image = torch.randn(len(rows), 2), torch.zeros(2, 64, 56)
    image[:, rows, columns] = features.T
    kernel = layer.templates.weight.unflatten(1, (5, 5, 2)).permute(0, 3, 1, 2)
    expected = torch.conv2d(image, kernel, layer.templates.bias, 1, 2 * dilation, dilation)
    assert_close(layer(features, window, present), expected[:, rows, columns].T)


@pytest.mark.parametrize("arch", ["monet", "cnn-shot"])
def test_a_few_pixels_get_the_same_scores_from_their_receptive_field_alone(views, arch):
    view = shapecorr.load(views / "train/pose1_view0.png")
    recipe = choose_recipe(arch, clean(view).scale)._replace(patch_radius=0.25)
    features, rows, network = (
        stored_features(view, recipe),
        np.array([40, 7]),
        VertexNet(9, arch=arch),
    )
    field, places = receptive_field(features, rows, 3)
    assert len(field["neighbors"]) < len(features["neighbors"]) / 2
    assert_close(
        network(as_inputs(field, "cpu"), torch.from_numpy(places)),
        network(as_inputs(features, "cpu"), torch.from_numpy(rows)),
    )


def test_patches_keep_their_radius_on_a_dense_view(monkeypatch):
    monkeypatch.setattr(vertex_patches, "MOST_ENTRIES", 100_000)
    plane = clean(shapecorr.Shape(*shapes.plane(70)), split=False).surface
    neighbors, _ = vertex_patches.spread_polar_patches(plane, 24, 0.2, plane.points[:, 0], True)
    reach = np.linalg.norm(plane.points[neighbors] - plane.points[:, None], axis=2).max(axis=1)
    assert np.median(reach) == pytest.approx(0.2, rel=0.15)


def test_a_views_patches_are_polar_about_the_images_vertical(monkeypatch):
    monkeypatch.setattr(vertex_patches, "MOST_ENTRIES", 10**9)
    wall = np.full((30, 40), 2000, np.uint16)
    view = clean(RangeMap.of_image(wall, Camera(100, 100, 20, 15), name="wall"), split=False)
    found = patches(view, choose_recipe("monet", view.scale))
    rho, theta = np.moveaxis(found["pseudo"].astype(float), 2, 0)
    offsets = view.surface.points[found["neighbors"]] - view.surface.points[:, None]
    filled = (rho > 0) & (rho <= 1)
    cosines = offsets[filled][:, 1] / np.linalg.norm(offsets[filled], axis=1)
    assert np.cos(theta[filled]) == pytest.approx(cosines, abs=0.01)
    assert 0.8 < filled.mean() < 1
    assert not offsets[~filled].any()


def test_a_hand_before_the_body_is_no_debris():
    image = np.full((40, 40), 2000, np.uint16)
    image[10:14, 10:14] = 1700
    view = RangeMap.of_image(image, Camera(100, 100, 20, 20), name="view")
    assert (clean(view, split=False).own_point >= 0).all()
    mesh = shapecorr.Shape(view.vertices, view.faces)
    assert (clean(mesh, split=False).point_of_vertex < 0).sum() == 16


def test_refinement_improves_the_labels_of_unseen_views(views, model, tmp_path):
    found = shapecorr.evaluate(views, output=tmp_path, model=model, shapes=["pose19*", "pose0_*"])
    refined, raw = found.results
    assert refined["failed"] == 0
    assert refined["mean_error"] < raw["mean_error"] < 12
    assert {"errors.png", "colors.png", "texture.png", "weights.png"} < set(found.files)


def test_a_view_matches_a_whole_shape_that_is_not_the_reference(views, model):
    image = views / "test/pose17_view0.png"
    whole, new_index = shapes.shuffled(shapes.moved(shapes.creature(3, resolution=10)))
    true, geodesic = (
        new_index[read_indices(image.with_suffix(".txt"))],
        GeodesicError(shapecorr.Shape(*whole)),
    )
    result = shapecorr.match(image, whole, model=model)
    matched = result.vertex_map >= 0
    assert result.partial == "source"
    assert matched.mean() > 0.95
    assert geodesic.between(result.vertex_map[matched], true[matched]).mean() < 7


def test_the_command_takes_a_depth_image_and_its_intrinsics(views, model, tmp_path):
    original = views / "test/pose17_view0.png"
    (tmp_path / "depth.png").write_bytes(original.read_bytes())
    command = (
        f"match {views}/reference.ply {tmp_path}/depth.png --model {model} -o {tmp_path}/m.npz"
    )
    assert "needs its camera's intrinsics" in run(command).stderr
    numbers = ",".join(map(str, shapecorr.load(original).camera))
    assert run(f"{command} --intrinsics {numbers}").exit_code == 0
    result = shapecorr.load_map(tmp_path / "m.npz")
    assert result.partial == "target"
    assert 0.2 < np.mean(result.vertex_map < 0) < 0.8


@pytest.mark.parametrize("arch", ["cnn-depth", "cnn-shot"])
def test_a_baseline_trains_on_pixels_and_matches_them(views, tmp_path, arch):
    with pytest.raises(InputError, match=r"is a mesh, and a 'cnn-depth' or 'cnn-shot' model reads"):
        shapecorr.train(views.parent / "poses", output=tmp_path / "m", arch=arch, steps=1)
    trained = shapecorr.train(views, output=tmp_path / "m", arch=arch, steps=30)
    assert trained.validation_error < 25
    image, reference = views / "test/pose17_view0.png", views / "reference.ply"
    maps = [shapecorr.match(image, reference, model=trained.model, refine=False) for _ in "ab"]
    assert_array_equal(maps[0].vertex_map, maps[1].vertex_map)
    with pytest.raises(InputError, match="reads pixels"):
        shapecorr.match(image.with_suffix(".ply"), reference, model=trained.model)


def test_a_model_refuses_what_it_was_not_built_for(views, model, tmp_path):
    image, reference = views / "test/pose17_view0.png", views / "reference.ply"
    with pytest.raises(InputError, match="neither is a range map"):
        shapecorr.match(reference, reference, model=model)
    view = shapecorr.load(image)
    with pytest.raises(InputError, match="times the size of this model's reference"):
        shapecorr.match((1000 * view.vertices, view.faces), reference, model=model)
    whole = shapecorr.train(views.parent / "poses", output=tmp_path / "m", steps=1).model
    with pytest.raises(InputError, match="is a depth image, and this model was trained on whole"):
        shapecorr.match(image, reference, model=whole)


def test_interleaved_patches_part_a_view_into_even_lattices():
    plane = clean(shapecorr.Shape(*shapes.plane(35)), split=False).surface
    neighbors, _ = vertex_patches.spread_polar_patches(plane, 24, 0.2, plane.points[:, 0], True)
    centers = np.arange(len(plane)).repeat(24)
    sizes = np.bincount(components(len(plane), np.column_stack([centers, neighbors.ravel()])))
    assert len(sizes) == 7  # a disc holds 154 points
    assert sizes.min() > 0.7 * sizes.max()
