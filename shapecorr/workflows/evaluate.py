"""From a collection with ground truth, and models or saved maps, to scores, curves and tables."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from shapecorr.datasets.collection import open_collection
from shapecorr.datasets.folders import shape_names
from shapecorr.datasets.listed_pairs import Pair
from shapecorr.errors import InputError, warn
from shapecorr.evaluation.benchmark import Benchmark
from shapecorr.evaluation.metric import CENTIMETERS_IN, DISTANCES, NORMALIZATIONS, ErrorMetric
from shapecorr.evaluation.pairs import pairs_of
from shapecorr.evaluation.saved_maps import DIRECTIONS, FORWARD, SavedMaps
from shapecorr.evaluation.scores import Scores
from shapecorr.evaluation.scoring import NO_MATCH_ERROR
from shapecorr.evaluation.trials import score_matcher, score_saved
from shapecorr.formats.output import PathLike
from shapecorr.formats.output_folder import OutputFolder
from shapecorr.inputs import check_choice, check_seed
from shapecorr.matching.filters.product_manifold import FILTERS
from shapecorr.matching.matcher import Matcher
from shapecorr.progress import Progress, silent
from shapecorr.workflows.evaluation_figures import FIGURES, map_figures, weights_figures
from shapecorr.workflows.evaluation_report import FILES, Evaluated, describe_protocol, write_report

Value = TypeVar("Value")

DEFAULT_NAME = "shapecorr"


def evaluate(
    folder: PathLike,
    *,
    output: PathLike = "results",
    model: PathLike | Sequence[PathLike] | None = None,
    maps: PathLike | Sequence[PathLike] | None = None,
    with_default: bool = False,
    direction: str | Sequence[str] = FORWARD,
    index_base: int | Sequence[int] = 0,
    protocol: str | None = None,
    distance: str | None = None,
    normalize: str | None = None,
    unit: str | None = None,
    whole_area: float | None = None,
    forgive_flips: bool = False,
    hide_scale: bool | None = None,
    truth_base: int | None = None,
    reference: PathLike | None = None,
    test: Sequence[str] = (),
    shapes: Sequence[str] = (),
    figures: bool = True,
    method: str = "auto",
    refine: bool | str = True,
    device: str = "auto",
    seed: int = 0,
    color: bool = True,
    progress: Progress = silent,
) -> Evaluated:
    """Score matches between the test shapes of a collection, and write the report to `output`.

    Args:
        folder: the collection, or a list of pairs.
        model: files from `train`; each is scored refined and raw.
        maps: folders of maps named `<source stem>__<target stem>.txt` or `.npz`.
        with_default: score the default `match` too, as is done when there is nothing else.
        direction: how text maps run, "source-to-target" or "target-to-source"; one for all
            folders or one for each.
        index_base: the number, 0 or 1, that they give the first vertex; likewise.
        protocol: the pairs: "to-reference", "from-reference", "ordered", "ordered-40",
            "with-self", "unordered", "listed" or "held-out". By default "listed" if the ground
            truth goes by pairs, and else "to-reference".
        distance: "edges" for Dijkstra, "straightened" for geodesics that cross faces, or
            "euclidean" for the straight line from each of the map's `points` to the true one. By
            default "euclidean" if the ground truth gives positions, and else "edges".
        normalize: "area", the default; "whole", the default where the wholes of parts or
            `whole_area` are given; "diameter"; or "cm", which `unit` implies.
        unit: of the meshes' coordinates: "m", "cm" or "mm".
        whole_area: that of the shapes that the parts were cut from, in the meshes' unit.
        forgive_flips: also report each pair's error or, if less, that against the mirrored truth.
        hide_scale: scale each shape at random before matching; by default, unless the ground
            truth goes by pairs.
        reference, test, shapes, truth_base: as in `train`.
        figures: also draw a few maps and their errors, and the models' weighting functions.
        method, refine, color, device, seed: as in `match`; a filter goes to the models alone.
            The seed
            also draws the pairs and the disguises.
        progress: called with a stage, the share of it that is done, and a remark.
    """
    check_seed(seed)
    metric = _metric(distance or "edges", normalize, unit, whole_area)
    metric = replace(metric, forgive_flips=forgive_flips)
    models, folders = _paths(model), _paths(maps)
    collection = open_collection(
        folder, reference=reference, test=test, shapes=shapes, truth_base=truth_base
    )
    if collection.tested_whole and protocol != "held-out":
        collection = replace(collection, train=(), validation=(), test=collection.shapes)
    listed = collection.listed
    protocol = protocol or ("listed" if listed else "to-reference")
    hide_scale = not listed if hide_scale is None else hide_scale
    if listed and listed.has_positions and not distance:
        metric = replace(metric, distance="euclidean")
    if listed and listed.to_wholes and not (normalize or unit):
        metric = replace(metric, normalize="whole")
    if not (pairs := pairs_of(collection, protocol, seed=seed)):
        raise InputError(
            f"{folder}: its test shapes make no pair with ground truth under protocol "
            f"'{protocol}'. Name more with --test, or choose another protocol."
        )
    saved = _saved_maps(folders, pairs, direction, index_base)
    inputs = [*collection.files, *models, *(path for each in saved for path in each.files.values())]
    outputs = OutputFolder(output, inputs, command="evaluate")
    outputs.retire(*FIGURES)
    outputs.check(*FILES, *(FIGURES if figures else ()))

    methods = [None, *models] if with_default or not (models or folders) else [*models]
    names = _distinct_names([*methods, *folders])
    named_maps = dict(zip(names[len(methods) :], saved, strict=True))
    plain = True if models and refine in FILTERS else refine
    matchers = [
        Matcher(
            model=each,
            method=method,
            refine=refine if each else plain,
            color=color,
            device=device,
            seed=seed,
        )
        for each in methods
    ]

    # Every file is read first, so that a bad one is found before the long work.
    benchmark = Benchmark(collection, pairs, metric)
    if not normalize and metric.normalize == "area" and benchmark.between_parts:
        message = (
            f"{folder}: its targets are parts, and errors are relative to their areas. Published "
            "figures are relative to the whole shape: give its area with --whole-area."
        )
        warn(message)
    if matchers:
        benchmark.each_pair(benchmark.check, "reading shapes", progress)
    scored = [
        score_saved(
            name,
            each,
            benchmark if each.pairs == pairs else Benchmark(collection, each.pairs, metric),
            progress,
        )
        for name, each in named_maps.items()
    ]
    results = []
    for name, each, matcher in zip(names, methods, matchers, strict=False):
        stages = (True, False) if each and refine else (bool(refine),)
        results += score_matcher(
            name, matcher, stages, benchmark, seed, progress, hide_scale=hide_scale
        )
    results += scored
    _warn_of_failures(results)

    facts = describe_protocol(protocol, benchmark, seed)
    facts["scale_hidden"] = hide_scale if matchers else None
    facts["method"] = method if matchers else None
    facts["maps"] = {
        name: {"direction": each.direction, "index_base": each.index_base}
        for name, each in named_maps.items()
    }
    pictures = {}
    if figures:
        progress("drawing", 0, "")
        named_models = {name: path for name, path in zip(names, methods, strict=False) if path}
        pictures = map_figures(results, collection) | weights_figures(named_models)
    return write_report(outputs, facts, results, pictures)


def _metric(
    distance: str, normalize: str | None, unit: str | None, whole_area: float | None
) -> ErrorMetric:
    normalize = normalize or (
        "cm" if unit is not None else "area" if whole_area is None else "whole"
    )
    check_choice("distance", distance, DISTANCES)
    check_choice("normalize", normalize, NORMALIZATIONS)
    if unit is not None:
        check_choice("unit", unit, CENTIMETERS_IN)
        if normalize != "cm":
            raise InputError(f"--unit gives errors in cm. Drop it, or --normalize {normalize}.")
    elif normalize == "cm":
        raise InputError("errors in cm need the meshes' own unit. Add --unit m, cm or mm.")
    if whole_area is not None and normalize != "whole":
        raise InputError("--whole-area gives errors relative to it. Drop --unit and --normalize.")
    if whole_area is not None and not 0 < whole_area < math.inf:
        raise InputError(f"--whole-area must be above zero, not {whole_area}.")
    return ErrorMetric(distance=distance, normalize=normalize, unit=unit, whole_area=whole_area)


def _paths(given: PathLike | Sequence[PathLike] | None) -> list[Path]:
    return [Path(p) for p in ([given] if isinstance(given, str | os.PathLike) else given or ())]


def _saved_maps(
    folders: Sequence[Path],
    pairs: Sequence[Pair],
    direction: str | Sequence[str],
    index_base: int | Sequence[int],
) -> list[SavedMaps]:
    def for_each(option: str, values: Sequence[Value], choices: Sequence[str]) -> Sequence[Value]:
        for value in values:
            check_choice(option, str(value), choices)
        if len(values) not in (1, len(folders)):
            raise InputError(f"give --{option} once, or once for each --maps folder.")
        return values if len(values) > 1 else [*values] * len(folders)

    ways = [direction] if isinstance(direction, str) else direction
    bases = index_base if isinstance(index_base, Sequence) else [index_base]
    ways, bases = for_each("direction", ways, DIRECTIONS), for_each("index-base", bases, ("0", "1"))
    return [
        SavedMaps(folder, pairs, direction=way, index_base=int(base))
        for folder, way, base in zip(folders, ways, bases, strict=True)
    ]


def _distinct_names(paths: Sequence[Path | None]) -> list[str]:
    """Short names, or where those clash the paths as given, numbered if need be."""

    def short(path: Path) -> str:
        return path.resolve().name if path.is_dir() else path.stem

    shorts = [short(path) if path else DEFAULT_NAME for path in paths]
    names: list[str] = []
    for path, name in zip(paths, shorts, strict=True):
        name = str(path) if path and shorts.count(name) > 1 else name
        names.append(f"{name} ({len(names) + 1})" if name in names else name)
    return names


def _warn_of_failures(results: Sequence[Scores]) -> None:
    for scores in results:
        if failed := [pair for pair in scores.pairs if pair.failure]:
            names = shape_names(end for pair in scores.pairs for end in (pair.source, pair.target))
            warn(
                f"{scores.label}: {len(failed)} of {len(scores.pairs)} pairs failed; each counts "
                f"as error {NO_MATCH_ERROR:g}. The first is {names[failed[0].source]} to "
                f"{names[failed[0].target]}: {failed[0].failure}"
            )
