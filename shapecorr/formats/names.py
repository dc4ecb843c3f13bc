"""Names of specimens, parts and landmarks, which people type and file systems store differently."""

import os
from collections.abc import Sequence
from pathlib import PurePath
from unicodedata import normalize

DOUBLE_SUFFIXES = ".nii.gz", ".seg.nrrd"


def composed(name: str) -> str:
    """macOS stores the accents of a file's name apart from their letters."""
    return normalize("NFC", name)


def folded(name: str) -> str:
    """Equal for two names that differ only in letter case, or in how their accents are stored."""
    return composed(normalize("NFD", name).casefold())


def listed(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)


def suffix_of(path: str | os.PathLike[str]) -> str:
    """In lower case, and whole where it is double: femur.nii.gz has .nii.gz."""
    name = PurePath(path).name.lower()
    return next(filter(name.endswith, DOUBLE_SUFFIXES), PurePath(name).suffix)


def stem_of(path: str | os.PathLike[str]) -> str:
    name = PurePath(path).name
    return name[: len(name) - len(suffix_of(path))]
