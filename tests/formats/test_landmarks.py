import csv
import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest

from shapecorr import InputError, Shape, ShapecorrWarning
from shapecorr.formats.landmarks.base import Placed
from shapecorr.formats.landmarks.combined import Configuration, combined_tps
from shapecorr.formats.landmarks.files import read_landmarks
from shapecorr.formats.landmarks.spaces import mesh_space
from shapecorr.formats.landmarks.tps import read_tps

NAN = [np.nan] * 3
POINTS = [[0.5, -1.5, 2], NAN, [1200, 0.25, 6]]
LABELS = ["nasion", "bregma", "porion, left"]
SQUARE = Shape([[0, 0, 0], [4, 0, 0], [4, 8, 0], [0, 8, 0]], [[0, 1, 2], [0, 2, 3]], name="a.ply")

ROWS = 'nasion,0.5,-1.5,2\nbregma,NA,NA,NA\n"porion, left",1200,0.25,6\n'
FCSV = """# Markups fiducial file version = 5.2
# CoordinateSystem = 0
# columns = id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID
1,0.5,-1.5,2,0,0,0,1,1,1,0,nasion,on the suture,vtkMRMLModelNode4,2,0
2,0,0,0,0,0,0,1,1,1,0,bregma,,,0,0
3,1200,0.25,6,0,0,0,1,1,1,0,"porion, left",,,2,0
"""
MARKUPS = """{"markups": [{"type": "Curve", "measurements": [{"value": 7}], "controlPoints": [
  {"label": "nasion", "position": [0.5, -1.5, 2], "description": "on the suture"},
  {"label": "bregma", "position": "", "positionStatus": "missing"},
  {"label": "porion, left", "position": [1200, 0.25, 6], "positionStatus": "defined"}]}]}"""
PICKED = """<!DOCTYPE PickedPoints>
<PickedPoints><DocumentData><DataFileName name="a.ply"/></DocumentData>
 <point y="-1.5" x="0.5" z="2" active="1" name="nasion"/>
 <point x="3" y="3" z="3" active="0" name="bregma"/>
 <point x="1200" y="0.25" z="6" name="porion, left"/>
</PickedPoints>"""
SLICER_TABLE = """label,r,a,s,defined,description
nasion,0.5,-1.5,2,1,on the suture
bregma,0,0,0,0,
"porion, left",1200,0.25,6,1,
"""
SPREADSHEET = (
    "\N{BYTE ORDER MARK}Skull 7;;;\r\n\r\nName;Z (mm);X (mm);Y (mm);SD\r\nnasion;2;0,5;-1,5;3\r\n"
    ";;;\r\nbregma;;;\r\nporion, left;6;1200;0,25;1\r\n"
)
TPS = "lm3=3\n1 -3 4\nNA NA NA\n\n2400\t0.5\t12\nID=skull\nSCALE=0,5\n"
CURVES = "LM3=1\n0.5 -1.5 2\nCURVES=1\nPOINTS=2\nNA NA NA\n1200 0.25 6\nID=b\n"
FILES = {
    "plain": ("a.csv", f"label,x,y,z\n{ROWS}", "", LABELS),
    "no header": ("a.csv", f"Skull 7\n# in mm\n{ROWS}", "", LABELS),
    "numbers alone": ("a.txt", ".5  -1.5 +2\nnan nan nan\n1.2E3 0.25 6.", "", [""] * 3),
    "from R": ("a.csv", f'"","X","Y","Z"\n{ROWS}', "", LABELS),
    "tabs": ("a.tsv", "l\tp\ts\n0.5\t-1.5\t2\nNA\tNA\tNA\n1200\t0.25\t6\n", "LPS", [""] * 3),
    "from pandas": ("a.csv", "0,1,2\n0.5,-1.5,2.0\nNA,NA,NA\n1200.0,0.25,6.0", "", [""] * 3),
    "total": ("a.csv", f"label,x,y,z\n{ROWS}Total,1200.5,-1.25,8\nMean:,600,0,4", "", LABELS),
    "units": ("a.csv", f"label,x,y,z\n,mm,mm,mm\n{ROWS}", "", LABELS),
    "notes": ("a.csv", "label,x,y,z,note\n" + ROWS.replace("\n", ",worn; see 7\n"), "", LABELS),
    "several": (
        "a.csv",
        "label,x,y,z,specimen\nchin,1,2,3,b\n" + ROWS.replace("\n", ",A.ply\n"),
        "",
        LABELS,
    ),
    "spreadsheet": ("A.CSV", SPREADSHEET, "", LABELS),
    "Slicer's table": ("a.csv", SLICER_TABLE, "RAS", LABELS),
    "fcsv": ("a.fcsv", FCSV, "RAS", LABELS),
    "fcsv in LPS": ("a.fcsv", FCSV.replace("m = 0", "m = LPS"), "LPS", LABELS),
    "Slicer 3": (
        "a.fcsv",
        f"# version = 2\n# columns = label,x,y,z,sel,vis\n{ROWS}",
        "RAS",
        LABELS,
    ),
    "markups": ("a.mrk.json", MARKUPS, "LPS", LABELS),
    "pp": ("a.pp", PICKED, "", LABELS),
    "tps": ("a.tps", TPS, "", [""] * 3),
    "tps with curves": ("a.tps", CURVES, "", [""] * 3),
    "tps of several": ("all.tps", f"LM3=1\n1 1 1\nID=b\n{TPS}IMAGE=C:\\A.ply\n", "", [""] * 3),
}


@pytest.fixture
def read(tmp_path):
    def write_and_read(name, text):
        (tmp_path / name).write_bytes(text.encode())
        return read_landmarks(tmp_path / name, SQUARE)

    return write_and_read


def placed(points):
    return Placed("b", np.array(points, float), np.full(len(points), -1), np.zeros((3, 3)))


@pytest.mark.parametrize(("name", "text", "space", "labels"), FILES.values(), ids=FILES)
def test_each_format_is_read_and_writes_what_it_reads(read, name, text, space, labels):
    file = read(name, text)
    np.testing.assert_array_equal(file.points, POINTS)
    assert (file.space, file.labels) == (space, labels)

    others = [NAN, [-1e-5, 123456.789, 0], [7, 8, 9.5]]
    again = read(name, file.text_for(placed(others)))
    np.testing.assert_array_equal(again.points, others)
    assert (again.space, again.labels) == (space, labels)


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("spreadsheet", "Name;Z (mm);X (mm);Y (mm)\nnasion;2;0,5;-1,5\nbregma;NA;NA;NA\n"),
        ("no header", ROWS),
        ("Slicer's table", SLICER_TABLE),
        ("tps", "LM3=3\n0.5 -1.5 2\nNA NA NA\n1200 0.25 6\nID=b\n"),
        ("tps with curves", CURVES),
    ],
)
def test_conventions_are_kept(read, kind, expected):
    assert read(*FILES[kind][:2]).text_for(placed(POINTS)).startswith(expected)


def test_other_programs_find_what_they_look_for(read):
    def written(kind):
        return read(*FILES[kind][:2]).text_for(placed(POINTS))

    (markup,) = json.loads(written("markups"))["markups"]
    assert (markup["type"], markup["coordinateSystem"]) == ("Curve", "LPS")
    assert "measurements" not in markup
    statuses = [point["positionStatus"] for point in markup["controlPoints"]]
    assert statuses == ["defined", "missing", "defined"]

    _, space, _, first, second, _ = csv.reader(written("fcsv").splitlines())
    assert space == ["# CoordinateSystem = RAS"]
    assert ",".join(first[1:]) == "0.5,-1.5,2,0,0,0,1,1,1,0,nasion,on the suture,,2,0"
    assert second[14] == "0"

    assert [point.get("active") for point in ElementTree.fromstring(written("pp"))] == list("101")


def test_wrap_weighs_the_first_two_corners(read):
    file = read("a.json", "[[0, 1, 0], [1, 0.25, 0.5]]")
    assert file.points.tolist() == [[0, 0, 0], [2, 6, 0]]
    assert read("a.txt", '{"chin": [0, 0, 1]}').labels == ["chin"]

    weights = np.array([[0.5, 0.125, 0.375], [0, 1, 0]])
    whole = Placed("b", np.zeros((2, 3)), np.array([9, 4]), weights)
    assert json.loads(file.text_for(whole)) == [[9, 0.5, 0.125], [4, 0, 1]]
    lacking = whole._replace(points=np.array([NAN, [0, 0, 0]]))
    assert json.loads(file.text_for(lacking)) == {"2": [4, 0, 1]}
    with pytest.raises(InputError, match="point cloud"):
        file.text_for(whole._replace(faces=np.array([-1, -1])))


def test_a_label_like_a_formula_stays_text_and_comes_back(read):
    text = read("a.csv", "label,x,y,z\n=1+1,1,2,3\n#2,4,5,6").text_for(placed([[-1, 0, 0]] * 2))
    assert text.splitlines()[1] == "'=1+1,-1,0,0"
    assert read("a.csv", text).labels == ["=1+1", "#2"]


def test_a_second_list_of_markups_is_not_dropped_in_silence(read):
    with pytest.warns(ShapecorrWarning, match="2 lists"):
        read("a.mrk.json", MARKUPS[:-2] + ", {}]}")


@pytest.mark.parametrize(
    ("header", "space"),
    [("comment SPACE=RAS\n", "RAS"), ("comment 3D Slicer output. SPACE=LPS\n", "LPS"), ("", "LPS")],
)
def test_a_mesh_is_in_lps_unless_it_says_otherwise(tmp_path, header, space):
    (tmp_path / "a.ply").write_text(f"ply\nformat ascii 1.0\n{header}end_header\n")
    assert mesh_space(tmp_path / "a.ply") == space


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.ply", "ply", "no landmark suffix"),
        ("a.csv", "", "no landmark with a position"),
        ("a.csv", "label,x,y,z\nchin,NA,NA,NA", "no landmark with a position"),
        ("a.csv", f"label,x,y,z\n{ROWS}chin,1,,3", "line 5.*not three numbers"),
        ("a.csv", f"label,x,y,z\n{ROWS}chin,1,2", "line 5.*columns"),
        ("a.csv", "label,x,y,z\nchin,1,5,2,5,3,5", "decimal commas"),
        ("a.csv", "label;x;y;z\nchin;1,200;2.5;3", "one decimal mark"),
        ("a.csv", "x,y,z\n1,2,3\n,,\n4,5,6\n", "line 3 may be an empty row or a missing"),
        ("a.csv", f"chin,,,\n{ROWS}", "title or a missing landmark"),
        ("a.csv", "0,1,2\n3,4,5", "line 1 may be coordinates, or numbers the columns"),
        ("a.csv", "specimen,x,y,z\nb,1,2,3\nc,1,2,3", "2 specimens, and none of them called a"),
        ("a.csv", ROWS + ROWS, "line 4 starts the same labels again"),
        ("a.csv", "1,2,3,4,5,6", "6 columns"),
        ("a.csv", "x,y,z,x,y,z\n1,2,3,4,5,6", "twice"),
        ("a.fcsv", FCSV.replace("m = 0", "m = 2"), "coordinate system is '2'"),
        ("a.tps", "LM=1\n1 2", "2D"),
        ("a.tps", "LM3=2\n1 2 3", "declares 2 points and has 1"),
        ("a.tps", TPS + TPS, "2 specimens, and none of them with ID=a"),
        ("a.pp", PICKED[:-9], "not whole XML"),
        ("a.mrk.json", MARKUPS[:-9], "not whole JSON"),
        ("a.mrk.json", '{"markups": []}', "controlPoints"),
        ("a.mrk.json", MARKUPS.replace(", 6]", "]"), "control point 3"),
        ("a.json", "[[2, 0, 0]]", "triangle 2, but a.ply has 2"),
        ("a.json", "[[1, 2.5, 3]]", r"not \[triangle, u, v\]"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(read, name, text, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read(name, text)


def test_a_skipped_point_stays_skipped_and_a_lost_one_is_left_to_place(read):
    lacking = placed([NAN, NAN, [1, 2, 3]])
    (markup,) = json.loads(read("a.mrk.json", MARKUPS).text_for(lacking))["markups"]
    assert [p["positionStatus"] for p in markup["controlPoints"][:2]] == ["undefined", "missing"]
    text = read("a.fcsv", FCSV.replace("bregma,,,0", "bregma,,,3")).text_for(lacking)
    assert [row[14] for row in csv.reader(text.splitlines()[3:])] == ["0", "3", "2"]


@pytest.mark.parametrize("name", ["femur_SCALED", "POINTS=3", "two\nCURVES", "IMAGE 7"])
def test_no_name_looks_like_a_key_to_geomorph(read, name):
    """It takes any line that holds one of these words for that key's line."""
    rest = np.array(POINTS), None, False, True, None, None
    specimens = [Configuration(each, *rest) for each in (name, "LM1")]
    text = combined_tps(specimens, [2])
    found = re.findall("SCALE|IMAGE|CURVES|POINTS|ID=.*=", text)
    assert found == ["CURVES", "POINTS"] * 2
    assert text.endswith("ID=LM1\n")
    np.testing.assert_array_equal(read_tps(text, name).points, POINTS)
    assert read_tps(text, name).curves == [2]
