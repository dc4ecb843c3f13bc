"""A name that is typed finds the one that macOS has stored, with its accents apart."""

from pathlib import Path

import numpy as np

from shapecorr import Shape
from shapecorr.datasets.folders import companions
from shapecorr.formats.landmarks.table import read_table
from shapecorr.formats.landmarks.tps import read_tps
from shapecorr.workflows.groupwise.collection import kept_among
from shapecorr.workflows.part_choice import PartChoice

TYPED, STORED = "Cr\u00e2ne", "cra\u0302ne"


def test_a_specimen_to_keep():
    assert kept_among([Path("a.ply"), path := Path(f"{STORED}.ply")], TYPED) == [path]


def test_a_part_to_leave_out():
    shape = Shape(np.eye(3))
    shape.part_names = STORED, "jaw"
    assert PartChoice(exclude=f"{TYPED[:3]}*").among(shape)[0].ignored_parts == {STORED}


def test_a_specimen_in_a_file_of_several():
    table = read_table(f"specimen,x,y,z\nb,0,0,0\n{TYPED},1,2,3\n", STORED)
    tps = read_tps(f"LM3=1\n0 0 0\nID=b\nLM3=1\n1 2 3\nID={TYPED}\n", STORED)
    assert table.points.tolist() == tps.points.tolist() == [[1, 2, 3]]


def test_the_file_beside_a_mesh(tmp_path):
    (beside := tmp_path / f"{TYPED}.csv").touch()
    assert companions(tmp_path, [mesh := tmp_path / f"{STORED}.ply"], [".csv"]) == {mesh: beside}
