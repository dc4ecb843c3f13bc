"""A folder that a command fills with files of its own naming, and that may hold the user's too.

A file there is replaced only if shapecorr wrote exactly what it holds. A ledger in the folder
lists the digest of every such content.
"""

import hashlib
import re
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from shapecorr.formats.access import naming
from shapecorr.formats.output import PathLike, check_output, not_ours, whole_file
from shapecorr.formats.unlisted_outputs import unlisted_outputs

RECORDS = ".shapecorr"  # the folder, inside the output, that lets a run go on
LEDGER, HEADING = "written.txt", "shapecorr ledger 1: the SHA-256 of each file that it may replace"


class OutputFolder:
    def __init__(self, folder: PathLike, inputs: Iterable[PathLike] = ()) -> None:
        self.folder = check_output(folder, folder=True)
        self.written: list[Path] = []
        # Comparing every output with every input would grow as the square of the collection.
        self._inputs = {_identity(path) for path in map(Path, inputs) if path.exists()}
        self._ledger = self.folder / RECORDS / LEDGER
        with naming(self.folder):
            listed = self._ledger.read_text("latin-1") if self._ledger.exists() else ""
            self._digests = set(re.findall("[0-9a-f]{64}", listed))
            if not self._digests:
                self._digests = set(map(_digest, unlisted_outputs(self.folder)))
        self._unlisted = [] if listed else [HEADING, *sorted(self._digests)]

    def check(self, *names: str) -> None:
        """Refuse, before any work is done, what `write` would refuse."""
        for path in map(self.writable, names):
            if path.exists() and not self.owns(path):
                raise not_ours(path)

    def writable(self, name: str) -> Path:
        """For a file that has other evidence of its maker: only an input is refused."""
        path = self.folder / name
        return check_output(path, [path] if self._is_input(path) else [])

    def owns(self, path: Path) -> bool:
        with naming(path):
            return path.is_file() and not self._is_input(path) and _digest(path) in self._digests

    def write(self, name: str, content: str | bytes) -> None:
        self.write_all({name: content})

    def write_all(self, contents: Mapping[str, str | bytes]) -> None:
        """None is moved into place until all are written, so two runs' files are never mixed."""
        self.check(*contents)
        with ExitStack() as drafts:
            digests = []
            for name, content in contents.items():
                data = content.encode() if isinstance(content, str) else content
                drafts.enter_context(whole_file(self.folder / name)).write_bytes(data)
                digests.append(hashlib.sha256(data).hexdigest())
            self._enter(digests)  # first, so that no interruption leaves a file unlisted
        self.written += [self.folder / name for name in contents]

    def _enter(self, digests: list[str]) -> None:
        lines = self._unlisted + [digest for digest in digests if digest not in self._digests]
        self._ledger.parent.mkdir(exist_ok=True)
        with self._ledger.open("a") as ledger:
            # The leading break ends a line that a full disk has cut short.
            ledger.write("".join(f"\n{line}" for line in lines))
        self._digests.update(digests)
        self._unlisted = []

    def _is_input(self, path: Path) -> bool:
        return path.exists() and _identity(path) in self._inputs


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
