"""The files that `evaluate` writes."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from shapecorr.datasets.folders import shape_names
from shapecorr.evaluation import tables
from shapecorr.evaluation.benchmark import Benchmark
from shapecorr.evaluation.metric import DISTANCES, NORMALIZATIONS
from shapecorr.evaluation.pairs import PROTOCOLS
from shapecorr.evaluation.saved_maps import FORWARD
from shapecorr.evaluation.scores import THRESHOLDS, Scores
from shapecorr.evaluation.scoring import NO_MATCH_ERROR
from shapecorr.evaluation.symmetry import ESTIMATED, GIVEN
from shapecorr.formats.output_folder import OutputFolder
from shapecorr.record import Record
from shapecorr.visualization.curves import curves_image

FILES = (
    "pairs.csv", "curves.csv", "curves.png", "curves.pdf", "table.md", "table.tex", "summary.json"
)  # fmt: skip
EVERYWHERE, ON_THE_OVERLAP = "every point with ground truth", "the matched part of the true overlap"


class Evaluated(Record):
    """What `evaluate` found. `protocol` and `results` are those of summary.json."""

    output: Path
    protocol: dict[str, Any]
    results: list[dict[str, Any]]
    table: str  # the results as plain text
    files: tuple[str, ...]  # the names of those written


def describe_protocol(name: str, benchmark: Benchmark, seed: int) -> dict[str, Any]:
    collection, metric = benchmark.collection, benchmark.metric
    error_unit = NORMALIZATIONS[metric.normalize]
    references = {target for _, target in collection.pairs_from(collection.shapes)}
    flips = (ESTIMATED if collection.mirror() is None else GIVEN) if metric.forgive_flips else None
    return {
        "name": name,
        "description": PROTOCOLS[name],
        "pairs": len(benchmark.pairs),
        "collection": collection.folder.resolve().name,
        "reference": references.pop().stem if len(references) == 1 else None,
        "test_shapes": [*shape_names(collection.test).values()],
        "distance": metric.distance,
        "normalize": metric.normalize,
        "unit": metric.unit,
        "whole_area": metric.whole_area,
        "error_unit": error_unit,
        "error_on": ON_THE_OVERLAP if benchmark.between_parts else EVERYWHERE,
        "symmetry": flips,
        "within": {str(limit): f"error <= {limit} {error_unit}" for limit in THRESHOLDS},
        "no_match_error": NO_MATCH_ERROR,
        "seed": int(seed),
    }


def write_report(
    outputs: OutputFolder,
    protocol: dict[str, Any],
    results: Sequence[Scores],
    figures: dict[str, bytes],
) -> Evaluated:
    unit, title = protocol["error_unit"], f"{protocol['collection']}, {protocol['name']}"
    caption = (
        f"{protocol['collection']}: {protocol['description']}. Error in {unit}, by "
        f"{DISTANCES[protocol['distance']]}. Exact and <= give percentages of points."
    )
    if any("distortion" in scores.extras for scores in results):
        caption += " Folded is in % of triangles, and distortion the mean change of length in %."
    if protocol["error_on"] != EVERYWHERE:
        caption += f" Errors are those on {protocol['error_on']}."
    if protocol["symmetry"]:
        caption += f" The symmetry that forgives flips: {protocol['symmetry']}."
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
        **figures,
    }
    outputs.write_all(contents)
    table = tables.plain_table(results, caption)
    return Evaluated(
        output=outputs.folder,
        protocol=protocol,
        results=summaries,
        table=table,
        files=tuple(contents),
    )
