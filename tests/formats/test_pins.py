import pytest

from shapecorr.errors import InputError
from shapecorr.formats.tables.pins import read_pins

PIN = [0.5, -1.5, 2, 1200, 0.25, 6]
ROW = "0.5,-1.5,2,1200,0.25,6\n"


@pytest.fixture
def read(tmp_path):
    def write_and_read(text):
        (tmp_path / "pins.csv").write_bytes(text.encode())
        return read_pins(tmp_path / "pins.csv").tolist()

    return write_and_read


@pytest.mark.parametrize(
    ("heading", "row"),
    [
        ("", ROW),
        ("\N{BYTE ORDER MARK}ax,ay,az,bx,by,bz\r\n", ROW.replace("\n", "\r\n")),
        ("Pins for scan 7\n\n", f"{ROW},,,,,\n#{ROW}"),
        ("sep=;\nAX;AY;AZ;BX;BY;BZ\n", "0,5;\N{MINUS SIGN}1,5;2;1200;0,25;6;\n"),
        ("", " .5  -1.5 +2 1.2E3 0.25 6.\n"),
        ("", '"0.5"\t"-1.5"\t"2"\t"1200"\t"0.25"\t"6"\n'),
        ("# bx,by,bz,ax,ay,az\n", "1200,0.25,6,0.5,-1.5,2\n"),
        ("label,a_x,a_y,a_z,b_x,b_y,b_z\n", f"nasion,{ROW}"),
        (",ax,ay,az,bx,by,bz\n", f"0,{ROW}"),  # pandas writes its index first
        (",0,1,2,3,4,5\n", f"0,{ROW}"),
        ("0,1,2,3,4,5\n", ROW.replace("6", "6.0")),
        ("bx,by,bz,ax,ay,az\n", "1200\t0.25\t6\t0.5\t-1.5\t2\n"),
    ],
)
def test_as_spreadsheets_and_people_write_them(read, heading, row):
    assert read(heading + 2 * row) == [PIN, PIN]


@pytest.mark.parametrize(
    "row",
    [
        "1,2",
        "1,2,3,4,5",
        "1,2,3,4,5,6,7",
        ",2,3,4,5,6",
        "#N/A,2,3,4,5,6",
        "#DIV/0!,2,3,4,5,6",
        "nan,nan,nan,nan,nan,nan",
        "0,5,1,5,2,5,3,5,4,5,5,5",
        "1.200,5;2;3;4;5;6",
    ],
)
@pytest.mark.parametrize("before", [0, 1])
def test_a_damaged_row_is_never_passed_over(read, row, before):
    with pytest.raises(InputError, match=rf"pins.csv: line {before + 1} .* is not six numbers"):
        read(f"{before * ROW}{row}\n{ROW}")


@pytest.mark.parametrize("text", ["", "ax,ay,az,bx,by,bz\n"])
def test_no_pins(read, text):
    with pytest.raises(InputError, match="holds no pins"):
        read(text)
