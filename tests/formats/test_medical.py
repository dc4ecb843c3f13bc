import gzip
import struct
import sys

import numpy as np
import pytest
import SimpleITK as itk
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

from shapecorr import InputError, load
from shapecorr.cli import app
from shapecorr.formats.landmarks.spaces import mesh_space
from shapecorr.formats.meshes.medical import isosurface
from shapecorr.formats.meshes.writing import write_mesh
from shapecorr.formats.scenes.attributes import read_mesh_attributes
from shapecorr.formats.tables.specimens import read_specimen_table
from shapecorr.geometry.triangles import area_vectors, boundary_halfedges, vertex_normals
from shapecorr.workflows.match_many import target_files
from tests import shapes

HEAD = "# vtk DataFile Version 3.0\n3D Slicer output. SPACE=RAS\nASCII\nDATASET "
POINTS = "POINTS 6 float\n9 9 9 0 0 0 1 0 0 1 1 0 0 1 0 0 0 1\n"  # the first is not used
CENTER, RADIUS = np.array([30.0, -40, 50]), 11
TURN = Rotation.from_rotvec([0.3, -0.5, 0.2]).as_matrix()
SIZE = 40, 36, 16


def ball(axes, center=CENTER, radius=RADIUS):
    """Indexed by z, y and x; and the first voxel's place."""
    origin = CENTER - axes @ np.divide(SIZE, 2.1)
    places = origin + np.indices(SIZE[::-1]).transpose(1, 2, 3, 0)[..., ::-1] @ axes.T
    return (np.linalg.norm(places - center, axis=-1) < radius).astype(np.uint8), origin


def write_nifti(path, voxels, axes, origin, size=SIZE):
    """By the NIfTI-1 standard, so that the test does not share the reader's idea of frames."""
    header = bytearray(352)
    struct.pack_into("<i", header, 0, 348)
    struct.pack_into("<8h", header, 40, 3, *size, 1, 1, 1, 1)
    struct.pack_into("<2h", header, 70, {"B": 2, "f": 16}[voxels.dtype.char], 8 * voxels.itemsize)
    struct.pack_into("<8ff", header, 76, 1, *np.linalg.norm(axes, axis=0), 0, 0, 0, 0, 352)
    struct.pack_into("<h", header, 254, 1)
    struct.pack_into("<12f", header, 280, *np.column_stack([axes, origin]).ravel())
    header[344:348] = b"n+1\0"
    data = bytes(header) + voxels.tobytes()
    path.write_bytes(gzip.compress(data) if path.suffix.lower() == ".gz" else data)


def write_nrrd(path, voxels, axes, origin, space="left-posterior-superior", fields=()):
    def vector(values):
        return "({},{},{})".format(*values)

    layered = voxels.ndim == 4
    lines = [
        f"NRRD0004\ntype: uchar\ndimension: {voxels.ndim}\nspace: {space}\nencoding: raw",
        f"sizes: {f'{voxels.shape[-1]} ' * layered}{' '.join(map(str, SIZE))}",
        f"kinds: {'list ' * layered}domain domain domain",
        f"space directions: {'none ' * layered}{' '.join(map(vector, axes.T))}",
        f"space origin: {vector(origin)}",
    ]
    path.write_bytes("\n".join([*lines, *fields, "\n"]).encode() + voxels.tobytes())


def write_mha(path, voxels, axes, origin):
    image, spacing = itk.GetImageFromArray(voxels), np.linalg.norm(axes, axis=0)
    image.SetSpacing(spacing), image.SetOrigin(origin), image.SetDirection((axes / spacing).ravel())
    itk.WriteImage(image, str(path))


def volume_of(shape):
    return np.sum(area_vectors(shape.vertices, shape.faces) * shape.vertices[shape.faces[:, 0]]) / 3


@pytest.mark.parametrize("hand", [1, -1])
@pytest.mark.parametrize(
    ("name", "write", "space"),
    [
        ("a.NII.GZ", write_nifti, "RAS"),
        ("a.nrrd", write_nrrd, "LPS"),
        ("a.nrrd", lambda *given: write_nrrd(*given, "right-anterior-superior"), "RAS"),
        ("a.mha", write_mha, "LPS"),
    ],
)
def test_a_ball_becomes_a_sphere_in_its_files_own_frame(tmp_path, name, write, space, hand):
    voxels, origin = ball(axes := TURN * [0.8 * hand, 0.8, 2])
    write(path := tmp_path / name, voxels, axes, origin)
    shape = load(path)
    assert shape.space == mesh_space(path) == space
    radii = np.linalg.norm(shape.vertices - CENTER, axis=1)
    assert np.abs(radii - RADIUS).mean() < 2 / 16 and np.abs(radii - RADIUS).max() < 2 / 4
    assert len(boundary_halfedges(shape.faces)) == 0
    assert volume_of(shape) == pytest.approx(voxels.sum() * 0.8 * 0.8 * 2, 1e-4)
    cosines = np.sum(vertex_normals(shape.vertices, shape.faces) * (shape.vertices - CENTER), 1)
    assert np.degrees(np.arccos((cosines / radii).clip(max=1))).mean() < 4  # no terraces


def test_specks_cavities_and_pinholes_go_and_a_huge_mask_is_subsampled(tmp_path, monkeypatch):
    voxels, origin = ball(axes := np.diag([0.8, 0.8, 2]))
    voxels[0, :2, :2], voxels[7:10, 16:20, 22:26], voxels[:, 17, 15] = 1, 0, 0
    write_nrrd(tmp_path / "a.nrrd", voxels, axes, origin)
    for most, miss in (1 << 26, 1), (4000, 2):
        monkeypatch.setattr(isosurface, "MOST_VOXELS", most)
        shape = load(tmp_path / "a.nrrd")
        assert len(shape.vertices) - len(shape.faces) / 2 == 2  # one sphere
        assert np.abs(np.linalg.norm(shape.vertices - CENTER, axis=1) - RADIUS).max() < miss


def test_a_label_is_chosen_by_number_or_by_name_in_any_layer(tmp_path):
    axes, shift = np.diag([0.8, 0.8, 2]), np.array([8.0, 0, 0])
    left, right = (ball(axes, CENTER + way * shift, 5)[0] for way in (1, -1))
    whole, origin = ball(axes)
    write_nifti(tmp_path / "a.nii", np.float32(17 * left + 53 * right), axes, origin)
    fields = [
        f"Segment{at}_{field}"
        for at, (name, value, layer) in enumerate([("Left", 1, 0), ("Right", 2, 0), ("All", 1, 1)])
        for field in (f"Name:={name}", f"LabelValue:={value}", f"Layer:={layer}")
    ]
    layers = np.stack([left + 2 * right, whole], axis=-1)
    write_nrrd(segments := tmp_path / "b.seg.nrrd", layers, axes, origin, fields=fields)
    for path, label, x in [
        (tmp_path / "a.nii", 17, 38), (tmp_path / "a.nii", "17, 53", 30), (segments, 2, 22),
        (segments, "left", 38), (segments, ["All"], 30),
    ]:  # fmt: skip
        assert load(path, label=label).vertices[:, 0].mean() == pytest.approx(x, abs=0.4)
    for label, cause in [
        (None, r"3 labels: 1 \(Left\), 2 \(Right\), 1 \(All\). Choose with --label"),
        (1, "in several layers"),
        ("liver", "no label liver, only 1"),
    ]:
        with pytest.raises(InputError, match=cause):
            load(segments, label=label)
    assert (
        "closed      yes" in CliRunner().invoke(app, ["info", str(segments), "--label", "2"]).stdout
    )

    (tmp_path / "a.nii").rename(tmp_path / "a.nii.gz")
    (tmp_path / "table.csv").write_text("name,side\na,L\nb.seg.nrrd,R\n")
    table = read_specimen_table(tmp_path / "table.csv", target_files(tmp_path, []))
    assert table.sides == {tmp_path / "a.nii.gz": "left", segments: "right"}


@pytest.mark.parametrize(
    ("change", "size", "cause"),
    [
        (lambda mask: 0 * mask, SIZE, "is an empty mask"),
        (lambda mask: np.float32(0.7 * mask), SIZE, "no segmentation: .*not whole numbers"),
        (lambda mask: np.random.default_rng(0).integers(0, 99, mask.shape, np.uint8), SIZE, "scan"),
        (lambda mask: np.uint8(mask.cumsum() == 1), SIZE, "too small or thin"),
        (lambda mask: mask, (3000, 3000, 3000), "3000 x 3000 x 3000 voxels .* limit is 2 GiB"),
        (lambda mask: mask, (40, 36, 1), "no single volume"),
        (lambda mask: mask[:9], SIZE, "cut short"),
    ],
)
@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz"])
def test_what_is_no_usable_mask_is_refused_with_the_cause(tmp_path, name, change, size, cause):
    voxels, origin = ball(axes := np.diag([0.8, 0.8, 2]))
    write_nifti(tmp_path / name, change(voxels), axes, origin, size)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        load(tmp_path / name)


@pytest.mark.parametrize(
    ("body", "faces"),
    [
        (f"POLYDATA\n{POINTS}POLYGONS 1 5\n4 1 2 3 4\n", [[1, 2, 3], [1, 3, 4]]),
        (f"POLYDATA\n{POINTS}TRIANGLE_STRIPS 1 5\n4 1 2 4 3\n", [[1, 2, 4], [4, 2, 3]]),
        (f"POLYDATA\n{POINTS}", []),
        (f"UNSTRUCTURED_GRID\n{POINTS}CELLS 1 4\n3 5 3 2\nCELL_TYPES 1\n5\n", [[5, 3, 2]]),
    ],
)
def test_legacy_files_keep_their_vertices_and_their_point_data(tmp_path, body, faces):
    data = "POINT_DATA 6\nSCALARS depth float\nLOOKUP_TABLE default\n0 1 2 3 4 5\n"
    (path := tmp_path / "a.vtk").write_text(HEAD + body + data)
    shape = load(path)
    assert shape.vertices[[0, 5]].tolist() == [[9, 9, 9], [0, 0, 1]] and shape.space == "RAS"
    assert shape.faces.tolist() == faces
    assert dict(read_mesh_attributes(path))["depth"].tolist() == [*range(6)]


@pytest.mark.parametrize(
    "body",
    [
        f"POLYDATA\n{POINTS[:-9]}",
        f"UNSTRUCTURED_GRID\n{POINTS}CELLS 1 40\n3 5 3 2\nCELL_TYPES 1\n5",
    ],
)
def test_text_with_too_few_numbers_is_not_filled_up_with_zeros(tmp_path, body):
    (tmp_path / "a.vtk").write_text(HEAD + body)
    with pytest.raises(InputError, match=r"cut short: (POINTS announces 18|CELLS announces 40)"):
        load(tmp_path / "a.vtk")


def test_a_grid_of_solids_gives_its_outside(tmp_path):
    cells = "CELLS 2 10\n4 1 2 4 5\n4 2 3 4 5\nCELL_TYPES 2\n10 10\n"
    (tmp_path / "a.vtk").write_text(f"{HEAD}UNSTRUCTURED_GRID\n{POINTS}{cells}")
    shape = load(tmp_path / "a.vtk")
    assert len(shape.faces) == 6 and volume_of(shape) == pytest.approx(1 / 3)


@pytest.mark.parametrize("suffix", [".vtk", ".vtp"])
def test_written_files_come_back_exactly_and_cut_ones_are_refused(tmp_path, suffix, capfd):
    vertices, faces = shapes.moved(shapes.icosphere(4))
    vertices[3] = np.nan
    write_mesh(path := tmp_path / f"a{suffix}", vertices, faces, "RAS")
    shape = load(path)
    np.testing.assert_array_equal(shape.vertices, vertices)
    assert (shape.faces == faces).all() and shape.space == mesh_space(path) == "RAS"
    whole = path.read_bytes()
    for share in 0.1, 0.3, 0.7, 0.9:
        path.write_bytes(whole[: int(share * len(whole))])
        with pytest.raises(InputError, match=r"cut short|damaged"):
            load(path)
    assert capfd.readouterr().err == ""


def test_without_the_extra_the_message_says_how_to_get_it(tmp_path, monkeypatch):
    (tmp_path / "a.vtk").write_text(f"{HEAD}POLYDATA\n{POINTS}")
    monkeypatch.setitem(sys.modules, "cvista", None)
    with pytest.raises(InputError, match=r"a\.vtk: .*shapecorr\[medical\]"):
        load(tmp_path / "a.vtk")
