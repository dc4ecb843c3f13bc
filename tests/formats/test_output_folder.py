from pathlib import Path

import pytest

from shapecorr.errors import InputError
from shapecorr.formats.output_folder import OutputFolder

YOURS = "is not as shapecorr wrote it"
# How release 0.1 began them.
RELEASED = [
    {
        "all.csv": "specimen,label,x,y,z,confidence,mirrored,reliable\r\nb,tip,",
        "all.tps": "LM3=5\n",
        "aligned/specimens/b.ply": "ply\nformat binary_little_endian 1.0\nelement vertex 3\n",
    },
    {"summary.json": '{\n  "protocol": {\n    "name"', "curves.pdf": "%PDF-1.4"},
    {
        "summary.json": '{\n  "dataset": "cora",\n  "arch": "gcn",\n  "runs": 1,',
        "runs.csv": "seed,epochs,validation,test\r\n",
    },
]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def place(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text.encode())


def test_what_we_wrote_is_replaced_even_after_the_folder_moved():
    OutputFolder("out").write_all({"a.csv": "1", "deep/b.csv": "2"})
    OutputFolder(Path("out").rename("moved")).write_all({"a.csv": "3", "deep/b.csv": "4"})
    assert Path("moved/deep/b.csv").read_text() == "4"


@pytest.mark.parametrize("name", ["edited.csv", "added.csv"])
def test_a_file_of_the_users_is_kept_and_nothing_else_is_written(name):
    OutputFolder(".").write_all({"edited.csv": "1", "other.csv": "2"})
    place({name: "mine"})
    with pytest.raises(InputError, match=YOURS):
        OutputFolder(".").write_all({"other.csv": "3", name: "4"})
    assert (Path(name).read_text(), Path("other.csv").read_text()) == ("mine", "2")


def test_an_input_is_kept_though_we_wrote_it():
    OutputFolder(".").write("mean.ply", "1")
    with pytest.raises(InputError, match="is also an input"):
        OutputFolder(".", [Path("mean.ply").absolute()]).write("mean.ply", "2")


@pytest.mark.parametrize("files", RELEASED)
def test_a_folder_of_the_first_release_is_ours_over_several_runs(files):
    place(files | {"report.html": "<!DOCTYPE html><title>Mine</title>"})
    for name in files:
        OutputFolder(".").write(name, "new")
    with pytest.raises(InputError, match=YOURS):
        OutputFolder(".").check("report.html")


def test_a_file_that_merely_has_our_format_is_the_users():
    place({"all.tps": RELEASED[0]["all.tps"]})
    with pytest.raises(InputError, match=YOURS):
        OutputFolder(".").check("all.tps")
