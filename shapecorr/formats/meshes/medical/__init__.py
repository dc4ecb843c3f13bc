"""The files of medical imaging. Their libraries are an extra, and are imported late."""

from importlib import import_module
from types import ModuleType

from shapecorr.errors import InputError


def library(module: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            "is in a medical format, whose libraries are an extra. "
            "Install them with 'pip install shapecorr[medical]'."
        ) from None
