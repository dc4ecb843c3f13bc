import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from shapecorr.cli import options
from shapecorr.cli.console import reporting, show
from shapecorr.shell import command_line


def train(
    folder: Annotated[
        Path, Argument(help="Meshes, or a list of pairs. Only --arch pair needs no ground truth.")
    ],
    output: Annotated[
        Path | None,
        Option("-o", "--output", help="The model file to write. Default: model.safetensors."),
    ] = None,
    arch: Annotated[
        str | None,
        Option(
            help="monet, the paper's network; gcnn; acnn; multiscale, also for parts; "
            "pair, the shipped network fine-tuned; or for range maps cnn-depth or cnn-shot. "
            "Default: monet, or pair for landmarks and for truth by pairs."
        ),
    ] = None,
    minutes: Annotated[float | None, Option(help="Fit the schedule to this time.")] = None,
    steps: Annotated[int | None, Option(help="Or to this many steps, reproducibly.")] = None,
    batch: Annotated[
        int | None,
        Option(help="Shapes a step, over all processes. Default: 1; 6 for multiscale, 4 for pair."),
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with an interrupted run.")] = False,
    reference: options.Reference = None,
    test: options.TestShapes = None,
    shapes: options.OnlyShapes = None,
    truth_base: options.TruthBase = None,
    device: options.Device = "auto",
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Train a network on a collection of shapes."""
    with reporting("Repeat the command with --resume to go on.") as progress:
        from shapecorr.workflows.train import MODEL, train

        trained = train(
            folder,
            output=output or MODEL,
            arch=arch,
            minutes=minutes,
            steps=steps,
            batch=batch,
            resume=resume,
            reference=reference,
            test=test or (),
            shapes=shapes or (),
            truth_base=truth_base,
            device=device,
            seed=seed,
            progress=progress,
        )

    if "TORCHELASTIC_RUN_ID" in os.environ and os.environ["RANK"] != "0":
        return  # under torchrun, one process speaks for all
    split = ["--reference", reference] if reference else []
    for flag, patterns in (("--test", test), ("--shapes", shapes)):
        split += [word for pattern in patterns or () for word in (flag, pattern)]
    split += [] if truth_base is None else ["--truth-base", str(truth_base)]
    split += ["--protocol", "held-out"] if trained.protocol == "held-out" else []
    commands = [["match", *(trained.example or ()), "--model", trained.model]]
    if trained.protocol:
        commands.append(["evaluate", folder, "--model", trained.model, *split])
    error = trained.validation_error
    lines = [
        f"Wrote {trained.model}: {trained.arch}, {trained.steps} steps on "
        f"{len(trained.train_shapes)} shapes in {trained.minutes:.1f} minutes.",
        *([] if error is None else [f"Validation error before refinement: {error:.2f}."]),
        "Next:",
        *(f"  {command_line('shapecorr', *words)}" for words in commands),
    ]
    show(asdict(trained), "\n".join(lines), as_json)
