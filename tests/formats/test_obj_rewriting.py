import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from shapecorr import InputError, ShapecorrWarning, load
from shapecorr.formats.meshes.obj_rewriting import MovableObj
from shapecorr.formats.scenes.obj_belongings import belongings_to_copy, copy_belongings

# Two quads that meet in a ridge along y. The second has its own copies of the ridge's vertices.
ROOF = b"v -1 0 0\nv 0 0 1\nv 0 1 1\nv -1 1 0\nv 0 0 1\nv 1 0 0\nv 1 1 0\nv 0 1 1\n"
FLAT_SHADED = ROOF + b"vn -.7 0 .7\nf 1//1 2//1 3//1 4//1\nvn .7 0 .7\nf 5//-1 6//-1 7//-1 8//-1\n"
HALF = 0.5**0.5


def opened(tmp_path, content):
    (path := tmp_path / "a.obj").write_bytes(content)
    return MovableObj(path, load(path))


def normals(content):
    return np.array([x.split()[1:] for x in content.splitlines() if x.startswith(b"vn")], float)


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_only_the_numbers_of_positions_change(tmp_path, end):
    layout = (
        b"\xef\xbb\xbfv %s %s %s 0.5 0.25 1 # red\n# v 9 9 9\no caf\xe9\n\n  V\t%s  %s \\\n%s\n"
        b"vt 0.10 0.2\nvp 1 2 3\ng v 1 2\nusemtl a b\ns 1\nv %s %s %s#c\nf 1/1 2/1 -1/1\nl 1 2"
    ).replace(b"\n", end)
    obj = opened(tmp_path, layout % tuple(b"0 0 0 1e0 0 0 0 +1 -1.#IND".split()))
    new = np.arange(9.0).reshape(3, 3) / 7
    assert obj.moved(new) == layout % tuple(b"%r" % x for x in new.ravel().tolist())


def test_normals_turn_with_the_mesh_and_a_crease_stays_sharp(tmp_path):
    obj, turn = opened(tmp_path, FLAT_SHADED), Rotation.from_rotvec([1, 2, 3]).as_matrix()
    found = normals(obj.moved(obj.shape.vertices @ turn.T))
    assert np.allclose(found, [[-HALF, 0, HALF], [HALF, 0, HALF]] @ turn.T, atol=1e-6)


def test_a_seam_that_was_smooth_stays_smooth(tmp_path):
    faces = b"f 1//1 2//2 3//2 4//1\nf 5//3 6//4 7//4 8//3\n"
    obj = opened(tmp_path, ROOF + b"vn -.7 0 .7\nvn 0 0 1\nvn 0 0 1\nvn .7 0 .7\n" + faces)
    found = normals(obj.moved(obj.shape.vertices * [1, 1, 0.75]))
    assert np.allclose(found, [[-0.6, 0, 0.8], [0, 0, 1], [0, 0, 1], [0.6, 0, 0.8]])


def test_normals_stay_outside_in_a_mirror_image(tmp_path):
    obj = opened(tmp_path, FLAT_SHADED)
    found = normals(obj.moved(obj.shape.vertices * [-1, 1, 1], mirrored=True))
    assert np.allclose(found, [[HALF, 0, HALF], [-HALF, 0, HALF]], atol=1e-6)


def test_a_normal_for_each_vertex_needs_no_indices(tmp_path):
    obj = opened(tmp_path, b"v 0 0 0\nv 1 0 0\nv 0 1 0\n" + b"vn 0 0 1\n" * 3 + b"f 1 2 3\n")
    assert np.allclose(normals(obj.moved(np.roll(obj.shape.vertices, 1, axis=1))), [1, 0, 0])


def test_a_normal_that_can_no_longer_be_shared_is_reported(tmp_path):
    obj = opened(tmp_path, ROOF + b"vn 0 0 1\nf 1//1 2//1 3//1 4//1\nf 5//1 6//1 7//1 8//1\n")
    with pytest.warns(ShapecorrWarning, match="1 of its normals are shared"):
        obj.moved(obj.shape.vertices)


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        (b"vn 0 0 1\nf 1//1 2//2 3//1\n", "line 10 .* a normal that does not exist"),
        (b"vn 0 1\nf 1 2 3\n", "line 9 .* needs three coordinates"),
    ],
)
def test_damaged_normals_are_named(tmp_path, rest, cause):
    with pytest.raises(InputError, match=rf"a\.obj: {cause}"):
        opened(tmp_path, ROOF + rest)


@pytest.fixture
def textured(tmp_path):
    (tmp_path / "in/maps").mkdir(parents=True)
    (tmp_path / "in/a.obj").write_bytes(b"mtllib my look.mtl\n" + FLAT_SHADED)
    library = "newmtl skin\nmap_Kd maps\\my skin.png\nbump -bm 0.5 pores.png\n"
    (tmp_path / "in/my look.mtl").write_text(library)
    for name in "maps/my skin.png", "pores.png":
        (tmp_path / "in" / name).write_text(name)
    return tmp_path / "in/a.obj"


def test_materials_and_images_go_along_to_another_folder(tmp_path, textured):
    assert belongings_to_copy(textured, textured.parent) == {}
    copy_belongings(belongings_to_copy(textured, tmp_path / "out"))
    for name in "my look.mtl", "maps/my skin.png", "pores.png":
        assert (tmp_path / "out" / name).read_bytes() == (tmp_path / "in" / name).read_bytes()


def test_another_file_of_the_same_name_is_not_replaced(tmp_path, textured):
    (tmp_path / "pores.png").write_text("mine")
    with pytest.warns(ShapecorrWarning, match=r"pores\.png: differs"):
        copy_belongings(belongings_to_copy(textured, tmp_path))
    assert (tmp_path / "pores.png").read_text() == "mine"


def test_nothing_is_copied_to_outside_the_output_folder(tmp_path, textured):
    (tmp_path / "in/my look.mtl").write_text("newmtl skin\nmap_Kd ../far.png\n")
    (tmp_path / "far.png").touch()
    with pytest.warns(ShapecorrWarning, match="outside the template's folder"):
        copies = belongings_to_copy(textured, tmp_path / "out/deep")
    assert list(copies) == [tmp_path / "out/deep/my look.mtl"]


@pytest.mark.parametrize("name", ["my look.mtl", "pores.png"])
def test_a_missing_library_or_image_is_named(tmp_path, textured, name):
    (tmp_path / "in" / name).unlink()
    with pytest.warns(ShapecorrWarning, match=f"{name}, which is missing"):
        belongings_to_copy(textured, tmp_path / "out")
