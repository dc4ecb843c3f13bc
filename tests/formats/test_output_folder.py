import hashlib
from pathlib import Path

import pytest

from shapecorr.errors import InputError, ShapecorrWarning
from shapecorr.formats.output_folder import DefaultName, OutputFile, OutputFolder
from tests.faults import kill_at_file_operation, suffers, visible

YOURS = "is not as shapecorr wrote it"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(files, command="atlas"):
    OutputFolder("out", command=command).write_all(files)


def test_what_we_wrote_is_replaced_even_after_the_folder_moved():
    run({"a.csv": "1", "deep/b.csv": "2"})
    OutputFolder(Path("out").rename("moved")).write_all({"a.csv": "3", "deep/b.csv": "4"})
    assert visible("moved") == {"a.csv": b"3", "deep/b.csv": b"4"}


@pytest.mark.parametrize("name", ["edited.csv", "added.csv"])
def test_a_file_of_the_users_is_kept_and_nothing_else_changes(name):
    run({"edited.csv": "1", "other.csv": "2", "stale.csv": "3"})
    Path("out", name).write_text("mine")
    before = visible()
    with pytest.raises(InputError, match=YOURS):
        run({"other.csv": "4", name: "5"})
    assert visible() == before


def test_an_input_is_kept_though_we_wrote_it():
    run({"mean.ply": "1"})
    outputs = OutputFolder("out", [Path("out/mean.ply").absolute()], command="atlas")
    with pytest.raises(InputError, match="is also an input"):
        outputs.check("mean.ply")
    outputs.write_all({"other.ply": "2"})
    assert visible().keys() == {"mean.ply", "other.ply"}


def test_only_the_unedited_leftovers_of_the_same_command_are_removed():
    run({"stale": "1", "edited": "2", "shared": "3"})
    run({"theirs": "4", "shared": "5"}, "validate")
    Path("out/edited").write_text("mine")
    Path("out/my copy").write_text("1")
    with pytest.warns(ShapecorrWarning, match="edited: is no part of this run"):
        run({"new": "6"})
    assert visible().keys() == {"edited", "my copy", "new", "shared", "theirs"}


def test_a_run_that_goes_on_keeps_what_holds_and_shows_no_other_earlier_file():
    run({"done": "1", "outdated": "2", "later": "3"})
    with pytest.raises(KeyboardInterrupt), OutputFolder("out", command="atlas") as outputs:
        outputs.keep("done")
        outputs.write("outdated", "4")
        outputs.publish()
        outputs.write("later", "5")
        raise KeyboardInterrupt
    assert visible() == {"done": b"1", "outdated": b"4"}


def test_a_kill_at_any_moment_leaves_files_of_one_run_and_the_next_clears_up():
    def numbered(number, names):
        outputs = OutputFolder("out", command="atlas")
        inner = outputs.subfolder("inner", "landmarks")
        with outputs:
            for name in names:
                inner.write(name, f"{number}{name}")
                outputs.write(name, f"{number}{name}")

    count, seen, killed = 0, set(), True
    while killed:
        numbered(1, "abz")
        assert visible().keys() == {*"abz", "inner/a", "inner/b", "inner/z"}
        assert not [*Path("out").rglob(".partial*")]
        fault = kill_at_file_operation(count, events=("os.rename", "os.remove"))
        killed = suffers(fault, lambda: numbered(2, "acz"))
        (number,) = {content[:1] for content in visible().values()}
        assert "z" not in visible() or len(visible()) == 6
        seen.add((number, len(visible())))
        count += 1
    assert len(seen) == 12


def test_a_ledger_of_digests_alone_still_vouches_for_its_files():
    Path("out/.shapecorr").mkdir(parents=True)
    digest = hashlib.sha256(b"old").hexdigest()
    Path("out/.shapecorr/written.txt").write_text(f"\nshapecorr ledger 1: the SHA-256\n{digest}")
    Path("out/a").write_text("old")
    run({"a": "new"})
    assert visible() == {"a": b"new"}


def test_only_a_name_that_the_user_gave_replaces_their_file():
    Path("a.obj").write_text("mine")
    with pytest.raises(InputError, match=YOURS):
        OutputFile(DefaultName("a.obj"))
    OutputFile("a.obj").write_all({"a.obj": "1"})
    assert [path.name for path in Path().iterdir()] == ["a.obj"]
    Path("a.mtl").write_text("mine")
    with pytest.raises(InputError, match=YOURS):
        OutputFile("a.obj").write_all({"a.obj": "2", "a.mtl": "3"})
    for content in "45":
        OutputFile(DefaultName("b.obj")).write_all({"b.obj": content})
    assert visible(".") == {"a.obj": b"1", "a.mtl": b"mine", "b.obj": b"5"}
