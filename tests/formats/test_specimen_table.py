from pathlib import Path

import pytest

from shapecorr import InputError
from shapecorr.formats.tables.specimens import SpecimenTable, read_specimen_table

A, B, C = MESHES = [Path("bones", name) for name in ("a1.ply", "B 2.obj", "c.3.ply")]
EXPECTED = SpecimenTable({A: "left", B: "right"}, {"genus": {A: "Homo sp", C: "Pan"}})


def read(tmp_path, text):
    (tmp_path / "table.csv").write_text(text)
    return read_specimen_table(tmp_path / "table.csv", MESHES)


@pytest.mark.parametrize(
    "text",
    [
        "name,side,genus\na1,left,Homo sp\nB 2,right,\nc.3,,Pan\n",
        "Bones, 2019;;\n;;\ngenus;SIDE;Catalogue\nHomo sp;L;A1.PLY\n\nNA;R;b 2\nPan;?;c.3.ply",
        '"","file","side","genus"\n"1","D:\\x\\a1.ply","l","Homo sp"\n2,x/B 2.obj,r,NA\n3,c.3,,Pan',
        "# specimen\tside\tgenus\na1\tLeft\tHomo sp\n# lost\nB 2\tRight\nc.3\tunknown\tPan\n",
    ],
)
def test_the_table_is_the_same_however_it_was_saved(text, tmp_path):
    assert read(tmp_path, text) == EXPECTED


def test_headings_may_be_the_users_own_and_specimens_may_lack_a_row(tmp_path):
    table = read(tmp_path, "My bones\nbone,mass\na1,3.5\n")
    assert table == SpecimenTable({}, {"mass": {A: "3.5"}})


@pytest.mark.parametrize(
    ("stems", "text"),
    [
        ("abc", "name,side,paired_with\na,left,b\nb,right,a\nc,,c\n"),
        ("abc", "paired_with,side,Specimen\nb,left,a\na,right,b\nTotal,2,\n"),
        ("123", "name,side,scan_order\n1,left,2\n2,right,1\n"),
        ("123", "id,name,side\n1,2,right\n2,1,left\n"),
        ("123", ",bone,side\n1,2,right\n2,1,left\n"),
        ("abc", "name,file,side\nHomo,a.ply,left\nPan,b.ply,right\n"),
    ],
)
def test_the_heading_says_which_column_holds_the_names(stems, text, tmp_path):
    (tmp_path / "table.csv").write_text(text)
    meshes = [Path(f"{stem}.ply") for stem in stems]
    sides = read_specimen_table(tmp_path / "table.csv", meshes).sides
    assert sides == {meshes[0]: "left", meshes[1]: "right"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,side\na11,L\nB 2,R\n", "line 2 names 'a11', which is not among .* such as a1"),
        ("bone,mass\nx,1\nB 2,2\ny,3\n", "line 2 names 'x', .* 2 rows do in all"),
        ("bone,side,twin\na1,L,B 2\nB 2,R,a1\n", "line 2 names one specimen in column 1 and anot"),
        ("name,side,twin\na1,L,B 2\nB 2,R,a1\nc3,R,c.3\n", "line 4 names 'c3'"),
        ("name,side\nx,L\n", "names none of the specimens"),
        ("a1,L\nB 2,R\n", "line 1 is a specimen, with no header"),
        ("name,side\na1,L\nA1.ply,R\n", "line 3 names a1 again, after line 2"),
        ("name,side\na1,upper\n", "line 2 has the side 'upper'"),
        ("name,site\na1,Kent, UK\nB 2,Fife\nc.3,Bute\n", "line 2 has more cells"),
    ],
)
def test_a_mistake_is_named(text, cause, tmp_path):
    with pytest.raises(InputError, match=f"table.csv: {cause}"):
        read(tmp_path, text)
