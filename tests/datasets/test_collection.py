import numpy as np
import pytest
from numpy.testing import assert_array_equal

from shapecorr.datasets.collection import open_collection
from shapecorr.datasets.ground_truth import true_pairs
from shapecorr.errors import InputError
from tests import shapes

MESH = shapes.icosphere(2)
COUNT = len(MESH.vertices)


def write(folder, *names):
    for name in names:
        shapes.write_ply(folder / f"{name}.ply", *MESH)
    return folder


def write_numbers(path, numbers):
    path.parent.mkdir(exist_ok=True)
    np.savetxt(path, numbers, "%d")


def write_remeshed(folder, names, truth_folder):
    """Each mesh has its own vertex order, and a .vts file that is shorter than it."""
    for seed, name in enumerate(names):
        mesh, new_index = shapes.shuffled(MESH, seed)
        path = shapes.write_ply(folder / f"{name}.ply", *mesh)
        write_numbers(folder / truth_folder / f"{path.stem}.vts", new_index[:30] + 1)
    return folder


def stems(paths):
    return " ".join(path.stem for path in paths)


def assert_truth_pairs_equal_points(collection, count):
    for path in collection.train + collection.test:
        annotated, reference = collection.read(path), collection.reference
        own, theirs = true_pairs(annotated, reference)
        assert len(own) == count
        assert_array_equal(annotated.shape.vertices[own], reference.shape.vertices[theirs])


def test_the_official_faust_download_gives_the_papers_split(tmp_path):
    names = [f"tr_reg_{number:03}" for number in range(100)]
    registrations = write(tmp_path / "training/registrations", *names)
    (registrations / "tr_reg_000.png").touch()
    write(tmp_path, "training/scans/tr_scan_000", "test/scans/test_scan_000")
    write_numbers(tmp_path / "training/ground_truth_vertices/tr_gt_000.txt", [1, 0])

    collection = open_collection(tmp_path)
    assert collection.reference_path == registrations / "tr_reg_000.ply"
    assert stems(collection.train).split() == names[:75]
    assert stems(collection.validation).split() == names[75:80]
    assert stems(collection.test).split() == names[80:]


def test_shapes_are_counted_as_people_do_and_other_files_ignored(tmp_path):
    write(tmp_path, "cat10", "cat2", "Cat3", "cat1", "._cat1")
    (tmp_path / "README.txt").write_text("Four cats.")
    collection = open_collection(tmp_path)
    assert (stems(collection.train), stems(collection.test)) == ("cat1 cat2 Cat3", "cat10")
    assert_truth_pairs_equal_points(collection, COUNT)


@pytest.mark.parametrize(
    ("names", "truth_folder"),
    [
        (["a", "b", "c"], "."),
        (["off/a", "off/b", "off/c"], "corres"),
        (["shapes_train/a", "shapes_train/b", "shapes_test/c"], "corres"),
    ],
)
def test_vts_files_count_from_one(tmp_path, names, truth_folder):
    collection = open_collection(write_remeshed(tmp_path, names, truth_folder))
    assert (stems(collection.train), stems(collection.test)) == ("a b", "c")
    assert_truth_pairs_equal_points(collection, 30)


def test_labels_count_the_vertices_of_the_shape_that_has_none(tmp_path):
    mesh, new_index = shapes.shuffled(MESH)
    labels = np.argsort(new_index)
    labels[:2] = -1
    shapes.write_ply(write(tmp_path, "template") / "scan.ply", *mesh)
    write_numbers(tmp_path / "scan.txt", labels)
    collection = open_collection(tmp_path, test=["scan"])
    assert collection.reference_path.stem == "template"
    own, theirs = true_pairs(collection.read(tmp_path / "scan.ply"), collection.reference)
    assert_array_equal(own, np.arange(2, COUNT))
    assert_array_equal(mesh.vertices[own], MESH.vertices[theirs])


def test_folders_give_the_split_unless_patterns_do(tmp_path):
    write(tmp_path, "train/cow1", "train/dog1", "train/dog2", "test/cat1", "test/dog3")
    assert stems(open_collection(tmp_path).test) == "cat1 dog3"
    chosen = open_collection(tmp_path, test=["dog[12]", "cat1.ply"])
    assert (stems(chosen.train), stems(chosen.test)) == ("cow1 dog3", "dog1 dog2 cat1")
    dogs = open_collection(tmp_path, shapes=["dog*"])
    assert (stems(dogs.train), stems(dogs.test)) == ("dog1 dog2", "dog3")
    assert dogs.reference_path.stem == "dog1"


def test_the_reference_is_set_by_name_or_path(tmp_path):
    folder, outside = write(tmp_path / "set", "a", "b"), write(tmp_path, "mean") / "mean.ply"
    for wanted in ("b", "b.ply", folder / "b.ply"):
        assert open_collection(folder, reference=wanted).reference_path == folder / "b.ply"
    assert open_collection(folder, reference=outside).reference_path == outside


def test_the_reference_is_never_a_validation_shape(tmp_path):
    collection = open_collection(write(tmp_path, *range(20)), reference="15")
    assert stems(collection.validation) == "14"
    assert len({*collection.train, *collection.validation, *collection.test}) == 20


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        ([], {}, "no such folder"),
        (["elsewhere/a", "elsewhere/b"], {}, "holds no meshes"),
        (["a"], {}, "needs at least two"),
        (["a", "b"], {"test": ["c*"]}, r"no shape's name fits 'c\*'"),
        (["a", "b"], {"reference": "c"}, "c: is neither a shape of the collection nor a file"),
    ],
)
def test_an_unusable_collection_is_refused(tmp_path, names, options, message):
    with pytest.raises(InputError, match=message):
        open_collection(write(tmp_path / "set", *names), **options)


@pytest.mark.parametrize(
    ("mesh", "message"),
    [
        (shapes.icosphere(3), "b.ply: has 92 vertices where a.ply has 42"),
        (shapes.shuffled(MESH)[0], "b.ply: has other triangles than a.ply"),
    ],
)
def test_a_mesh_that_disagrees_is_named(tmp_path, mesh, message):
    path = shapes.write_ply(write(tmp_path, "a") / "b.ply", *mesh)
    with pytest.raises(InputError, match=message):
        open_collection(tmp_path).read(path)


def test_faces_may_come_in_another_order(tmp_path):
    shapes.write_ply(write(tmp_path, "a") / "b.ply", MESH.vertices, MESH.faces[::-1, [1, 2, 0]])
    assert_truth_pairs_equal_points(open_collection(tmp_path), COUNT)


@pytest.mark.parametrize(
    ("numbers", "message"),
    [
        (range(30), "names vertex 0, but a .vts file counts from 1"),
        (range(20, 50), "names vertex 43, .* has 42 vertices"),
        (range(1, 21), "its .vts has 20 rows where that of a.ply has 30"),
    ],
)
def test_ground_truth_that_disagrees_is_named(tmp_path, numbers, message):
    write_numbers(write_remeshed(tmp_path, "ab", ".") / "b.vts", numbers)
    with pytest.raises(InputError, match=message):
        open_collection(tmp_path).read(tmp_path / "b.ply")


@pytest.mark.parametrize("name", ["a", "b"], ids=["reference", "other"])
def test_a_missing_vts_file_is_noticed(tmp_path, name):
    (write_remeshed(tmp_path, "abc", ".") / f"{name}.vts").unlink()
    with pytest.raises(InputError, match=f"{name}.ply: has no ground truth file"):
        open_collection(tmp_path)


def test_a_template_needs_no_vts_file_once_it_is_named(tmp_path):
    write(write_remeshed(tmp_path, "bc", "."), "a")
    for seed, name in enumerate("bc"):
        write_numbers(tmp_path / f"{name}.vts", shapes.shuffled(MESH, seed)[1] + 1)
    assert_truth_pairs_equal_points(open_collection(tmp_path, reference="a"), COUNT)


def test_twins_are_optional_and_checked(tmp_path):
    collection = open_collection(write(tmp_path, "a", "b"))
    assert collection.mirror() is None
    write_numbers(tmp_path / "mirror.txt", np.arange(COUNT)[::-1])
    assert_array_equal(collection.mirror(), np.arange(COUNT)[::-1])
    write_numbers(tmp_path / "mirror.txt", np.arange(COUNT) + 1)
    with pytest.raises(InputError, match="must name a twin"):
        collection.mirror()
