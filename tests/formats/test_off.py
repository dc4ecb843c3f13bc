import pytest

from shapecorr.errors import InputError
from shapecorr.formats.meshes.files import load


@pytest.fixture
def read(tmp_path):
    def write_and_load(text):
        path = tmp_path / "mesh.off"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load(path)

    return write_and_load


TRIANGLE = "0 0 0\n1 0 0\n0 1 0\n"


@pytest.mark.parametrize(
    "text",
    [
        f"OFF\n3 1 0\n{TRIANGLE}3 2 0 1",
        f"OFF 3 1 3\n{TRIANGLE}3 2 0 1",
        f"  OFF3 1 0 # glued\n{TRIANGLE}3 2 0 1",
        f"# first\n\nOFF\n# second\n3 1\n{TRIANGLE}3 2 0 1 0.5 0.5 0.5",
        f"OFF\n3 1 3\n{TRIANGLE}3 2 0 1\n0 1\n1 2\n2 0\n",
        "COFF\n3 1 0\n0 0 0 9 9 9 9\n1 0 0 9 9 9#grey\n0 1 0 9 9 9\n3 2 0 1",
        "NOFF\n3 1 0\n0 0 0 0 0 1\n1 0 0 0 0 1\n0 1 0 0 0 1\n3 2 0 1",
    ],
)
def test_every_way_to_write_a_triangle(read, text):
    shape = read(text)
    assert shape.vertices.tolist() == [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
    assert shape.faces.tolist() == [[2, 0, 1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("OFF\n", "cut short"),
        (f"OFF\n{10**7} 1 0\n{TRIANGLE}", "cut short"),
        (f"OFF\n3 0 0\n{TRIANGLE}3 0 1 2", "damaged"),
        (f"OFF\n3 -1 0\n{TRIANGLE}", "negative"),
        (f"OFF\n3 1 0\n{TRIANGLE}4 0 1 2", "line 6.*corners"),
        (f"OFF\n3 1 0\n{TRIANGLE}3 1 2 3", "uses vertex 3"),
        ("4OFF\n1 0 0\n1 1 1 1", "three-dimensional"),
        ("OFF BINARY\n\0\0\0\1", "text OFF"),
    ],
)
def test_bad_files_are_explained(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
