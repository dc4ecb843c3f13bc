import numpy as np
import pytest

from shapecorr import InputError, ShapecorrWarning
from shapecorr.formats.tables.vertex_tables import read_vertex_table


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, count=None):
        path = tmp_path / "table.csv"
        path.write_bytes(text.encode())
        return {name: values.tolist() for name, values in read_vertex_table(path, count)}

    return write_and_read


@pytest.mark.parametrize(
    "text",
    [
        "depth,zone\n0.5,1\n-2,7\n",
        "\ufeff2024 survey\r\n\r\ndepth;zone\r\n0,5;1\r\n;\r\n-2;7",
        '"depth", "zone"\n"0.5", "1"\n"-2", "7"\n',
        "# depth zone\n  5e-1   1\n# the last\n -2.0   7\n",
        "depth\tzone\t\n0,5\t1\t\n\N{MINUS SIGN}2\t7\t\n",
        "depth,zone\nmm,-\n0.5,1\n-2,7\n",
        "sep=,\ndepth,zone\n0.5,1\n-2,7\n",
        ",depth,zone\n1,-2,7\n0,0.5,1\n",
    ],
)
def test_every_way_to_save_a_table(read, text):
    assert read(text) == {"depth": [0.5, -2], "zone": [1, 7]}


def test_a_table_without_a_header_is_called_after_its_file(read):
    assert read("3\n4\n") == read("sep=,\n3\n4\n") == {"table": [3, 4]}
    assert read("0.5,1\n2,3\n") == {"table": [[0.5, 1], [2, 3]]}


def test_a_header_tells_a_decimal_comma_from_two_columns(read):
    assert read("depth\n0,5\n1,25\n") == {"depth": [0.5, 1.25]}
    assert read("a,b\n0,5\n1,25\n") == {"a": [0, 1], "b": [5, 25]}


@pytest.mark.parametrize(
    "text",
    [
        "zone,name\n1,arm\n2,leg\n",
        "Scan 7\nname,zone\narm,1\nleg,2\n",
        "name zone\narm 1\nleg 2\n",
        'zone,note\n1,2nd try\n2,"worn, see above"\n',
    ],
)
def test_a_column_of_words_is_passed_over_with_a_warning(read, text):
    with pytest.warns(ShapecorrWarning, match="columns of words"):
        assert read(text) == {"zone": [1, 2]}


def test_the_header_that_pandas_makes_up_is_no_vertex(read):
    columns = {"table_0": [0.5, -2], "table_1": [1, 7]}
    assert read(",0,1\n0,0.5,1\n1,-2,7\n") == read("0,1\n0.5,1\n-2,7\n", 2) == columns
    assert read(",0\n0,3\n1,4\n") == read("0\n3\n4\n", 2) == {"table": [3, 4]}
    assert read("0\n3\n4\n", 3) == {"table": [0, 3, 4]}


def test_missing_values_stay_missing(read):
    assert np.isnan(read("a,b\n#N/A,1\n,2\nNA,3\n")["a"]).tolist() == [True] * 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,5\n1,25\n", "could be two numbers"),
        ("a,b\n1.5,2\n3\n", "line 3.*has 1 cells"),
        ("a,b\n1,arm\n2,3\n", "line 2.*'arm' where a number belongs"),
        ('a,b\n"1,234",2.5\n', "line 2.*thousands"),
        ('"3"\n"1,200"\n', "line 2.*thousands"),
        ("zone\n3\n1,200\n", "line 3.*thousands"),
        ("arm\nleg\n", "no rows of numbers"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
