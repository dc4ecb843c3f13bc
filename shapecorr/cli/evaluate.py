from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from shapecorr.cli import options
from shapecorr.cli.console import reporting, show

RESULTS = Path("results")


@options.matching(
    "model", "pins", "initial", "mirror", "aligned", "include", "exclude", "intrinsics", "label"
)
def evaluate(
    folder: Annotated[Path, Argument(help="Meshes with ground truth, or a list of pairs.")],
    output: Annotated[Path, Option("-o", "--output", help="The folder to write.")] = RESULTS,
    model: Annotated[
        list[Path] | None, Option(help="A model from 'train', scored refined and raw; repeatable.")
    ] = None,
    maps: Annotated[
        list[Path] | None,
        Option(help="A folder of maps named SOURCE__TARGET.txt or .npz; repeatable."),
    ] = None,
    with_default: Annotated[
        bool, Option("--with-default", help="Score the default 'match' beside models and maps.")
    ] = False,
    direction: Annotated[
        list[str] | None,
        Option(
            help="How text maps run: source-to-target (default), with a row for each source "
            "vertex, or target-to-source. Once, or once for each --maps."
        ),
    ] = None,
    index_base: Annotated[
        list[int] | None,
        Option(help="Text maps count from 0 (default) or 1. Once, or once for each --maps."),
    ] = None,
    protocol: Annotated[
        str | None,
        Option(
            help="The pairs: to-reference (default), from-reference, listed (default for truth "
            "by pairs), held-out, or among the test shapes ordered, ordered-40, with-self or "
            "unordered."
        ),
    ] = None,
    distance: Annotated[
        str | None,
        Option(
            help="edges (Dijkstra, the default); straightened: geodesics that cross faces; or "
            "euclidean (default for true positions): from each matched point to the true one."
        ),
    ] = None,
    normalize: Annotated[
        str | None,
        Option(
            help="Errors in percent of sqrt(area) (area, the default), of that of the whole shape "
            "(whole) or of diameter, or in cm."
        ),
    ] = None,
    unit: Annotated[
        str | None, Option(help="The meshes' unit: m, cm or mm. Errors are then in cm.")
    ] = None,
    whole_area: Annotated[
        float | None, Option(help="The area of the shapes that the parts were cut from.")
    ] = None,
    forgive_flips: Annotated[
        bool, Option("--forgive-flips", help="Also report the error up to left and right.")
    ] = False,
    hide_scale: Annotated[
        bool | None,
        Option(
            "--hide-scale/--keep-scale",
            help="Scale shapes at random before matching. Default: unless truth goes by pairs.",
        ),
    ] = None,
    truth_base: options.TruthBase = None,
    reference: options.Reference = None,
    test: options.TestShapes = None,
    shapes: options.OnlyShapes = None,
    figures: Annotated[
        bool, Option(help="Draw a few maps and their errors, and the weighting functions.")
    ] = True,
    *,
    matching: options.Matching,
    as_json: options.Json = False,
) -> None:
    """Score models or saved maps against a collection's ground truth."""
    with reporting() as progress:
        from shapecorr.evaluation.saved_maps import FORWARD
        from shapecorr.workflows.evaluate import evaluate

        evaluated = evaluate(
            folder,
            output=output,
            model=model,
            maps=maps,
            with_default=with_default,
            direction=direction or FORWARD,
            index_base=index_base or 0,
            protocol=protocol,
            distance=distance,
            normalize=normalize,
            unit=unit,
            whole_area=whole_area,
            forgive_flips=forgive_flips,
            hide_scale=hide_scale,
            truth_base=truth_base,
            reference=reference,
            test=test or (),
            shapes=shapes or (),
            figures=figures,
            progress=progress,
            **matching,
        )

    facts = {"output": output, "protocol": evaluated.protocol, "results": evaluated.results}
    show(facts, f"{evaluated.table}\nWrote {output}: {', '.join(evaluated.files)}.", as_json)
