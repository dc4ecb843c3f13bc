"""Try starts in turn, refine what each proposes, and keep the map that the verdict likes best."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from shapecorr.correspondence import Correspondence
from shapecorr.errors import InputError, warn
from shapecorr.formats.output import PathLike
from shapecorr.geometry.repair.cleaning import Cleaned, clean
from shapecorr.geometry.threads import in_threads, one_blas_thread
from shapecorr.inputs import PinsLike, ShapeLike, as_pins, as_shape, check_choice
from shapecorr.matching.bodies.apart import Request, match_bodies
from shapecorr.matching.detail.face.stage import MatchFaces
from shapecorr.matching.detail.last_fit import LastFit
from shapecorr.matching.detail.zoom import ZoomIn
from shapecorr.matching.filters.product_manifold import FILTERS
from shapecorr.matching.filters.zoomout import zoomout
from shapecorr.matching.frames import warn_if_turned
from shapecorr.matching.given import MapLike, as_map, on_samples
from shapecorr.matching.pinned_search import best_map
from shapecorr.matching.pins import place_pins
from shapecorr.matching.plan import WITH_A_MODEL, default_starts
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.quality.selection import Candidate
from shapecorr.matching.quality.verdict import LogisticVerdict
from shapecorr.matching.result import as_correspondence, judged
from shapecorr.matching.search import Search, Step, run
from shapecorr.matching.stages import MIRROR_CHOICES, Detail, Hints, Refiner, Start, Verdict
from shapecorr.models.pair.shipped import pair_network
from shapecorr.shape import Shape

if TYPE_CHECKING:
    from shapecorr.models.model import Model

MUCH_SET_ASIDE = 0.03  # of the vertices
REFINERS = {"zoomout": zoomout}


class Matcher:
    """The pipeline behind `match`. It prepares a shape once for many pairs, and takes your stages.

    Args:
        model, method, color, device, seed: as in `match`.
        refine: as in `match`, or a refiner to use in place of those that the starts name.
        starts: in the order to try them, in place of `matching.default_starts()`.
        detail: stages that improve the winning map, in place of the usual ones: zooming in on hands
            and the like, surface flow, closest points for a rigid pair, and faces.
        verdict: chooses among the refined maps, and says whether to trust the winner.
    """

    def __init__(
        self,
        *,
        model: "PathLike | Model | None" = None,
        method: str = "auto",
        refine: bool | str | Refiner = True,
        color: bool = True,
        device: str = "auto",
        seed: int = 0,
        starts: Sequence[Start] | None = None,
        detail: Sequence[Detail] | None = None,
        verdict: Verdict | None = None,
    ) -> None:
        filter_name = None
        if isinstance(refine, str):
            check_choice("filter", refine, [*FILTERS, *REFINERS])
            filter_name, refine = refine if refine in FILTERS else None, REFINERS.get(refine, True)
        if starts is None:
            starts = default_starts(model=model, filter_name=filter_name, device=device, seed=seed)
        elif model is not None or filter_name:
            raise InputError("a model or filter is part of a start. Give it to default_starts.")
        self.method, self.refine = method, bool(refine)
        steps = [each if isinstance(each, Step) else Step(each.name, each) for each in starts]
        steps = _named(steps, WITH_A_MODEL if model is not None and method == "auto" else method)
        self.refiner = refine if callable(refine) else None
        self.starts = [replace(each, fit=self.refiner or each.fit) for each in steps]
        self.verdict = verdict or LogisticVerdict.load()
        self.detail = detail or ()
        self._usual_detail: list[Detail] = []
        if detail is None:
            self._usual_detail = [
                ZoomIn(pair_network(), self.verdict),
                LastFit(color),
                MatchFaces(color),
            ]

    @one_blas_thread()
    def prepare(self, shape: ShapeLike) -> Prepared:
        """Clean and sample a shape. The result keeps what each match computes about it."""
        shape = as_shape(shape, "shape")
        prepared = Prepared(clean(shape))
        if broken := np.count_nonzero(~np.isfinite(shape.vertices).all(axis=1)):
            message = f"{shape.name}: NaN or infinite vertices are not matched ({broken:,})."
            warn(message)
        return prepared

    def match(
        self,
        source: Prepared | ShapeLike,
        target: Prepared | ShapeLike,
        *,
        pins: PinsLike = None,
        initial: MapLike | None = None,
        mirror: str = "auto",
        aligned: bool = False,
        refine: bool | None = None,
    ) -> Correspondence:
        """As `shapecorr.match`, also of prepared shapes. `refine` overrules the matcher's."""
        check_choice("mirror", mirror, MIRROR_CHOICES)
        given, ends = as_pins(pins), self._pair(source, target)
        request = Request(given, initial, mirror, aligned)
        as_one = partial(self._match_as_one, refine=self.refine if refine is None else refine)
        with one_blas_thread():
            if not any(end.bodies.any() for end in ends):
                return as_one(*ends, request)
            result, warnings = match_bodies(as_one, *ends, request)
        for warning in {str(each): each for each in warnings}.values():
            warn(warning)
        return result

    def _match_as_one(
        self, source: Prepared, target: Prepared, request: Request, *, refine: bool
    ) -> Correspondence:
        given, initial, mirror, aligned = request
        if initial is not None and mirror != "auto":
            given_map = as_map(initial, source.cleaned.shape, target.cleaned.shape)
            initial = replace(given_map, mirrored=mirror == "yes")
        hints = Hints(
            pins=place_pins(*given, source, target) if len(given.rows) else None,
            initial=None if initial is None else on_samples(initial, source, target),
            mirror=mirror,
            aligned=aligned,
            refine=refine,
        )
        search = Search(source, target.mirror_image if mirror == "yes" else target, hints)
        if not (best := best_map(self.starts, search, self.verdict)):
            raise InputError(
                f"method '{self.method}' has nothing to start from. Use 'auto', or give it "
                "what it needs, such as pins that lie apart."
            )
        if aligned:
            warn_if_turned(best.mapping)
        result = as_correspondence(best, self.verdict, hints.pins)
        usual = (*best.proposal.detail, *self._usual_detail)
        for stage in (*(usual if refine and not self.refiner else ()), *self.detail):
            result = stage(result, best.mapping, hints)
        if result.transform is None:
            for end in source, target:
                _warn_of_loose_parts(end.cleaned)
        return result

    def judge(
        self, source: Prepared | ShapeLike, target: Prepared | ShapeLike, map: MapLike
    ) -> Correspondence:
        """As `shapecorr.judge`, also of prepared shapes."""
        source, target = self._pair(source, target)
        with one_blas_thread():
            mapping = on_samples(map, source, target).completed()
            given = as_map(map, source.cleaned.shape, target.cleaned.shape)
            return judged(given, mapping, self.verdict)

    def candidates(self, source: Prepared, target: Prepared, hints: Hints) -> list[Candidate]:
        """The starts' maps, refined and assessed. Only method "all" goes on after a good one."""
        return run(self.starts, Search(source, target, hints), self.verdict)

    def _pair(self, *ends: Prepared | ShapeLike) -> tuple[Prepared, Prepared]:
        source, target = (
            end if isinstance(end, Prepared) else as_shape(end, name)
            for end, name in zip(ends, ("the source", "the target"), strict=True)
        )
        source, target = in_threads(self._ready, (source, target))
        return source, target

    def _ready(self, end: Prepared | Shape) -> Prepared:
        """With the distances that every start asks for, lest two threads both compute them."""
        prepared = end if isinstance(end, Prepared) else self.prepare(end)
        _ = prepared.boundary_distances, prepared.bodies
        return prepared


def _warn_of_loose_parts(cleaned: Cleaned) -> None:
    shape = cleaned.shape
    loose = (cleaned.point_of_vertex < 0) & np.isfinite(shape.vertices).all(axis=1) & ~shape.ignored
    if loose.mean() > MUCH_SET_ASIDE:
        why = (
            "hidden or lie apart, or form a floor," if len(shape.faces) else "strays or lie apart,"
        )
        warn(
            f"{shape.name}: {loose.sum():,} vertices are {why} and "
            "are not matched. Save a loose part as a file of its own to match it."
        )


def _named(steps: list[Step], method: str) -> list[Step]:
    if method == "auto":
        return steps
    if method == "all":
        return [replace(step, stops=lambda _: False) for step in steps]
    known = dict.fromkeys(step.name.lower() for step in steps)
    names = [name.strip().lower() for name in str(method).split(",")]
    if unknown := [name for name in names if name not in known]:
        raise InputError(
            f"method '{unknown[0]}' is unknown. Choose auto, all, or some of: {', '.join(known)}."
        )
    return [step for step in steps if step.name.lower() in names]
