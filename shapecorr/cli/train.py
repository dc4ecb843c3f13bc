import os
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from shapecorr.cli import options
from shapecorr.cli.console import reporting, show


def train(
    folder: Annotated[Path, Argument(help="Meshes in one vertex order, or with ground truth.")],
    output: Annotated[Path, Option("-o", "--output", help="The model file to write.")] = Path(
        "model.safetensors"
    ),
    arch: Annotated[
        str,
        Option(
            help="monet, the paper's network; gcnn; acnn; multiscale, for any tessellation; "
            "or for range maps cnn-depth or cnn-shot."
        ),
    ] = "monet",
    minutes: Annotated[float | None, Option(help="Fit the schedule to this time.")] = None,
    steps: Annotated[int | None, Option(help="Or to this many steps, reproducibly.")] = None,
    batch: Annotated[
        int | None, Option(help="Shapes a step, over all processes. Default: 1; 6 for multiscale.")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with an interrupted run.")] = False,
    reference: options.Reference = None,
    test: options.TestShapes = None,
    shapes: options.OnlyShapes = None,
    device: options.Device = "auto",
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Train a network on a collection of shapes."""
    with reporting("Repeat the command with --resume to go on.") as progress:
        from shapecorr.workflows.train import train

        trained = train(
            folder,
            output=output,
            arch=arch,
            minutes=minutes,
            steps=steps,
            batch=batch,
            resume=resume,
            reference=reference,
            test=test or (),
            shapes=shapes or (),
            device=device,
            seed=seed,
            progress=progress,
        )

    if "TORCHELASTIC_RUN_ID" in os.environ and os.environ["RANK"] != "0":
        return  # under torchrun, one process speaks for all
    split = ["--reference", reference] if reference else []
    for flag, patterns in (("--test", test), ("--shapes", shapes)):
        split += [word for pattern in patterns or () for word in (flag, pattern)]
    example = trained.test_shapes[0] if trained.test_shapes else trained.train_shapes[-1]
    commands = [["match", example, trained.reference, "--model", output]]
    if trained.test_shapes:
        commands.append(["evaluate", folder, "--model", output, *split])
    error = trained.validation_error
    lines = [
        f"Wrote {output}: {arch}, {trained.steps} steps on {len(trained.train_shapes)} shapes "
        f"in {trained.minutes:.1f} minutes.",
        *([] if error is None else [f"Validation error before refinement: {error:.2f}."]),
        "Next:",
        *(f"  {shlex.join(['shapecorr', *map(str, words)])}" for words in commands),
    ]
    show(asdict(trained), "\n".join(lines), as_json)
