"""Write files whole or not at all. The rule for what a command may write is in `output_folder`."""

import errno
import hashlib
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from shapecorr.errors import InputError, ShapecorrError

PathLike = str | os.PathLike[str]

DRAFTS = ".partial-"


def check_output(path: PathLike, inputs: Iterable[PathLike] = (), *, folder: bool = False) -> Path:
    """Refuse, before any work is done, a path that could not be written. Creates nothing."""
    path = Path(path)
    try:
        if path.exists():
            if path.is_dir() != folder:
                found, wanted = ("file", "folder") if folder else ("folder", "file")
                raise InputError(f"{path}: is a {found}. Name a {wanted} to write.")
            if not (folder or path.is_file()):
                raise InputError(f"{path}: is not an ordinary file. Name a file to write.")
            if any(Path(source).exists() and path.samefile(source) for source in inputs):
                raise InputError(f"{path}: is also an input. Choose another output name.")
            if not os.access(path, os.W_OK):
                raise InputError(f"{path}: is read-only. Choose another output name.")
        home = path.absolute() if folder else path.absolute().parent
        home = next(place for place in (home, *home.parents) if place.exists())
        # Not by tempfile, which on Windows tries for hours in a folder that it may not write.
        with suppress(FileExistsError):
            (probe := home / f"{DRAFTS}probe").mkdir()
        with suppress(OSError):  # another process may be probing too
            probe.rmdir()
        return path
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written ({error.strerror}). Choose another place for the output."
        ) from None


@contextmanager
def writing(path: PathLike) -> Iterator[None]:
    """Explain what goes wrong while the block writes `path`."""
    try:
        yield
    except OSError as error:
        raise ShapecorrError(
            f"{path}: could not be written ({error.strerror}). Check the folder's free space, and "
            "that nothing else is writing this file."
        ) from None


@contextmanager
def drafts_for(target: Path, home: Path) -> Iterator[Path]:
    """An empty, hidden folder in `home`, which is removed after the block.

    It lies in one that is named for `target`, so the next writer clears what a killed one left.
    """
    shared = home / _drafts_name(target)
    try:
        with writing(target):
            (own := shared / uuid.uuid4().hex).mkdir(parents=True)
        yield own
    finally:
        shutil.rmtree(shared, ignore_errors=True)


@contextmanager
def whole_file(path: PathLike) -> Iterator[Path]:
    """Give a temporary path with the same suffix, and move it to `path` if the block succeeds.

    The block may also make a folder there, if `path` is new or an empty folder.
    """
    target = Path(path).resolve()
    # A folder that is there is filled: Windows replaces none, and it may be a mount or in use.
    home = target if target.is_dir() else target.parent
    with drafts_for(Path(path), home) as drafts, writing(path):
        (claim := drafts / "claim").touch()
        yield (draft := drafts / f"draft{target.suffix}")
        claim.unlink()  # gone if another writer has cleared the drafts meanwhile
        if home == target:
            for entry in list(draft.iterdir()):
                entry.rename(target / entry.name)
        else:
            draft.replace(target)


def exchange(drafts: Mapping[Path, Path], stale: Iterable[Path] = ()) -> None:
    """Move each target's draft into place, and remove the `stale` files.

    All old files have left before a second new one comes, so the two kinds are never seen together.
    The last target is the first to leave and the last to come: if it is there, all are.
    """
    moves = [(draft, target.resolve()) for target, draft in drafts.items()]
    for draft, target in moves:
        draft.stat()  # gone if another writer has cleared the drafts meanwhile
        target.parent.mkdir(parents=True, exist_ok=True)
    for old in (*(target for _, target in moves[:0:-1]), *stale):
        old.unlink(missing_ok=True)
    for draft, target in moves:
        try:
            draft.replace(target)
        except OSError as error:
            if error.errno != errno.EXDEV:  # a link may lead to another disk
                raise
            with whole_file(target) as copy:
                shutil.copyfile(draft, copy)


def _drafts_name(target: Path) -> str:
    return DRAFTS + hashlib.sha256(os.fsencode(target.name)).hexdigest()[:16]


def write_whole(path: PathLike, content: str | bytes) -> None:
    with whole_file(path) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
