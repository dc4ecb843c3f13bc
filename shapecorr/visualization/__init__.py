"""Figures. The names in `__all__` are public, and load on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shapecorr.visualization.map_pictures import error_picture, map_picture
    from shapecorr.visualization.weights import weights_figure

__all__ = ["error_picture", "map_picture", "weights_figure"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    home = "weights" if name == "weights_figure" else "map_pictures"
    return getattr(import_module(f"{__name__}.{home}"), name)
