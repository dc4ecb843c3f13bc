"""Dense correspondence between 3D shapes.

Names load on first use, so importing the package, and `shapecorr --help`, take no time.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from shapecorr.version import __version__ as __version__

if TYPE_CHECKING:
    from shapecorr.correspondence import Correspondence, load_map
    from shapecorr.errors import InputError, ShapecorrError, ShapecorrWarning
    from shapecorr.features import (
        Eigenbasis,
        MoNetInputs,
        eigenbasis,
        geodesic_distances,
        monet_inputs,
        polar_patches,
        shot,
    )
    from shapecorr.formats.meshes.files import load
    from shapecorr.geometry.polar import PolarPatches
    from shapecorr.matching.matcher import Matcher
    from shapecorr.models.model import load_model
    from shapecorr.shape import Shape
    from shapecorr.statistics.shape_model import ShapeModel, load_shape_model
    from shapecorr.workflows.atlas import atlas
    from shapecorr.workflows.cache import cache
    from shapecorr.workflows.compare import compare
    from shapecorr.workflows.evaluate import evaluate
    from shapecorr.workflows.filters import bayesian_filter, product_manifold_filter
    from shapecorr.workflows.fit import fit
    from shapecorr.workflows.graph import graph
    from shapecorr.workflows.info import info
    from shapecorr.workflows.match import judge, match
    from shapecorr.workflows.match_many import match_many
    from shapecorr.workflows.rangemaps import rangemaps
    from shapecorr.workflows.register import register
    from shapecorr.workflows.train import train
    from shapecorr.workflows.transfer_attributes import transfer_attributes
    from shapecorr.workflows.transfer_landmarks import transfer_landmarks
    from shapecorr.workflows.transfer_morphs import transfer_morphs
    from shapecorr.workflows.transfer_rig import transfer_rig
    from shapecorr.workflows.transfer_texture import transfer_texture
    from shapecorr.workflows.validate import validate
    from shapecorr.workflows.view import view

__all__ = [
    "Correspondence",
    "Eigenbasis",
    "InputError",
    "Matcher",
    "MoNetInputs",
    "PolarPatches",
    "Shape",
    "ShapeModel",
    "ShapecorrError",
    "ShapecorrWarning",
    "atlas",
    "bayesian_filter",
    "cache",
    "compare",
    "eigenbasis",
    "evaluate",
    "fit",
    "geodesic_distances",
    "graph",
    "info",
    "judge",
    "load",
    "load_map",
    "load_model",
    "load_shape_model",
    "match",
    "match_many",
    "monet_inputs",
    "polar_patches",
    "product_manifold_filter",
    "rangemaps",
    "register",
    "shot",
    "train",
    "transfer_attributes",
    "transfer_landmarks",
    "transfer_morphs",
    "transfer_rig",
    "transfer_texture",
    "validate",
    "view",
]

_HOMES = {
    "Correspondence": "correspondence",
    "Eigenbasis": "features",
    "InputError": "errors",
    "Matcher": "matching.matcher",
    "MoNetInputs": "features",
    "PolarPatches": "geometry.polar",
    "Shape": "shape",
    "ShapeModel": "statistics.shape_model",
    "ShapecorrError": "errors",
    "ShapecorrWarning": "errors",
    "atlas": "workflows.atlas",
    "bayesian_filter": "workflows.filters",
    "cache": "workflows.cache",
    "compare": "workflows.compare",
    "eigenbasis": "features",
    "evaluate": "workflows.evaluate",
    "fit": "workflows.fit",
    "geodesic_distances": "features",
    "graph": "workflows.graph",
    "info": "workflows.info",
    "judge": "workflows.match",
    "load": "formats.meshes.files",
    "load_map": "correspondence",
    "load_model": "models.model",
    "load_shape_model": "statistics.shape_model",
    "match": "workflows.match",
    "match_many": "workflows.match_many",
    "monet_inputs": "features",
    "polar_patches": "features",
    "product_manifold_filter": "workflows.filters",
    "rangemaps": "workflows.rangemaps",
    "register": "workflows.register",
    "shot": "features",
    "train": "workflows.train",
    "transfer_attributes": "workflows.transfer_attributes",
    "transfer_landmarks": "workflows.transfer_landmarks",
    "transfer_morphs": "workflows.transfer_morphs",
    "transfer_rig": "workflows.transfer_rig",
    "transfer_texture": "workflows.transfer_texture",
    "validate": "workflows.validate",
    "view": "workflows.view",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'shapecorr' has no attribute '{name}'")
    return getattr(import_module(f"shapecorr.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
