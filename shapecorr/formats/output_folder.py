"""The rule that every command follows for its outputs.

1. A name that we chose replaces only a file that we wrote, and that nobody has changed since. A
   ledger in the folder lists them. No name replaces an input.
2. All names are checked before any file appears.
3. A folder never shows files of two runs of a command, even if the process is killed.

A command that fills a folder:

    outputs = OutputFolder(output, inputs, command="compare")
    outputs.check("summary.json", "difference.ply")  # before the long work
    ...
    with outputs:  # the files appear when the block ends, and none does if it fails
        outputs.write("summary.json", text)
        write_mesh(outputs.draft("difference.ply"), vertices, faces)

What an earlier run of that command wrote, and this one does not, is removed. A command that goes on
where it stopped says which files still hold, and shows each new one as it is done:

    with outputs:
        outputs.keep(*finished_names)
        for name, content in results:  # workers return bytes, or write to a draft
            outputs.write(name, content)
            outputs.publish()

A command that writes one file, and perhaps others beside it:

    outputs = OutputFile(output or DefaultName("scan_fitted.ply"), inputs)
    ...
    with outputs:
        write_mesh(outputs.draft(outputs.name), vertices, faces)
"""

import hashlib
import json
import re
import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

from shapecorr.errors import InputError, warn
from shapecorr.formats.access import naming
from shapecorr.formats.maps import is_map
from shapecorr.formats.names import folded
from shapecorr.formats.output import (
    PathLike,
    check_output,
    drafts_for,
    exchange,
    whole_file,
    writing,
)

RECORDS = ".shapecorr"  # the folder, inside the output, that lets a run go on
REPLACED = "replaced"  # in it, copies of replaced files that the user may have changed


class DefaultName(str):
    """The path of an output that the command chose, since the user named none."""


class OutputFolder:
    """One run's files in a folder that may also hold the user's. Names are relative, with slashes.

    Without a `command`, earlier files are only replaced, and none is removed.
    """

    def __init__(
        self, folder: PathLike, inputs: Iterable[PathLike] = (), *, command: str = ""
    ) -> None:
        self.folder, self.command = check_output(folder, folder=True), command
        self.written: list[Path] = []  # published or not
        # Comparing every output with every input would grow as the square of the collection.
        self._inputs = {_identity(path) for path in map(Path, inputs) if path.exists()}
        self._ledger = Ledger(self.folder)
        self._earlier: dict[str, None] = {}
        self._kept: set[str] = set()
        self._drafted: dict[str, Path] = {}
        self._subfolders: list[OutputFolder] = []
        self._afterwards: list[Callable[[], None]] = []
        self._drafts: Path | None = None
        self._subject = self.folder / command  # what its drafts are named for
        if command:
            self.retire(*self._ledger.names_of(command))

    @property
    def has_ledger(self) -> bool:
        return self._ledger.path.exists()

    def subfolder(self, name: str, command: str) -> "OutputFolder":
        """A folder in here with a ledger of its own, whose files are published with these."""
        inner = OutputFolder(self.folder / name, command=command)
        inner._inputs = self._inputs
        self._subfolders.append(inner)
        return inner

    @property
    def leftovers(self) -> list[str]:
        """The names that earlier runs wrote, and that `publish` removes unless they are kept."""
        return [*self._earlier]

    def check(self, *names: str) -> None:
        """Refuse now what could not be published. One that then goes unwritten is removed."""
        for name in names:
            self._check(name)
        self.retire(*names)

    def writable(self, name: str) -> Path:
        """Refuse only an input, and a place that cannot be written."""
        path = self.folder / name
        return check_output(path, [path] if self._is_input(path) else [])

    def owns(self, name: str) -> bool:
        """Whether there is such a file, as we wrote it."""
        with naming(path := self.folder / name):
            if not path.is_file() or self._is_input(path):
                return False
            # Only shapecorr writes its maps, and the library may save one anywhere.
            return is_map(path) or self._ledger.lists(name, _digest(path))

    def adopt(self, *names: str, keep_a_copy: bool = False) -> None:
        """List these files as ours, as they are now, on other evidence than the ledger."""
        found = [name for name in names if (self.folder / name).is_file() and not self.owns(name)]
        with writing(self.folder):
            digests = {name: _digest(self.folder / name) for name in found}
            for name, digest in digests.items() if keep_a_copy else ():
                with whole_file(self.folder / RECORDS / REPLACED / digest[:8] / name) as copy:
                    shutil.copyfile(self.folder / name, copy)
            self._ledger.enter(self.command, digests)

    def retire(self, *names: str) -> None:
        """These are removed if they are ours, unless this run writes or keeps them."""
        # A list of names may come with a folder from elsewhere, and must not reach out of it.
        inside = (name for name in names if not Path(name).anchor and ".." not in Path(name).parts)
        self._earlier |= dict.fromkeys(inside)

    def keep(self, *names: str) -> None:
        """These stay as they are, whoever wrote them."""
        self._kept.update(names)

    def afterwards(self, action: Callable[[], None]) -> None:
        """Call `action` once the files have been published."""
        self._afterwards.append(action)

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._drafts = stack.enter_context(drafts_for(self._subject, self.folder))
            for number, inner in enumerate(self._subfolders):
                inner._drafts = self._drafts / f".{number}"
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *failure: Any) -> None:
        if failure[0] is not None:
            self._stack.__exit__(*failure)
            return
        with self._stack:
            self.publish()

    def draft(self, name: str) -> Path:
        """Where to write the file, under its own name, before it is published."""
        assert self._drafts, "outputs are written inside a with block"
        if name not in self._drafted:
            self.written.append(self.folder / name)
        draft = self._drafted[name] = self._drafts / name
        with writing(self.folder / name):
            draft.parent.mkdir(parents=True, exist_ok=True)
        return draft

    def write(self, name: str, content: str | bytes) -> None:
        with writing(self.folder / name):
            self.draft(name).write_bytes(content.encode() if isinstance(content, str) else content)

    def write_all(self, contents: Mapping[str, str | bytes]) -> None:
        """A whole run's files at once."""
        with self:
            for name, content in contents.items():
                self.write(name, content)

    def publish(self) -> None:
        """Make the folder show what this run has written or kept so far, and no earlier run."""
        folders = [*self._subfolders, self]
        for each in folders:
            for name in each._drafted:
                each._check(name)
        stale = [path for each in folders for path in each._stale()]
        with writing(self.folder):
            for each in folders:
                each._record()  # first, so that no interruption leaves a file unlisted
            moves = {f.folder / name: draft for f in folders for name, draft in f._drafted.items()}
            exchange(moves, stale)
        for home in sorted({path.parent for path in stale} - {self.folder}, reverse=True):
            with suppress(OSError):  # unless it still holds something
                home.rmdir()
        for each in folders:
            actions, each._afterwards = each._afterwards, []
            each._drafted, each._earlier = {}, {}
            for action in actions:
                action()

    def _check(self, name: str) -> None:
        if (path := self.writable(name)).exists() and not self.owns(name):
            raise InputError(
                f"{path}: is not as shapecorr wrote it, so it is yours and is left as it is. "
                "Move it away, or choose another output."
            )

    def _stale(self) -> list[Path]:
        if not self._earlier:
            return []
        # By identity, since a file system may take two spellings for one name.
        current = (self.folder / name for name in (*self._kept, *self._drafted))
        staying = {_identity(path) for path in current if path.exists()} | self._inputs
        stale = []
        for name in self._earlier:
            if not (path := self.folder / name).is_file() or _identity(path) in staying:
                continue
            if self.owns(name):
                stale.append(path)
            else:
                warn(f"{path}: is no part of this run, but holds your changes, so it stays.")
        return stale

    def _record(self) -> None:
        drafts = {name: path for name, path in self._drafted.items() if self._is_listed(name)}
        digests = {name: _digest(path) for name, path in drafts.items() if not is_map(path)}
        self._ledger.enter(self.command, digests)

    def _is_listed(self, name: str) -> bool:
        return True

    def _is_input(self, path: Path) -> bool:
        return path.exists() and _identity(path) in self._inputs


class OutputFile(OutputFolder):
    """A file and those beside it. Unless it has a `DefaultName`, it replaces any but an input."""

    def __init__(
        self, path: PathLike, inputs: Iterable[PathLike] = (), *, command: str = ""
    ) -> None:
        self.path = check_output(path, inputs := list(inputs))
        self.name, self._named = self.path.name, not isinstance(path, DefaultName)
        super().__init__(self.path.parent, inputs, command=command and f"{command} {self.name}")
        self._subject = self.path
        self._check(self.name)

    def _check(self, name: str) -> None:
        if self._is_listed(name):
            super()._check(name)

    def _is_listed(self, name: str) -> bool:
        return not (self._named and name == self.name)


class Ledger:
    """A line for each file that was written: its SHA-256, and since version 2 its maker and name.

    Lines are only added, so commands may share a folder while they run.
    """

    HEADING = "shapecorr ledger 2: the SHA-256, command and name of each file that it may replace"

    def __init__(self, folder: Path) -> None:
        self.path = folder / RECORDS / "written.txt"
        with naming(self.path):
            text = self.path.read_text("latin-1") if self.path.exists() else ""
        self.files = {("", digest) for digest in re.findall("(?m)^[0-9a-f]{64}$", text)}
        self.commands: dict[str, str] = {}  # by name, the last to write it
        for digest, entry in re.findall(r"(?m)^([0-9a-f]{64}) (\[.*\])$", text):
            with suppress(ValueError):  # a line that a full disk has cut short
                command, name = map(str, json.loads(entry))
                self.files.add((folded(name), digest))
                self.commands[name] = command

    def lists(self, name: str, digest: str) -> bool:
        return not self.files.isdisjoint([(folded(name), digest), ("", digest)])

    def names_of(self, command: str) -> list[str]:
        return [name for name, maker in self.commands.items() if maker == command]

    def enter(self, command: str, digests: Mapping[str, str]) -> None:
        lines = []
        for name, digest in digests.items():
            if not (self.lists(name, digest) and self.commands.get(name) == command):
                lines.append(f"{digest} {json.dumps([command, name])}")
                self.files.add((folded(name), digest))
                self.commands[name] = command
        if lines:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            heading = [] if self.path.exists() else [self.HEADING]
            with self.path.open("a") as ledger:
                # The leading break ends a line that was cut short.
                ledger.write("".join(f"\n{line}" for line in heading + lines))


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
