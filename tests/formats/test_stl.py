import struct

import pytest

from shapecorr.errors import InputError
from shapecorr.formats.meshes.files import load


@pytest.fixture
def read(tmp_path):
    def write_and_load(text):
        path = tmp_path / "mesh.stl"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load(path)

    return write_and_load


CORNERS = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
FACET = (
    "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\n"
)


def binary(header=b"", count=2):
    facet = struct.pack("<12fH", 0, 0, 1, *CORNERS[0], *CORNERS[1], *CORNERS[2], 0)
    return struct.pack("<80sI", header, count) + 2 * facet


@pytest.mark.parametrize(
    "data",
    [
        binary(),
        binary(b"solid part\nfacet".ljust(80)),
        binary() + b"\r\n",
        f"solid\n{FACET}{FACET}endsolid",
        f"solid vertex\n{FACET}endsolid vertex\nsolid b\n{FACET}end solid b\n".upper(),
    ],
)
def test_each_facet_keeps_its_own_vertices(read, data):
    shape = read(data)
    assert shape.vertices.tolist() == 2 * CORNERS
    assert shape.faces.tolist() == [[0, 1, 2], [3, 4, 5]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (binary(b"solid")[:-1], "cut short"),
        (binary(count=2**32 - 1), "cut short"),
        (binary(count=0), "damaged"),
        (binary(count=0)[:84], "no vertices"),
        (f"solid\n{FACET}", "cut short"),
        (f"solid\n{FACET}endsolid".replace("vertex 1 0 0\n", ""), "line 2.*three vertices"),
        (f"solid\n{FACET}endsolid".encode("utf-16"), "UTF-16"),
    ],
)
def test_bad_files_are_explained(read, data, message):
    with pytest.raises(InputError, match=message):
        read(data)
