"""Train and score a graph network on a standard data set, or on the user's own graph."""

import json
import math
import statistics
import time
from collections.abc import Iterator
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import torch

from shapecorr.errors import InputError
from shapecorr.formats.graph_data.graph_tables import FILES
from shapecorr.formats.output import PathLike
from shapecorr.formats.output_folder import OutputFolder
from shapecorr.graphs.catalogue import DATASETS, open_experiment
from shapecorr.graphs.experiment import Experiment, Outcome
from shapecorr.graphs.schedule import Schedule
from shapecorr.inputs import check_choice, check_seed
from shapecorr.models.devices import choose_device
from shapecorr.progress import Progress, silent
from shapecorr.record import Record
from shapecorr.workflows.graph_report import OUTPUTS, SUMMARY, Run, report_files

MOST_RUNS = 1000


class GraphScores(Record):
    """What summary.json holds, and the files that were written."""

    dataset: str
    arch: str
    runs: int
    accuracy_mean: float | None  # in percent on the test split, if there is one
    accuracy_std: float | None
    minutes: float
    files: list[Path]


def graph(
    dataset: str,
    *,
    data: PathLike = ".",
    arch: str | None = None,
    runs: int = 1,
    minutes: float | None = None,
    epochs: float | None = None,
    layers: str | None = None,
    graph: str | None = None,
    output: PathLike | None = None,
    device: str = "auto",
    seed: int = 0,
    progress: Progress = silent,
) -> GraphScores:
    """Classify the nodes of a graph, or images or documents as signals on graphs.

    Args:
        dataset: "cora", "citeseer", "pubmed", "mnist-grid", "mnist-quarter", "mnist-300",
            "mnist-150", "mnist-75" or "20news"; or "csv" for a graph of your own.
        data: the folder with its files.
        arch: default "monet", and "chebnet" for "20news".
        runs: how often to train, with seeds from `seed` on.
        minutes: shorten the schedule, if need be, so that all runs train within this time.
        epochs: of each run, in place of the data set's usual number.
        layers: for images and documents, such as "GC32-P4-GC64-P4-FC512".
        graph: that joins a grid's pixels, or words: "nearest" or "random"; for words also
            "approximate" or "bag-of-words".
        output: a folder. Default: "<dataset>-<arch>".
    """
    began = time.monotonic()
    check_choice("dataset", dataset, DATASETS)
    choices = DATASETS[dataset]
    arch = choices.architectures[0] if arch is None else arch
    check_choice(f"for {dataset}, arch", arch, choices.architectures)
    if graph is not None and choices.graphs:
        check_choice(f"for {dataset}, graph", graph, choices.graphs)
    _check_amounts(runs, minutes, epochs)
    check_seed(seed)
    output = f"{dataset}-{arch}" if output is None else output
    outputs = OutputFolder(output, [Path(data) / table for table in FILES], command="graph")
    outputs.check(*OUTPUTS)
    if not Path(data).is_dir():
        raise InputError(f"{data}: no such folder. Give --data the folder with {dataset}'s files.")

    experiment = open_experiment(dataset, Path(data), arch, layers, graph, choose_device(device))
    seconds = math.inf if minutes is None else 60 * minutes / runs
    records, probabilities = [], torch.zeros(())
    seeds = range(seed, seed + runs)
    for record, outcome in _train(
        experiment, seeds, epochs or experiment.epochs, seconds, progress
    ):
        records.append(record)
        probabilities = probabilities + outcome.probabilities / runs

    files = report_files(dataset, graph, experiment, records, probabilities)
    accuracies = [record.test for record in records if record.test is not None]
    summary: dict[str, Any] = {
        "dataset": dataset,
        "arch": arch,
        "runs": int(runs),
        "accuracy_mean": statistics.fmean(accuracies) if accuracies else None,
        "accuracy_std": statistics.pstdev(accuracies) if accuracies else None,
        "minutes": (time.monotonic() - began) / 60,
    }
    files[SUMMARY] = json.dumps(summary, indent=2) + "\n"
    outputs.write_all(files)
    return GraphScores(**summary, files=outputs.written)


def _check_amounts(runs: int, minutes: float | None, epochs: float | None) -> None:
    if not (isinstance(runs, Integral) and 1 <= runs <= MOST_RUNS):
        raise InputError(f"runs must be a whole number from 1 to {MOST_RUNS}, not {runs!r}.")
    for name, amount in (("minutes", minutes), ("epochs", epochs)):
        if amount is not None and not (isinstance(amount, Real) and 0 < amount < math.inf):
            raise InputError(f"{name} must be a number above 0, not {amount!r}.")


def _train(
    experiment: Experiment, seeds: range, epochs: float, seconds: float, progress: Progress
) -> Iterator[tuple[Run, Outcome]]:
    for index, seed in enumerate(seeds):

        def report(done: float, index: int = index) -> None:
            progress("training", (index + done) / len(seeds), f"run {index + 1} of {len(seeds)}")

        schedule = Schedule(epochs, seconds, report)
        with torch.random.fork_rng():
            torch.manual_seed(seed)
            outcome = experiment.run(schedule)
        yield Run(seed, schedule.epochs_done, outcome.validation, outcome.test), outcome
