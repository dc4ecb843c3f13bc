import os
import struct

import pytest

from shapecorr.errors import InputError
from shapecorr.formats.meshes.files import load


@pytest.fixture
def read(tmp_path):
    def write_and_load(text):
        path = tmp_path / "mesh.ply"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load(path)

    return write_and_load


ENCODINGS = {"ascii": None, "binary_little_endian": "<", "binary_big_endian": ">"}
VERTICES = [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [2, 0.5, -3]]


def crowded(encoding, polygons):
    """A file with other elements, lists and scalars on every side of its geometry."""
    header = (
        f"ply\nformat {encoding} 1.0\ncomment end_header\nobj_info none\n"
        "element camera 1\nproperty list int short pixels\n"
        "element vertex 5\nproperty uchar red\nproperty double z\nproperty float32 x\n"
        f"property float y\nelement edge 0\nproperty int a\nelement face {len(polygons)}\n"
        "property short flags\nproperty list uchar float texcoord\n"
        "property list ushort uint vertex_index\nproperty uchar red\nend_header\n"
    )
    records = [("i2h", 2, 640, 480)]
    records += [("Bdff", 10, z, x, y) for x, y, z in VERTICES]
    for polygon in polygons:
        size = len(polygon)
        records.append((f"hB{size}fH{size}IB", -1, size, *[0.5] * size, size, *polygon, 7))
    if order := ENCODINGS[encoding]:
        return header.encode() + b"".join(struct.pack(order + row[0], *row[1:]) for row in records)
    return (header + "\n".join(" ".join(map(str, row[1:])) for row in records)).encode()


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(
    ("polygons", "triangles"),
    [
        ([], []),
        ([[0, 1, 2], [4, 2, 1]], [[0, 1, 2], [4, 2, 1]]),
        ([[0, 1, 2, 3], [4, 2, 1]], [[0, 1, 2], [0, 2, 3], [4, 2, 1]]),
        ([[4, 2, 1], [], [0, 1, 2, 3]], [[4, 2, 1], [0, 1, 2], [0, 2, 3]]),
    ],
)
def test_geometry_is_found_among_other_properties(read, encoding, polygons, triangles):
    shape = read(crowded(encoding, polygons))
    assert shape.vertices.tolist() == VERTICES
    assert shape.faces.tolist() == triangles


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_binary_data_may_start_with_a_line_feed(read, line_end):
    header = b"ply\nformat binary_big_endian 1.0\ncomment \xe9\nelement vertex 1\n"
    header += b"property uchar x\nproperty uchar y\nproperty uchar z\nend_header\n"
    assert read(header.replace(b"\n", line_end) + b"\n\r\n").vertices.tolist() == [[10, 13, 10]]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"vertex 5", b"vertex 9999999", "cut short"),
        (b"face 2", b"face 3", "cut short"),
        (b"face 2", b"face 1", "damaged"),
        (b"vertex 5", b"vertex -5", "header line 7"),
        (b"double z", b"quad z", "header line 9"),
        (b"double z", b"double w", "x, y and z"),
        (b"vertex_index", b"corners", "vertex_indices"),
        (b"element face", b"element tristrips", "strips"),
    ],
)
def test_bad_headers_are_explained(read, encoding, old, new, message):
    with pytest.raises(InputError, match=message):
        read(crowded(encoding, [[0, 1, 2, 3], [4, 2, 1]]).replace(old, new))


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_an_index_past_the_last_vertex_is_refused(read, encoding):
    with pytest.raises(InputError, match="uses vertex 5"):
        read(crowded(encoding, [[0, 1, 5]]))


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_no_cut_goes_unnoticed(tmp_path, encoding):
    data = crowded(encoding, [[0, 1, 2, 3], [4, 2, 1]])
    (path := tmp_path / "mesh.ply").write_bytes(data)
    for length in reversed(range(data.index(b"\nend_header"), len(data))):
        os.truncate(path, length)
        with pytest.raises(InputError):
            load(path)
