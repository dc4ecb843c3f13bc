"""20 Newsgroups, split by date: the archive as it is downloaded, or its two folders."""

import gzip
import io
import tarfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from shapecorr.formats.access import check_readable, downloaded, require

ARCHIVE = "20news-bydate.tar.gz"
SPLITS = "20news-bydate-train", "20news-bydate-test"
MOST_BYTES = 256 << 20  # the posts take 35 MB
MOST_POSTS = 50_000  # there are 18,846


class Post(NamedTuple):
    group: str
    name: str
    text: str


def read_newsgroups(folder: Path) -> tuple[list[Post], list[Post]]:
    """The training and the test posts, each in order of group and name."""
    unpacked = all((folder / split).is_dir() for split in SPLITS)
    source = folder if unpacked else folder / ARCHIVE
    posts: dict[str, list[Post]] = {split: [] for split in SPLITS}
    with downloaded(source):
        files = _in_folders(source) if unpacked else _in_archive(source)
        for count, (path, content) in enumerate(files):
            require(count < MOST_POSTS, f"it holds over {MOST_POSTS:,} files")
            if len(path) >= 3 and path[-3] in posts and not path[-1].startswith("."):
                posts[path[-3]].append(Post(path[-2], path[-1], content.decode("latin-1")))
        for split in SPLITS:
            require(posts[split], f"it has no posts in {split}")
    return sorted(posts[SPLITS[0]]), sorted(posts[SPLITS[1]])


def _in_folders(folder: Path) -> Iterator[tuple[tuple[str, ...], bytes]]:
    files = [path for split in SPLITS for path in (folder / split).glob("*/*") if path.is_file()]
    _check_size(sum(path.stat().st_size for path in files))
    return ((path.parts, path.read_bytes()) for path in files)


def _in_archive(path: Path) -> Iterator[tuple[tuple[str, ...], bytes]]:
    """Members are read in memory; nothing is unpacked."""
    check_readable(path, "20 Newsgroups")
    with gzip.open(path) as stream:
        content = stream.read(MOST_BYTES + 1)
    _check_size(len(content))
    with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as archive:
        for member in archive:
            # A sparse member would expand to whatever size it claims.
            if member.isfile() and not member.issparse() and (file := archive.extractfile(member)):
                yield PurePosixPath(member.name).parts, file.read()


def _check_size(size: int) -> None:
    require(size <= MOST_BYTES, f"it holds over {MOST_BYTES >> 20} MiB")
