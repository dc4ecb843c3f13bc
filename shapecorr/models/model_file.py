"""The file that holds a model: a description, and arrays named SECTION.NAME."""

from typing import Any

from shapecorr.formats.output import PathLike
from shapecorr.formats.tensors import Arrays, read_tensors

KIND, FORMAT_VERSION = "model", 1


def read_model_file(path: PathLike) -> tuple[dict[str, Any], Arrays]:
    return read_tensors(path, KIND, FORMAT_VERSION)


def section(arrays: Arrays, name: str) -> Arrays:
    return {key.partition(".")[2]: arrays[key] for key in arrays if key.startswith(f"{name}.")}
