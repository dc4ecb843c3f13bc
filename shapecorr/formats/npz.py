"""NumPy's own files: plain arrays, with no pickles."""

import zlib
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.typing import NDArray

from shapecorr.formats.limits import LARGEST_MESH_FILE
from shapecorr.formats.output import PathLike, whole_file


def write_npz(path: PathLike, arrays: Mapping[str, Any]) -> None:
    # numpy.savez would take an array called "file" for its own argument.
    with whole_file(path) as partial, ZipFile(partial, "w") as archive:
        for name, values in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, values)


def read_npz(path: PathLike) -> dict[str, NDArray[Any]] | None:
    """None if it is absent, damaged or huge. The one array of an .npy is called after its file."""
    try:
        with Path(path).open("rb") as file:
            if isinstance(stored := np.load(file, allow_pickle=False), np.ndarray):
                return {Path(path).stem: stored}
            unpacked = sum(member.file_size for member in stored.zip.filelist)
            # Checksums first: a garbled array header fails in too many ways to list.
            if unpacked > LARGEST_MESH_FILE or stored.zip.testzip():
                return None
            return {name: np.asarray(values) for name, values in stored.items()}
    except (
        BadZipFile, EOFError, MemoryError, OSError, RuntimeError, SyntaxError, TokenError,
        ValueError, zlib.error,
    ):  # fmt: skip
        return None
