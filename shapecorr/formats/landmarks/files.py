"""Read a landmark file in the format that its suffix names."""

import json
from pathlib import Path
from typing import Any

from shapecorr.errors import InputError
from shapecorr.formats.access import check_readable, naming, read_text
from shapecorr.formats.landmarks.base import LandmarkFile, is_present
from shapecorr.formats.landmarks.markups import read_markups
from shapecorr.formats.landmarks.picked_points import read_picked_points
from shapecorr.formats.landmarks.table import read_fcsv, read_table
from shapecorr.formats.landmarks.tps import read_tps
from shapecorr.formats.landmarks.wrap import read_wrap
from shapecorr.formats.names import stem_of
from shapecorr.shape import Shape

LANDMARK_SUFFIXES = (".mrk.json", ".fcsv", ".csv", ".tsv", ".txt", ".tps", ".pp", ".json")
MOST_MIB = 50  # some 100,000 landmarks in the wordiest format


def landmark_suffix(path: Path) -> str:
    """In the name's own letter case; empty if it is not that of a landmark file."""
    known = (suffix for suffix in LANDMARK_SUFFIXES if path.name.lower().endswith(suffix))
    return next((path.name[-len(suffix) :] for suffix in known), "")


def read_landmarks(path: Path, shape: Shape) -> LandmarkFile:
    """`shape` is what they lie on: Wrap counts its triangles, and a file may name it among others.

    Raises:
        InputError: the file cannot be read whole, or holds no landmark that has a position.
    """
    check_readable(path, "landmark")
    if not landmark_suffix(path):
        raise InputError(
            f"{path}: has no landmark suffix ({', '.join(LANDMARK_SUFFIXES)}). "
            "Name the template, then its landmarks, then the specimens."
        )
    text = read_text(path, MOST_MIB)
    with naming(path):
        landmarks = parse_landmarks(text, path, shape)
    if not (landmarks.labels and is_present(landmarks.points).any()):
        raise InputError(f"{path}: holds no landmark with a position. Check that it is the file.")
    return landmarks


def is_wrap_file(path: Path) -> bool:
    """Its points name triangles, and so lie exactly on any mesh that has enough of them."""
    text = read_text(path, MOST_MIB)
    with naming(path):
        return _is_json(text, path) and not _is_markups(_parsed(text))


def parse_landmarks(text: str, path: Path, shape: Shape) -> LandmarkFile:
    """The content of a file that is called `path`."""
    if _is_json(text, path):
        if _is_markups(document := _parsed(text)):
            return read_markups(document["markups"], str(path))
        return read_wrap(document if isinstance(document, list | dict) else [document], shape)
    match landmark_suffix(path).lower():
        case ".fcsv":
            return read_fcsv(text)
        case ".tps":
            return read_tps(text, stem_of(shape.name))
        case ".pp":
            return read_picked_points(text)
        case _:
            return read_table(text, stem_of(shape.name))


def _is_json(text: str, path: Path) -> bool:
    """Wrap saves JSON as .txt too."""
    suffix = path.suffix.lower()
    return suffix == ".json" or (suffix == ".txt" and text.lstrip().startswith(("[", "{")))


def _is_markups(document: Any) -> bool:
    return isinstance(document, dict) and "markups" in document


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (RecursionError, ValueError) as error:
        raise InputError(f"is not whole JSON ({error}). Save it again.") from None
