from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from shapecorr.cli import options
from shapecorr.cli.console import reporting, show


def graph(
    dataset: Annotated[
        str,
        Argument(
            help="cora, citeseer, pubmed, mnist-grid, mnist-quarter, mnist-300, mnist-150, "
            "mnist-75 or 20news; or csv, for your own features.csv, edges.csv and labels.csv."
        ),
    ],
    data: Annotated[Path, Option(help="The folder with the data set's files.")] = Path(),
    arch: Annotated[
        str | None,
        Option(
            help="For nodes monet, gcn or dcnn. For images monet or chebnet, and on grids "
            "spectral, spline or lenet. For 20news chebnet, dense, softmax, svm or bayes. "
            "Default: the first."
        ),
    ] = None,
    runs: Annotated[int, Option(help="How often to train, each time with the next seed.")] = 1,
    minutes: Annotated[
        float | None, Option(help="Shorten the schedule, so that all runs train within this time.")
    ] = None,
    epochs: Annotated[
        float | None, Option(help="Of each run. Default: depends on the data set.")
    ] = None,
    layers: Annotated[
        str | None, Option(help="For images and text, such as GC32-P4-GC64-P4-FC512.")
    ] = None,
    graph: Annotated[
        str | None,
        Option(
            help="What joins a grid's pixels, or words: nearest or random; for words also "
            "approximate or bag-of-words. Default: nearest."
        ),
    ] = None,
    output: Annotated[
        Path | None, Option("-o", "--output", help="The folder to write. Default: DATASET-ARCH.")
    ] = None,
    device: options.Device = "auto",
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Classify nodes, images or text with a graph network."""
    with reporting() as progress:
        from shapecorr.workflows.graph import graph as run_experiment

        result = run_experiment(
            dataset,
            data=data,
            arch=arch,
            runs=runs,
            minutes=minutes,
            epochs=epochs,
            layers=layers,
            graph=graph,
            output=output,
            device=device,
            seed=seed,
            progress=progress,
        )
    if result["accuracy_mean"] is None:
        score = "no accuracy, since no label has the split 'test'"
    else:
        spread = f" +/- {result['accuracy_std']:.2f} over {runs} runs" if runs > 1 else ""
        score = f"test accuracy {result['accuracy_mean']:.2f}%{spread}"
    files = result["files"]
    lines = [
        f"{result['arch']} on {dataset}: {score}. It took {result['minutes']:.1f} minutes.",
        f"Wrote {files[0].parent}: {', '.join(file.name for file in files)}.",
    ]
    show(result, "\n".join(lines), as_json)
