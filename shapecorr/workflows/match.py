"""From two shapes to a map between them, with its verdict."""

from __future__ import annotations

import os
import warnings
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from shapecorr.correspondence import Correspondence
from shapecorr.errors import InputError, ShapecorrWarning
from shapecorr.formats.output import PathLike
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.geometry.threads import in_threads, one_blas_thread
from shapecorr.matching.answer import answer
from shapecorr.matching.engine import STARTS, Search
from shapecorr.matching.pins import Pins, place_pins
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.refiners.filters import FILTERS
from shapecorr.matching.starts.network import NetworkStart
from shapecorr.models.people import PEOPLE_MODEL, people_model
from shapecorr.workflows.inputs import PinsLike, ShapeLike, as_pins, as_shape
from shapecorr.workflows.options import check_choice, check_seed

if TYPE_CHECKING:
    from shapecorr.matching.starts.vertex_labels import LabelStart
    from shapecorr.models.model import Model

MUCH_SET_ASIDE = 0.03  # of the vertices
OTHER_TRIANGULATION = (
    "this model knows only the triangulation that it was trained on, and these shapes have "
    "another. Match without a model, or train one with --arch multiscale."
)


def match(
    source: ShapeLike,
    target: ShapeLike,
    *,
    model: PathLike | Model | None = None,
    method: str = "auto",
    refine: bool | str = True,
    pins: PinsLike = None,
    device: str = "auto",
    seed: int = 0,
) -> Correspondence:
    """Find, for every vertex of `source`, the same point on `target`.

    Args:
        source, target: paths, loaded shapes, (vertices, faces) pairs, or trimesh or Open3D objects.
        model: a file from `train`, or a loaded one, in place of the shipped model for people.
        method: "auto" tries starts until one is clearly good, or with `model` that alone; "all"
            tries each; or name some, with commas: network, rigid, pins, extremities, partial.
        refine: whether to refine the rough map. For a MoNet, GCNN or ACNN of whole meshes it may
            also name the filter: "bayesian", the default, or "product-manifold".
        pins: a CSV file or (p, 6) array of rows ax, ay, az, bx, by, bz, which the map must honour.
        device: where the network runs: "auto", "cpu", "cuda" or "cuda:N". For the shipped model,
            "auto" is the processor, which is done before a GPU has started.
        seed: the same input and seed give the same map.

    Raises:
        InputError: a file, shape or option cannot be used.
    """
    shapes = as_shape(source, "the source"), as_shape(target, "the target")
    pins = as_pins(pins)
    matcher = Matcher(model=model, method=method, refine=refine, device=device, seed=seed)
    return matcher.match(*in_threads(matcher.prepare, shapes), pins=pins)


class Matcher:
    """`match` in two steps, so that a shape that is in many pairs is prepared once."""

    def __init__(
        self,
        *,
        model: PathLike | Model | None = None,
        method: str = "auto",
        refine: bool | str = True,
        device: str = "auto",
        seed: int = 0,
    ) -> None:
        check_seed(seed)
        if isinstance(refine, str):
            check_choice("filter", refine, FILTERS)
        self.method, self.refine = method, refine
        self.starts = _starts(method, model is not None)
        self.network: NetworkStart | LabelStart | None = None
        if model is not None or device not in ("auto", "cpu"):
            self.network = _start_of(PEOPLE_MODEL if model is None else model, device, seed)
        elif "network" in self.starts:
            self.network = NetworkStart(*people_model(), seed)
        if isinstance(refine, str) and not (self.network and self.network.takes_filters):
            raise InputError(
                f"filter '{refine}' refines only a 'monet', 'gcnn' or 'acnn' model of whole "
                "meshes. Give one, or drop it."
            )

    @one_blas_thread()
    def prepare(self, given: ShapeLike) -> Prepared:
        shape = as_shape(given, "shape")
        prepared = Prepared(clean(shape))
        if broken := np.count_nonzero(~np.isfinite(shape.vertices).all(axis=1)):
            message = f"{shape.name}: NaN or infinite vertices are not matched ({broken:,})."
            warnings.warn(message, ShapecorrWarning, stacklevel=2)
        aside = np.count_nonzero(prepared.cleaned.point_of_vertex < 0) - broken
        if aside > MUCH_SET_ASIDE * len(shape.vertices):
            message = (
                f"{shape.name}: {aside:,} vertices are hidden or lie apart from the rest, and are "
                "not matched. Save a loose part as a file of its own to match it."
            )
            warnings.warn(message, ShapecorrWarning, stacklevel=2)
        return prepared

    @one_blas_thread()
    def match(
        self,
        source: Prepared,
        target: Prepared,
        *,
        pins: PinsLike = None,
        refine: bool | None = None,
    ) -> Correspondence:
        given = as_pins(pins)
        placed = place_pins(*given, source, target) if len(given.rows) else None
        search = self.search(
            source, target, placed, bool(self.refine) if refine is None else refine
        )
        best = search.best(stop_early=self.method != "all")
        if best is None:
            raise InputError(
                f"method '{self.method}' has nothing to start from: 'pins' needs two or more pins "
                "that lie apart, and 'partial' a shape with a boundary. Use 'auto'."
            )
        result = answer(best, placed)
        labels_vertices = not isinstance(self.network, NetworkStart | None)
        if labels_vertices and not (best.vouched or result.reliable):
            return (
                replace(result, reason=OTHER_TRIANGULATION) if best.start == "network" else result
            )
        return result

    def search(self, source: Prepared, target: Prepared, pins: Pins | None, refine: bool) -> Search:
        filter_name = self.refine if isinstance(self.refine, str) else FILTERS[0]
        # Pins that contradict a model's map must be able to overrule it.
        starts = {*self.starts, "pins"} if self.method == "auto" else self.starts
        return Search(source, target, pins, self.network, starts, refine, filter_name)


def _start_of(model: PathLike | Model, device: str, seed: int) -> NetworkStart | LabelStart:
    # Imported late: PyTorch takes seconds to load, and the default match does without it.
    from shapecorr.matching.starts.trained import model_start
    from shapecorr.models.model import load_model

    default = cache(lambda: Matcher(device=device, seed=seed))
    model = load_model(model) if isinstance(model, str | os.PathLike) else model
    return model_start(model, device, seed, lambda *pair: default().match(*pair).vertex_map)


def _starts(method: str, has_model: bool) -> tuple[str, ...]:
    if method in ("auto", "all"):
        return ("network",) if method == "auto" and has_model else STARTS
    names = tuple(name.strip().lower() for name in str(method).split(","))
    for name in names:
        if name not in STARTS:
            raise InputError(
                f"method '{name}' is unknown. Choose auto, all, or some of: {', '.join(STARTS)}."
            )
    return names
