import hashlib
import json
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from shapecorr import ShapecorrWarning, load, transfer_texture
from shapecorr.cli import app
from shapecorr.formats.scenes.textured import read_layout
from tests import shapes
from tests.textures import closest_map, color_errors, cube_map, paint, seen, waves, write_obj

SPHERE = shapes.icosphere(5)
COPY = shapes.icosphere(9)
UVS, ISLANDS = cube_map(*SPHERE)
IMAGE = paint(SPHERE.vertices[SPHERE.faces], UVS, 192)
SQUARE = np.array([[0.0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])


@pytest.fixture(autouse=True)
def two_spheres(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_obj("a.obj", *SPHERE, UVS, [IMAGE])
    write_obj("b.obj", *COPY)


def transfer(output="out.obj", source="a.obj", **options):
    options = {"map": closest_map("b.obj", source), "size": 128} | options
    return transfer_texture(source, "b.obj", output=output, **options)


def run(arguments):
    command = ["transfer", "texture", *shlex.split(arguments)]
    return CliRunner().invoke(app, command, catch_exceptions=False)


def written_uvs(path="out.obj"):
    return read_layout(Path(path), len(load(path).faces)).uvs


@pytest.mark.parametrize("output", ["out.obj", "out.glb"])
@pytest.mark.parametrize("mode", ["baked", "carried"])
@pytest.mark.parametrize("ends", [("b.obj", "a.obj"), ("a.obj", "b.obj")])
def test_a_remeshed_copy_gets_the_same_colours_seams_included(output, mode, ends):
    if mode == "baked":
        write_obj("b.obj", *COPY, cube_map(*COPY, turn=2)[0])
    assert transfer(output, map=closest_map(*ends))["mode"] == mode
    mean, worst = color_errors(output)
    assert mean < 0.02
    assert worst < (0.08 if mode == "baked" else 0.3)  # a smear or the black ground gives over 0.5


@pytest.mark.parametrize("uvs", [None, cube_map(*COPY)[0]])
@pytest.mark.parametrize("source", ["a.obj", "a.glb"])
def test_several_materials(uvs, source):
    halves = [half == ISLANDS % 2 for half in (0, 1)]
    images = [paint(SPHERE.vertices[SPHERE.faces[half]], UVS[half], 192) for half in halves]
    write_obj("a.obj", *SPHERE, UVS, images, ISLANDS % 2)
    if source == "a.glb":  # whose vertices are split along the seams
        same = shapes.write_ply("same.ply", *SPHERE)
        transfer_texture("a.obj", same, output=source, map=closest_map(same, "a.obj"))
    write_obj("b.obj", *COPY, uvs)
    assert len(transfer(source=source)["files"]) == (4 if uvs is None else 3)
    assert color_errors("out.obj")[0] < 0.02


def test_no_triangle_spans_the_seam_where_an_island_meets_itself():
    tube = shapes.cylinder(24, 5)
    u = (tube.faces // 5) / 24
    u[(u == 0) & (u.max(axis=1, keepdims=True) > 0.5)] = 1
    write_obj("a.obj", *tube, np.dstack([u, tube.vertices[tube.faces, 2] / 4]), [IMAGE])
    other = shapes.cylinder(31, 7)
    write_obj("b.obj", other.vertices * [-1, -1, 1], other.faces)
    transfer()
    assert np.ptp(written_uvs()[..., 0], axis=1).max() < 1.05 / 31
    assert np.array_equal(Image.open("out.png"), IMAGE)


def test_a_bake_is_padded_and_reaches_islands_smaller_than_a_texel():
    cells = np.column_stack(np.divmod(np.arange(len(COPY.faces)), 41))[:, None]
    write_obj("b.obj", *COPY, (cells + 0.3 + np.array([[0, 0], [0.1, 0], [0, 0.1]])) / 42)
    transfer(size=200)
    assert color_errors("out.obj")[0] < 0.06
    assert np.asarray(Image.open("out.png")).max(axis=2).min() > 0


@pytest.mark.parametrize("split", ["materials", "tiles"])
def test_parts_of_the_target_that_lie_over_each_other_get_an_image_each(split):
    uvs, islands = cube_map(*COPY)
    upper = islands >= 3
    uvs[upper] += [split == "tiles", -0.5]
    write_obj("b.obj", *COPY, uvs, slots=upper * (split == "materials"))
    assert [file.name for file in transfer()["files"][2:]] == ["out_1.png", "out_2.png"]
    assert color_errors("out.obj")[0] < 0.02


def test_parts_with_no_match_share_one_grey_image_and_keep_their_names():
    eyes = [(0.2 * SPHERE.vertices + [3, k, 0], SPHERE.faces) for k in range(3)]
    head = shapes.joined(SPHERE, *eyes)
    slots = np.repeat([0, 1, 2, 2], len(SPHERE.faces))  # the last material has two UDIM tiles
    write_obj("b.obj", *head, np.vstack([UVS, UVS, UVS, UVS + np.array([1, 0])]), slots=slots)
    mapping, own = closest_map("b.obj", "a.obj"), len(SPHERE.vertices)
    mapping.vertex_map[own:] = mapping.faces[own:] = -1
    mapping.points[own:] = np.nan
    with pytest.warns(ShapecorrWarning, match="have no match"):
        assert [file.name for file in transfer(map=mapping)["files"][2:]] == [
            "out_1.png",
            "out_2.png",
        ]
    assert np.unique(Image.open("out_2.png")).tolist() == [160]
    assert read_layout(Path("out.obj"), len(head.faces)).names == ["m0", "m1", "m2"]


def test_overlapping_uvs_are_warned_of_and_can_be_replaced():
    uvs, islands = cube_map(*COPY)
    uvs[islands >= 3] -= [0, 0.5]
    write_obj("b.obj", *COPY, uvs)
    with pytest.warns(ShapecorrWarning, match="shared by several parts"):
        transfer()
    transfer(replace_uvs=True)
    assert color_errors("out.obj")[0] < 0.02


def test_an_obj_keeps_the_targets_vertices_quads_and_uvs():
    write_obj("a.obj", SQUARE, [[0, 1, 2, 3]], SQUARE[:, :2], [IMAGE])
    write_obj("b.obj", SQUARE, [[0, 1, 2, 3]], SQUARE[:, 1::-1])
    transfer("my out.obj", size=192)
    assert load("my out.obj").fingerprint == load("b.obj").fingerprint
    assert Path("my out.obj").read_text().endswith("f 1/1/1 2/2/2 3/4/3 4/3/4\n")
    assert np.array_equal(Image.open("my_out.png"), IMAGE[::-1, ::-1].transpose(1, 0, 2))


def test_plain_colours_are_carried_and_what_has_no_match_is_grey():
    write_obj("a.obj", *SPHERE, slots=ISLANDS == 1)
    Path("a.obj").write_text("mtllib a.mtl\n" + Path("a.obj").read_text())
    Path("a.mtl").write_text("newmtl mFalse\nKd 0 0.2 1\nnewmtl mTrue\nKd 1 0.2 0\n")
    mapping, top = closest_map("b.obj", "a.obj"), COPY.vertices[:, 2] > 0.7
    mapping.vertex_map[top] = mapping.faces[top] = -1
    mapping.points[top] = np.nan
    with pytest.warns(ShapecorrWarning, match=f"{top.sum()} vertices of b.obj have no match"):
        transfer(map=mapping)
    points, colors, _ = seen("out.obj")
    assert (colors[points[:, 0] > 0.9] == [255, 51, 0]).all()
    assert (colors[points[:, 0] < -0.9] == [0, 51, 255]).all()
    assert (colors[points[:, 2] > 0.8] == 90).all()  # sRGB's 160, as a linear Kd


def test_an_untextured_source_gives_a_checker_that_follows_the_map_end_to_end():
    shapes.write_ply("a.ply", *shapes.creature(0, 8))
    shapes.write_ply("b.ply", *shapes.moved(shapes.creature(0, 8)))
    facts = json.loads(run("a.ply b.ply --method rigid --no-refine --json").stdout)
    assert (facts["checker"], facts["reliable"], len(facts["files"])) == (True, True, 6)
    on_a, on_b = written_uvs("b_textured_source.obj"), written_uvs("b_textured.obj")
    assert np.ptp(on_a) > 0.9
    assert np.abs(on_a - on_b).mean() < 0.005


def test_a_mesh_far_from_the_origin_keeps_its_detail_in_a_glb():
    mapping, far = closest_map("b.obj", "a.obj"), np.array([4e6, 5e6, 0])
    write_obj("b.obj", COPY.vertices + far, COPY.faces)
    transfer("out.glb", map=replace(mapping, source_fingerprint=load("b.obj").fingerprint))
    assert color_errors("out.glb", lambda points: waves(points - far))[0] < 0.02


def test_strict_fails_an_unreliable_map_after_writing():
    replace(closest_map("b.obj", "a.obj"), reliable=False).save("map.npz")
    assert run("a.obj b.obj --map map.npz --strict -o out.glb").exit_code == 3
    assert Path("out.glb").exists()


@pytest.mark.parametrize(
    ("prepare", "arguments", "message"),
    [
        (lambda: Path("a0.png").unlink(), "", "a.obj: its texture a0.png is missing"),
        (lambda: Path("a.mtl").unlink(), "", "a.obj: its material library a.mtl is missing"),
        (lambda: Path("a0.png").write_bytes(b"%!PS"), "", "a.obj: its texture a0.png is damaged"),
        (lambda: write_obj("a.obj", *SPHERE, None, [IMAGE]), "", "a.obj: has a texture but no UVs"),
        (lambda: write_obj("b.obj", COPY.vertices, []), "", "b.obj: has no faces"),
        (lambda: write_obj("b.obj", *COPY, cube_map(*COPY)[0] * 1e4), "", "b.obj: its UVs cover"),
        (lambda: closest_map("a.obj", "a.obj").save("m.npz"), "--map m.npz", "m.npz: was made for"),
        (lambda: None, "-o a0.obj", "a0.png: is also an input"),
        (lambda: None, "-o a0.obj --checker", "a0.png: is also an input"),
        (lambda: Path("o.png").write_text("mine"), "-o o.obj", "o.png: is not as shapecorr"),
        (lambda: Path("o.mtl").write_text("newmtl mine"), "-o o.obj", "o.mtl: is not as"),
        (lambda: Path("b_textured.obj").write_text("v 0 0 0"), "", "b_textured.obj: is not as"),
        (lambda: Path("o_source.glb").write_text("glTF"), "-o o.glb --checker", "o_source.glb: is"),
        (lambda: None, "-o b.obj", "b.obj: is also an input"),
        (lambda: None, "-o out.stl", "out.stl: a textured mesh is"),
        (lambda: None, "--size 100000", "size must be"),
    ],
)
def test_bad_input_ends_in_one_message_and_no_file(prepare, arguments, message):
    prepare()
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(f"a.obj b.obj {arguments}")
    assert (result.exit_code, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    assert line.startswith(f"error: {message}")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("output", ["out.obj", "out.glb"])
def test_our_own_files_are_replaced(output):
    assert transfer(output, checker=True)["files"] == transfer(output, checker=True)["files"]


def test_an_image_that_was_painted_over_is_kept():
    transfer()
    Image.new("RGB", (4, 4)).save("out.png")
    assert "out.png: is not as shapecorr wrote it" in run("a.obj b.obj -o out.obj").stderr


def test_files_that_their_mtl_lists_as_ours_are_replaced():
    Image.new("RGB", (4, 4)).save("out.png")
    digest = hashlib.sha256(Path("out.png").read_bytes()).hexdigest()[:16]
    Path("out.mtl").write_text(f"# Written by shapecorr, with the images {digest}\nnewmtl a\n")
    transfer()
    assert color_errors("out.obj")[0] < 0.02


def test_an_edited_material_is_kept_and_the_leftovers_of_a_checker_go():
    transfer(checker=True)
    transfer()
    assert not [*Path().glob("out_source*")]
    Path("out.mtl").write_text(Path("out.mtl").read_text() + "Ns 40\n")
    assert "out.mtl: is not as shapecorr wrote it" in run("a.obj b.obj -o out.obj").stderr
