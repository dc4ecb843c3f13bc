"""The places that a user gives for some of a rig's joints."""

from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from shapecorr.arrays import FloatArray
from shapecorr.errors import InputError
from shapecorr.formats.landmarks.base import is_present
from shapecorr.formats.landmarks.files import LANDMARK_SUFFIXES, landmark_suffix, read_landmarks
from shapecorr.formats.landmarks.spaces import converted
from shapecorr.formats.output import PathLike
from shapecorr.shape import Shape
from shapecorr.transfer.rigging.own_skeleton import plain_name

JointsLike = PathLike | Mapping[str, ArrayLike]


def given_joints(
    given: JointsLike | None, names: list[str], source: Shape, target: Shape
) -> FloatArray:
    """(j, 3) in the target's frame, for the source's joints of these `names`; NaN if not given."""
    places = np.full((len(names), 3), np.nan)
    if given is None:
        return places
    where, labels, points = _listed(given, target)
    low, high = np.nanquantile(target.vertices, [0, 1], axis=0)
    for label, point in zip(labels, points, strict=True):
        joint = _joint_named(label, names, where, source)
        if not is_present(point[None])[0]:
            continue
        if np.isfinite(places[joint, 0]) and (places[joint] != point).any():
            raise InputError(f"{where}: gives two places for the joint {label!r}. Keep one.")
        if np.abs(point - point.clip(low, high)).max() > (high - low).max():
            raise InputError(
                f"{where}: the joint {label!r} lies far from {target.name}. "
                "Give its place in the target's own frame and units."
            )
        places[joint] = point
    return places


def _listed(given: JointsLike, target: Shape) -> tuple[str, list[str], FloatArray]:
    if isinstance(given, Mapping):
        try:
            return (
                "joints",
                [*map(str, given)],
                np.array([*given.values()], float).reshape(len(given), 3),
            )
        except (TypeError, ValueError):
            raise InputError("joints: give three numbers for each name.") from None
    if not landmark_suffix(path := Path(given)):
        raise InputError(
            f"{path}: joints are read from {', '.join(LANDMARK_SUFFIXES)}. Save it so."
        )
    file = read_landmarks(path, target)
    if not all(file.labels):
        raise InputError(
            f"{path}: point {file.labels.index('') + 1} has no name. "
            "Name each after its joint, as in rows of name,x,y,z."
        )
    return str(path), file.labels, converted(file.points, file.space, target.space or "LPS")


def _joint_named(label: str, names: list[str], where: str, source: Shape) -> int:
    plain = [*map(plain_name, names)]
    found = [k for k, name in enumerate(names) if name == label]
    found = found or [k for k, name in enumerate(plain) if name == plain_name(label)]
    if len(found) > 1:
        raise InputError(
            f"{where}: {source.name} has {len(found)} joints named {label!r}. Rename them."
        )
    if not found:
        alike = [names[plain.index(each)] for each in get_close_matches(plain_name(label), plain)]
        hint = (
            f"Did you mean {' or '.join(alike)}?" if alike else f"Choose from: {', '.join(names)}."
        )
        raise InputError(f"{where}: {label!r} is no joint of {source.name}. {hint}")
    return found[0]
