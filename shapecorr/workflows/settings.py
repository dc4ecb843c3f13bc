"""Digests that tell whether an earlier run had the same input, so that its result can be kept."""

import hashlib
import os
import pickle
from pathlib import Path

from shapecorr.formats.access import check_readable
from shapecorr.version import __version__
from shapecorr.workflows.given_map import MatchOptions

DEFAULTS = {"model": None, "method": "auto", "refine": True, "seed": 0}


def settings_key(options: MatchOptions) -> str:
    """Of all that decides a map, but for the shapes and the pins."""
    settings = DEFAULTS | options
    choices = (settings[name] for name in ("method", "refine", "seed"))
    model = settings["model"]
    if network := getattr(model, "network", None):  # a loaded model pickles differently each time
        model = [weights.cpu().numpy().tobytes() for weights in network.state_dict().values()]
    return repr([__version__, *choices, digest(model)])


def digest(given: object) -> str:
    """Of a file's content, or of the object that stands in its place."""
    if not isinstance(given, str | os.PathLike):
        return hashlib.sha256(pickle.dumps(given)).hexdigest()
    check_readable(given, "input")
    with Path(given).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
