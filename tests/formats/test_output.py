import errno

import pytest

from shapecorr.errors import InputError, ShapecorrError
from shapecorr.formats.output import check_output, whole_file, write_whole


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old.txt").write_text("old")
    return tmp_path / "old.txt"


@pytest.mark.parametrize("folder", [False, True])
def test_checking_creates_nothing(tmp_path, folder):
    path = tmp_path / "new" / "deeper" / "out"
    assert check_output(str(path), folder=folder) == path
    assert not any(tmp_path.iterdir())


def test_unwritable_places(old):
    with pytest.raises(InputError, match="is a folder"):
        check_output(old.parent)
    with pytest.raises(InputError, match="is a file"):
        check_output(old, folder=True)
    with pytest.raises(InputError, match="cannot be written"):
        check_output(old / "map.txt")
    with pytest.raises(InputError, match="cannot be written"):
        check_output(old.with_name("x" * 300))


def test_an_input_is_not_replaced_under_another_name(old):
    alias = old.with_name("alias.txt")
    alias.symlink_to(old)
    assert check_output(alias, [old.with_name("absent.ply")]) == alias
    with pytest.raises(InputError, match="is also an input"):
        check_output(alias, [old])


def test_writing_makes_folders_and_leaves_one_file(tmp_path):
    write_whole(tmp_path / "new" / "name.txt", "Zoë\n")
    assert [path.read_bytes() for path in (tmp_path / "new").iterdir()] == ["Zoë\n".encode()]


def test_an_empty_folder_is_filled_and_not_replaced(tmp_path):
    before = tmp_path.stat().st_ino
    with whole_file(tmp_path) as draft:
        write_whole(draft / "train" / "view.txt", "1")
    assert tmp_path.stat().st_ino == before
    assert [path.name for path in sorted(tmp_path.rglob("*"))] == ["train", "view.txt"]


def test_writing_follows_a_link(old):
    alias = old.with_name("alias.txt")
    alias.symlink_to(old)
    write_whole(alias, b"new")
    assert alias.is_symlink() and old.read_text() == "new"


@pytest.mark.parametrize(
    ("cause", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "full"), ShapecorrError)],
)
def test_a_failed_write_keeps_the_old_file_and_no_other(old, cause, raised):
    with pytest.raises(raised), whole_file(old) as partial:
        partial.write_text("half")
        raise cause
    assert list(old.parent.iterdir()) == [old]
    assert old.read_text() == "old"
