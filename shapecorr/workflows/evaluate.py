"""From a collection with ground truth, and models or saved maps, to scores, curves and tables."""

import json
import os
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from shapecorr.datasets.collection import Collection, open_collection
from shapecorr.errors import InputError, ShapecorrError, ShapecorrWarning
from shapecorr.evaluation import tables
from shapecorr.evaluation.benchmark import SHAPES_KEPT, Benchmark, Pair
from shapecorr.evaluation.disguise import Disguised, disguise, reveal
from shapecorr.evaluation.pairs import PROTOCOLS, choose_pairs
from shapecorr.evaluation.ruler import CENTIMETERS_IN, DISTANCES, NORMALIZATIONS, Measure
from shapecorr.evaluation.saved_maps import DIRECTIONS, FORWARD, SavedMaps
from shapecorr.evaluation.scores import THRESHOLDS, PairScore, Scores
from shapecorr.evaluation.scoring import NO_MATCH_ERROR
from shapecorr.formats.output import PathLike, check_output, whole_file
from shapecorr.progress import Progress, silent
from shapecorr.visualization.curves import curves_image
from shapecorr.workflows.options import check_choice, check_seed

if TYPE_CHECKING:
    from shapecorr.workflows.match import Matcher

Value = TypeVar("Value")

DEFAULT_NAME = "shapecorr"
FILES = (
    "pairs.csv", "curves.csv", "curves.png", "curves.pdf", "table.md", "table.tex", "summary.json"
)  # fmt: skip


@dataclass(frozen=True)
class Evaluated:
    """What `evaluate` found. `protocol` and `results` are those of summary.json."""

    output: Path
    protocol: dict[str, Any]
    results: list[dict[str, Any]]
    table: str  # the results as plain text


def evaluate(
    folder: PathLike,
    *,
    output: PathLike = "results",
    model: PathLike | Sequence[PathLike] | None = None,
    maps: PathLike | Sequence[PathLike] | None = None,
    with_default: bool = False,
    direction: str | Sequence[str] = FORWARD,
    index_base: int | Sequence[int] = 0,
    protocol: str = "to-reference",
    distance: str = "edges",
    normalize: str | None = None,
    unit: str | None = None,
    reference: PathLike | None = None,
    test: Sequence[str] = (),
    shapes: Sequence[str] = (),
    method: str = "auto",
    device: str = "auto",
    seed: int = 0,
    progress: Progress = silent,
) -> Evaluated:
    """Score matches between the test shapes of a collection, and write the report to `output`.

    Args:
        model: files from `train`; each is scored refined and raw.
        maps: folders of maps named `<source stem>__<target stem>.txt` or `.npz`.
        with_default: score the default `match` too, as is done when there is nothing else.
        direction: how text maps run, "source-to-target" or "target-to-source"; one for all
            folders or one for each.
        index_base: the number, 0 or 1, that they give the first vertex; likewise.
        protocol: the pairs: "to-reference", "from-reference", "ordered", "ordered-40",
            "with-self" or "unordered".
        distance: "edges" for Dijkstra, or "straightened" for geodesics that cross faces.
        normalize: "area", the default, "diameter", or "cm", which `unit` implies.
        unit: of the meshes' coordinates: "m", "cm" or "mm".
        reference, test, shapes: as in `train`.
        method, device, seed: as in `match`. The seed also draws the pairs and the disguises.
        progress: called with a stage, the share of it that is done, and a remark.
    """
    check_seed(seed)
    measure = _measure(distance, normalize, unit)
    models, folders = _paths(model), _paths(maps)
    collection = open_collection(folder, reference=reference, test=test, shapes=shapes)
    pairs = choose_pairs(protocol, collection.test, collection.reference_path, seed=seed)
    if not pairs:
        raise InputError(
            f"{folder}: its one test shape makes no pair under protocol '{protocol}'. "
            "Name more with --test."
        )
    saved = _saved_maps(folders, pairs, direction, index_base)
    inputs = [*collection.files, *models, *(path for each in saved for path in each.files.values())]
    output = check_output(output, folder=True)
    for file in FILES:
        check_output(output / file, inputs)

    contenders = [None, *models] if with_default or not (models or folders) else [*models]
    names = _distinct_names([*contenders, *folders])
    matchers = [_matcher(each, method, device, seed) for each in contenders]
    benchmark = Benchmark(collection, pairs, measure)
    if matchers:
        _each_pair(benchmark, benchmark.check, "reading shapes", progress)
    # Saved maps come first, so that a bad one is found before the long work.
    scored = [
        _score_saved(name, each, Benchmark(collection, each.pairs, measure), progress)
        for name, each in zip(names[len(matchers) :], saved, strict=True)
    ]
    results = []
    for name, contender, matcher in zip(names, contenders, matchers, strict=False):
        stages = (True, False) if contender else (True,)
        results += _score_matcher(name, matcher, stages, benchmark, seed, progress)
    results += scored
    _warn_of_failures(results)

    facts = _protocol(protocol, collection, len(pairs), measure, seed)
    facts["maps"] = {
        name: {"direction": each.direction, "index_base": each.index_base}
        for name, each in zip(names[len(matchers) :], saved, strict=True)
    }
    facts["method"] = method if matchers else None
    return _report(output, facts, results)


def _measure(distance: str, normalize: str | None, unit: str | None) -> Measure:
    normalize = normalize or ("area" if unit is None else "cm")
    check_choice("distance", distance, DISTANCES)
    check_choice("normalize", normalize, NORMALIZATIONS)
    if unit is not None:
        check_choice("unit", unit, CENTIMETERS_IN)
        if normalize != "cm":
            raise InputError(f"--unit gives errors in cm. Drop it, or --normalize {normalize}.")
    elif normalize == "cm":
        raise InputError("errors in cm need the meshes' own unit. Add --unit m, cm or mm.")
    return Measure(distance=distance, normalize=normalize, unit=unit)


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

    ways = for_each("direction", [direction] if isinstance(direction, str) else direction, DIRECTIONS)
    given = index_base if isinstance(index_base, Sequence) else [index_base]
    bases = for_each("index-base", given, ("0", "1"))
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


def _matcher(model: Path | None, method: str, device: str, seed: int) -> "Matcher":
    from shapecorr.workflows.match import Matcher  # saved maps need not wait for torch

    return Matcher(model=model, method=method, device=device, seed=seed)


def _each_pair(
    benchmark: Benchmark, work: Callable[[Path, Path], Value], stage: str, progress: Progress
) -> list[Value]:
    done: dict[Pair, Value] = {}
    for source, target in benchmark.working_order():
        progress(stage, len(done) / len(benchmark.pairs), f"{source.stem} to {target.stem}")
        done[source, target] = work(source, target)
    return [done[pair] for pair in benchmark.pairs]


def _score_saved(name: str, saved: SavedMaps, benchmark: Benchmark, progress: Progress) -> Scores:
    def score(source: Path, target: Path) -> PairScore:
        benchmark.check(source, target)
        if (source, target) not in saved.files:
            return benchmark.fail(source, target, "the folder has no map for this pair")
        ends = benchmark.read(source).shape, benchmark.read(target).shape
        vertex_map, reliable = saved.read(saved.files[source, target], *ends)
        return replace(benchmark.score(source, target, vertex_map), reliable=reliable)

    return Scores(name, None, _each_pair(benchmark, score, f"scoring {name}", progress))


def _score_matcher(
    name: str,
    matcher: "Matcher",
    stages: Sequence[bool],
    benchmark: Benchmark,
    seed: int,
    progress: Progress,
) -> list[Scores]:
    """One result for each of `stages`, which says whether to refine."""

    @lru_cache(SHAPES_KEPT)
    def prepare(path: Path, variant: int) -> tuple[Disguised, Any]:
        hidden = disguise(benchmark.read(path).shape, seed=seed + variant)
        return hidden, matcher.prepare(hidden.shape)

    def score(source: Path, target: Path, refine: bool) -> PairScore:
        # A shape must not meet itself in the same disguise.
        twins = benchmark.read(source).shape.fingerprint == benchmark.read(target).shape.fingerprint
        began = time.perf_counter()
        try:
            (a, prepared_a), (b, prepared_b) = prepare(source, 0), prepare(target, int(twins))
            found = matcher.match(prepared_a, prepared_b, refine=refine)
        except ShapecorrError as error:
            return benchmark.fail(source, target, str(error))
        seconds = time.perf_counter() - began
        scored = benchmark.score(source, target, reveal(found.vertex_map, a, b))
        return replace(scored, reliable=bool(found.reliable), seconds=seconds)

    def score_stages(source: Path, target: Path) -> list[PairScore]:
        return [score(source, target, refine) for refine in stages]

    rows = _each_pair(benchmark, score_stages, f"matching with {name}", progress)
    return [Scores(name, refine, [row[i] for row in rows]) for i, refine in enumerate(stages)]


def _warn_of_failures(results: Sequence[Scores]) -> None:
    for scores in results:
        if failed := [pair for pair in scores.pairs if pair.failure]:
            warnings.warn(
                f"{scores.label}: {len(failed)} of {len(scores.pairs)} pairs failed, and count as "
                f"error {NO_MATCH_ERROR:g}. The first is {failed[0].source.stem} to "
                f"{failed[0].target.stem}: {failed[0].failure}",
                ShapecorrWarning,
                stacklevel=3,
            )


def _protocol(
    name: str, collection: Collection, count: int, measure: Measure, seed: int
) -> dict[str, Any]:
    error_unit = NORMALIZATIONS[measure.normalize]
    return {
        "name": name,
        "description": PROTOCOLS[name],
        "pairs": count,
        "collection": collection.folder.resolve().name,
        "reference": collection.reference_path.stem,
        "test_shapes": [path.stem for path in collection.test],
        "distance": measure.distance,
        "normalize": measure.normalize,
        "unit": measure.unit,
        "error_unit": error_unit,
        "within": {str(limit): f"error <= {limit} {error_unit}" for limit in THRESHOLDS},
        "no_match_error": NO_MATCH_ERROR,
        "seed": int(seed),
    }


def _report(output: Path, protocol: dict[str, Any], results: Sequence[Scores]) -> Evaluated:
    unit, title = protocol["error_unit"], f"{protocol['collection']}, {protocol['name']}"
    caption = (
        f"{protocol['collection']}: {protocol['description']}. Error in {unit}, by "
        f"{DISTANCES[protocol['distance']]}. Exact and <= give percentages of points."
    )
    for name, maps in protocol["maps"].items():
        if maps["direction"] != FORWARD:
            caption += f" {name} maps the other way, and is measured on the sources."
    summaries = [scores.summary() for scores in results]
    contents: dict[str, str | bytes] = {
        "pairs.csv": tables.pairs_csv(results),
        "curves.csv": tables.curves_csv(results),
        "curves.png": curves_image(results, error_unit=unit, title=title, kind="png"),
        "curves.pdf": curves_image(results, error_unit=unit, title=title, kind="pdf"),
        "table.md": tables.markdown_table(results, caption),
        "table.tex": tables.latex_table(results, caption),
        "summary.json": json.dumps({"protocol": protocol, "results": summaries}, indent=2) + "\n",
    }
    # None is moved into place until all are written, so two runs' files are never mixed.
    with ExitStack() as files:
        for name, content in contents.items():
            partial = files.enter_context(whole_file(output / name))
            partial.write_bytes(content.encode() if isinstance(content, str) else content)
    return Evaluated(output, protocol, summaries, tables.plain_table(results, caption))
