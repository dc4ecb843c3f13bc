"""To carry data from A onto B, each point of B needs its place on A: a map from B to A."""

import os
import warnings
from pathlib import Path
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from shapecorr.arrays import FloatArray
from shapecorr.correspondence import Correspondence, load_map, placed
from shapecorr.errors import InputError, ShapecorrWarning
from shapecorr.formats.output import PathLike
from shapecorr.formats.pins import read_pins
from shapecorr.shape import Shape
from shapecorr.transfer.inverse_map import inverted
from shapecorr.workflows.given_map import MapLike, MatchOptions, map_between


def backward_map(
    source: Shape, target: Shape, given: MapLike | None, **options: Unpack[MatchOptions]
) -> Correspondence:
    """From `target` to `source`. A given map may run either way; pins have the source first."""
    if given is None:
        return _matched(source, target, options)

    mapping, name = (
        (given, "the map") if isinstance(given, Correspondence) else (load_map(given), str(given))
    )
    if _runs_backward(mapping, source, target, name):
        return map_between(target, source, placed(mapping, target, source, name))
    forward = map_between(source, target, placed(mapping, source, target, name))
    return inverted(forward, source, target)


def map_facts(mapping: Correspondence) -> dict[str, object]:
    """A text map has no verdict."""
    return {
        "vertices": len(mapping.vertex_map),
        "matched": int((mapping.vertex_map >= 0).sum()),
        "reliable": mapping.reliable if mapping.method else None,
    }


def _matched(source: Shape, target: Shape, options: MatchOptions) -> Correspondence:
    if (pins := options.get("pins")) is not None:
        options["pins"] = _swapped(pins)
    try:
        return map_between(target, source, None, **options)
    except InputError as error:
        # The matcher was given rows, and cannot name the file that they came from.
        if isinstance(pins, str | os.PathLike) and str(error).startswith("pins:"):
            raise InputError(f"{pins}{str(error).removeprefix('pins')}") from None
        raise


def _swapped(pins: PathLike | ArrayLike) -> FloatArray:
    try:
        rows = read_pins(pins) if isinstance(pins, str | os.PathLike) else np.array(pins, float)
    except (TypeError, ValueError):
        raise InputError("pins: must be a file, or rows of ax, ay, az, bx, by, bz.") from None
    return np.roll(np.atleast_2d(rows), 3, axis=-1)


def _runs_backward(mapping: Correspondence, source: Shape, target: Shape, name: str) -> bool:
    """Fingerprints tell; for a text map its length does, or failing that its name."""
    if mapping.source_fingerprint:
        return mapping.source_fingerprint == target.fingerprint
    if not len(mapping.vertex_map) == len(source.vertices) == len(target.vertices):
        return len(mapping.vertex_map) == len(target.vertices)

    ends = Path(source.name).stem, Path(target.name).stem
    forward, backward = "__".join(ends), "__".join(reversed(ends))
    identity = (mapping.vertex_map == np.arange(len(mapping.vertex_map))).all()
    if not (identity or Path(name).stem in (forward, backward)):
        warnings.warn(
            f"{name}: could run either way, and is taken to run from {source.name} to "
            f"{target.name}. If it runs the other way, name it {backward}.txt.",
            ShapecorrWarning,
            stacklevel=3,
        )
    return bool(identity) or (Path(name).stem == backward != forward)
