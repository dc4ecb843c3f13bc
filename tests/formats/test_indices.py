import numpy as np
import pytest

from shapecorr.errors import InputError
from shapecorr.formats.tables.indices import read_indices, write_indices


@pytest.fixture
def read(tmp_path):
    def write_and_read(text):
        path = tmp_path / "map.txt"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_indices(path).tolist()

    return write_and_read


def test_written_as_one_number_a_line(tmp_path):
    write_indices(tmp_path / "map.txt", np.array([12, -1, 1500]))
    assert (tmp_path / "map.txt").read_bytes() == b"12\n-1\n1500\n"


@pytest.mark.parametrize(
    "text",
    [
        "12\n-1\n1500\n",
        "\N{BYTE ORDER MARK}12\r\n-1\r\n1500",
        "12\r-1\r1500\r",
        "   1.2000000e+01\n  -1.0000000e+00\n   1.5000000e+03\n",  # MATLAB's save -ascii
        "12 -1 1500\n\n",
        "from,to\n2,1500\n0,12\n1,-1\n",
        "Target;Source\n12;0\n-1;1\n1500;2\n",
        "1 13\n2 0\n3 1501\n",  # from MATLAB, which counts from 1
        ",0\n0,12\n1,-1\n2,1500\n",  # from pandas
        "0,1\n0,12\n1,-1\n2,1500\n",
        "12,-1,1500",
        '"12"\n"-1"\n"1500"\n',
        "12;\n\N{MINUS SIGN}1;\n1500\N{NO-BREAK SPACE};\n;\n",
        "Map of scan 7\n\nindex\n12\n-1\n1500\n",
        "#!header\n# 3 rows\n12 # nose\n% MATLAB\n-1\n#nan\n1500\n",
    ],
)
def test_as_programs_and_people_write_them(read, text):
    assert read(text) == [12, -1, 1500]


@pytest.mark.parametrize("value", ["NaN", "-inf", "NA", "n/a", "None", "#N/A", "#DIV/0!", "#NAME?"])
@pytest.mark.parametrize("line", [1, 2, 3])
def test_a_missing_value_is_never_taken_for_a_title_or_comment(read, value, line):
    rows = ["4", "5"]
    rows.insert(line - 1, value)
    with pytest.raises(InputError, match=rf"map.txt: line {line} holds .* -1 for no match"):
        read("\n".join(rows))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no vertex numbers"),
        ("index\n", "holds no vertex numbers"),
        ("from,to,score\n0,4,1\n1,5,1\n", "line 2 has other columns"),
        ("12\n1,500\n", "line 2 has other columns"),
        ("1,500\n12\n", "line 2 has other columns"),
        ("1,500\n1,200\n", "its first column does not list every vertex once"),
        ("0,#N/A\n1,5\n2,6\n", "line 1 holds '#N/A'"),
        ("0 4\n2 5\n", "its first column does not list every vertex once"),
        ("# map\n3\n\n1.5\n", "line 4 holds '1.5'"),
        ("3\n1e12\n", "line 2 holds '1e12'"),
        ("3\n4x\n", "line 2 holds '4x'"),
        ("3\n4\n".encode("utf-16"), "is not UTF-8"),
    ],
)
def test_refusals_name_the_cause(read, text, cause):
    with pytest.raises(InputError, match=f"map.txt: {cause}"):
        read(text)


def test_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"absent\.vts: cannot be read"):
        read_indices(tmp_path / "absent.vts")


@pytest.mark.parametrize("text", ["0 4\n1 -1\n", "1 5\n2 -1\n", "5\n-1\n"])
def test_pairs_are_counted_as_a_single_column_would_be(tmp_path, text):
    (tmp_path / "a.vts").write_text(text)
    assert read_indices(tmp_path / "a.vts", base=1).tolist() == [5, -1]


@pytest.mark.parametrize("first", ["NaN,2", "#DIV/0!,2", "about 0,2"])
def test_a_damaged_first_pair_does_not_make_the_rest_count_from_one(read, first):
    with pytest.raises(InputError, match=r"line 2 .* damaged row for vertex 0"):
        read(f"source,target\n{first}\n1,3\n2,0\n3,1\n")
