"""Draco and meshopt, each decoded by its own library."""

from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapecorr.errors import InputError
from shapecorr.formats.limits import check_counts
from shapecorr.formats.meshes.base import damaged

DRACO = "KHR_draco_mesh_compression"
MESHOPT = "EXT_meshopt_compression", "KHR_meshopt_compression"
INDICES = -1  # beside the numbers of a Draco mesh's attributes


def draco_arrays(content: bytes) -> dict[int, NDArray[Any]]:
    draco = _library("DracoPy", "Draco")
    try:
        mesh = draco.decode(content)
    except draco.FileTypeException:
        raise damaged("a Draco mesh cannot be decoded") from None
    arrays = {each["unique_id"]: each["data"] for each in mesh.attributes}
    return arrays | {INDICES: np.reshape(getattr(mesh, "faces", []), (-1, 1))}


def without_rounding_errors(attributes: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """Draco rounds each number alone, but glTF wants unit vectors, and weights that sum to one."""
    floats = {key: rows.astype(float) for key, rows in attributes.items() if rows.dtype.kind == "f"}
    weights = [rows for key, rows in floats.items() if key.startswith("WEIGHTS_")]
    total = sum(rows.sum(axis=1, keepdims=True) for rows in weights)
    for rows in weights:
        rows /= np.where(total > 0, total, 1)
    for key, rows in floats.items():
        if key in ("NORMAL", "TANGENT"):
            rows[:, :3] /= np.linalg.norm(rows[:, :3], axis=1, keepdims=True).clip(1e-30)
            rows[:, 3:] = np.where(rows[:, 3:] < 0, -1, 1)
        elif key.startswith("COLOR_"):
            rows.clip(0, 1, out=rows)
    return attributes | floats


def meshopt_bytes(content: bytes, view: dict[str, Any]) -> bytes:
    check_counts(view["count"] // 3, 0)  # no bytes bear this count out
    decode, kind = _library("meshopt", "meshopt").decode_gltf_buffer, view.get("filter", "NONE")
    try:
        return decode(content, view["count"], view["byteStride"], view["mode"], kind).tobytes()
    except (RuntimeError, ValueError):
        raise damaged("a view that meshopt compressed cannot be decoded") from None


def _library(module: str, compression: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f"uses {compression} compression. Install its reader with "
            "'pip install shapecorr[compressed]', or export it again without."
        ) from None
