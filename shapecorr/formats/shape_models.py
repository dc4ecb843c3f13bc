"""A shape model as a .npz file: plain arrays, with no pickles."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from shapecorr.errors import InputError
from shapecorr.formats.access import check_readable
from shapecorr.formats.npz import read_npz, write_npz
from shapecorr.formats.output import PathLike

VERSION_KEY, FORMAT_VERSION = "shape_model_version", 1
# Each entry's kind, and its axes. A letter has the same length wherever it stands.
ENTRIES = {
    "mean": ("f", "n3"),
    "faces": ("i", "m3"),
    "modes": ("f", "kn3"),
    "variances": ("f", "k"),
    "member_scores": ("f", "sk"),
    "samples": ("i", "p"),
    "total_variance": ("f", ""),
    "with_size": ("b", ""),
    "space": ("U", ""),
}


def write_shape_model(path: PathLike, entries: Mapping[str, Any]) -> None:
    write_npz(path, {VERSION_KEY: FORMAT_VERSION, **entries})


def read_shape_model(path: PathLike) -> dict[str, Any]:
    check_readable(path, "shape model")
    stored = read_npz(path) or {}
    damaged = InputError(
        f"{path}: is damaged, or is no shape model. Run 'shapecorr atlas' again to write one."
    )
    version = stored.get(VERSION_KEY)
    if version is None or version.shape or version.dtype.kind != "i":
        raise damaged
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path}: has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade shapecorr."
        )
    lengths = {"3": 3}
    for name, (kind, axes) in ENTRIES.items():
        if (values := stored.get(name)) is None or values.dtype.kind != kind:
            raise damaged
        if values.shape != tuple(map(lengths.setdefault, axes, values.shape)):
            raise damaged
        if values.ndim != len(axes) or (kind == "f" and not np.isfinite(values).all()):
            raise damaged
        if kind == "i" and ((values < 0) | (values >= lengths["n"])).any():
            raise damaged
    if lengths["s"] < 2 or lengths["p"] < 3 or stored["space"] not in ("", "LPS", "RAS"):
        raise damaged
    return {
        name: stored[name] if axes else stored[name].item() for name, (_, axes) in ENTRIES.items()
    }
