"""The options of every workflow that makes a match, and digests that tell runs apart."""

import hashlib
import os
import pickle
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from shapecorr.errors import InputError
from shapecorr.formats.access import check_readable
from shapecorr.formats.meshes.depth_images import Intrinsics
from shapecorr.formats.meshes.medical.label_images import Label
from shapecorr.formats.output import PathLike
from shapecorr.inputs import Names, PinsLike
from shapecorr.matching.given import MapLike
from shapecorr.version import __version__

if TYPE_CHECKING:
    from shapecorr.models.model import Model

DEFAULTS = {
    "model": None,
    "method": "auto",
    "refine": True,
    "seed": 0,
    "mirror": "auto",
    "aligned": False,
}


class MatchOptions(TypedDict, total=False):
    """As in `match`."""

    model: "PathLike | Model | None"
    method: str
    refine: bool | str
    pins: PinsLike
    initial: MapLike | None
    mirror: str
    aligned: bool
    color: bool
    include: Names
    exclude: Names
    intrinsics: Intrinsics
    label: Label
    device: str
    seed: int


def check_options(options: MatchOptions, saved_map: MapLike | None) -> None:
    """Beside a saved map no match is made, which would otherwise let a misspelling pass."""
    if unknown := options.keys() - MatchOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument '{min(unknown)}'")
    if saved_map is not None and options.get("initial") is not None:
        raise InputError("--map uses a map as it is, and --initial refines one. Drop one of them.")
    if saved_map is not None and (
        options.get("mirror", "auto") != "auto" or options.get("aligned")
    ):
        raise InputError("--mirror and --aligned guide a match, and --map makes none. Drop one.")


def settings_key(options: MatchOptions) -> str:
    """Of all that decides a map, but for the shapes and what belongs to one pair."""
    settings = DEFAULTS | options
    choices = (settings[name] for name in ("method", "refine", "seed", "mirror", "aligned"))
    model = settings["model"]
    if network := getattr(model, "network", None):  # a loaded model pickles differently each time
        model = [weights.cpu().numpy().tobytes() for weights in network.state_dict().values()]
    parts = [(name, settings[name]) for name in ("include", "exclude") if settings.get(name)]
    parts += [("color", False)] * (not settings.get("color", True))
    return repr([__version__, *choices, digest(model), *parts])


def digest(given: object) -> str:
    """Of a file's content, or of the object that stands in its place."""
    if not isinstance(given, str | os.PathLike):
        return hashlib.sha256(pickle.dumps(given)).hexdigest()
    check_readable(given, "input")
    with Path(given).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
