"""Maps as .npz files: plain arrays, with no pickles."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from shapecorr.errors import InputError
from shapecorr.formats.access import check_readable, opening
from shapecorr.formats.names import stem_of
from shapecorr.formats.npz import read_npz, write_npz
from shapecorr.formats.output import PathLike

FORMAT_VERSION = 2
MAP_SUFFIXES = (".txt", ".npz")
# Each entry's kind of number, and its shape beyond the number of source vertices.
ARRAYS = {
    "vertex_map": ("i", ()),
    "points": ("f", (3,)),
    "faces": ("i", ()),
    "barycentric": ("f", (3,)),
    "confidence": ("f", ()),
}
SINCE_VERSION_2 = {"expected_error": ("f", ()), "error_bound": ("f", ()), "doubtful": ("i", ())}
FLAGS = ("reliable", "mirrored")
TEXTS = ("reason", "partial", "method", "source_fingerprint", "target_fingerprint")


def check_map_suffix(path: PathLike) -> None:
    if Path(path).suffix.lower() not in MAP_SUFFIXES:
        raise InputError(f"{path}: a map is a .txt or .npz file. Use one of these suffixes.")


def map_name(source: PathLike, target: PathLike) -> str:
    return f"{stem_of(source)}__{stem_of(target)}.npz"


def write_map(path: PathLike, entries: Mapping[str, Any]) -> None:
    present = {name: value for name, value in entries.items() if value is not None}
    write_npz(path, {"format_version": FORMAT_VERSION, **present})


def is_map(path: Path) -> bool:
    """Even a damaged one: they all begin with their version."""
    head = opening(path, 64)
    return head.startswith(b"PK") and b"format_version.npy" in head


def stored_note(path: PathLike, name: str) -> str:
    """What a batch noted in a whole map of how it was made, to know it again."""
    with np.load(path) as stored:
        return str(stored.get(name, ""))


def was_made_otherwise(path: Path, source_fingerprint: str, settings: str) -> bool:
    """Whether a batch would have to replace this map whatever its target. Reads no arrays."""
    with suppress(BadZipFile, EOFError, KeyError, OSError, RuntimeError, ValueError):
        if is_map(path):
            with path.open("rb") as file, np.load(file) as stored:
                same_source = str(stored["source_fingerprint"]) == source_fingerprint
                return not (same_source and str(stored.get("settings", "")) in ("", settings))
    return False


def read_map(path: PathLike) -> dict[str, Any]:
    check_readable(path, "map")
    damaged = InputError(f"{path}: is damaged, or is not a shapecorr map. Match the shapes again.")
    try:
        stored = read_npz(path) or {}
        if (version := int(stored["format_version"])) > FORMAT_VERSION:
            raise InputError(
                f"{path}: has format version {version}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade shapecorr."
            )
        arrays = ARRAYS | SINCE_VERSION_2 if version >= 2 else ARRAYS
        entries: dict[str, Any] = {name: stored[name] for name in arrays}
        entries |= {name: bool(stored[name]) for name in FLAGS}
        entries |= {name: str(stored[name]) for name in TEXTS}
        if "transform" in stored:  # only a rigid pair has one
            entries["transform"] = stored["transform"].astype(float).reshape(4, 4)
            entries["residual"] = float(stored["residual"])
        count = len(entries["vertex_map"])
        for name, (kind, shape) in arrays.items():
            if entries[name].dtype.kind != kind or entries[name].shape != (count, *shape):
                raise damaged
        if min(entries["vertex_map"].min(), entries["faces"].min()) < -1:
            raise damaged
    except (KeyError, TypeError, ValueError):
        raise damaged from None
    return entries
