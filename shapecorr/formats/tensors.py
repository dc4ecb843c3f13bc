"""Named arrays with a JSON description, in one safetensors file. Reading it runs no code."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from shapecorr.errors import InputError
from shapecorr.formats.access import check_readable
from shapecorr.formats.output import PathLike, write_whole

Arrays = dict[str, NDArray[Any]]


def write_tensors(
    path: PathLike, kind: str, version: int, description: Mapping[str, Any], arrays: Arrays
) -> None:
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    text = json.dumps(description, sort_keys=True)
    metadata = {
        "format": f"shapecorr {kind}",
        "version": str(version),
        "description": text,
        "checksum": _checksum(text, arrays),
    }
    write_whole(path, save(arrays, metadata))


def read_tensors(path: PathLike, kind: str, newest_version: int) -> tuple[dict[str, Any], Arrays]:
    check_readable(path, kind)
    damaged = InputError(f"{path}: is damaged, or is not a {kind} file. Copy or train it again.")
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if metadata.get("format") != f"shapecorr {kind}":
                raise InputError(f"{path}: is not a shapecorr {kind}. Use one that 'train' wrote.")
            if int(metadata["version"]) > newest_version:
                raise InputError(
                    f"{path}: has format version {metadata['version']}, and this release reads up "
                    f"to {newest_version}. Upgrade shapecorr."
                )
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if _checksum(metadata["description"], arrays) != metadata["checksum"]:
            raise damaged
        return json.loads(metadata["description"]), arrays
    except (SafetensorError, OSError, KeyError, ValueError, TypeError):
        raise damaged from None


def _checksum(description: str, arrays: Arrays) -> str:
    digest = hashlib.sha256(description.encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()
