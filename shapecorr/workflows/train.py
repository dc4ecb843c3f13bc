"""From a folder of shapes to a model file."""

import hashlib
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path

import numpy as np
import torch

from shapecorr.datasets.collection import Collection, open_collection
from shapecorr.datasets.ground_truth import true_pairs
from shapecorr.datasets.listed_pairs import Pair
from shapecorr.errors import InputError
from shapecorr.formats.output import PathLike, check_output
from shapecorr.formats.output_folder import DefaultName, OutputFile
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.geometry.triangles import face_areas
from shapecorr.inputs import check_choice, check_seed
from shapecorr.models.model import save_model
from shapecorr.models.vertex_inputs import Recipe
from shapecorr.models.vertex_network import VERTEX_ARCHITECTURES
from shapecorr.progress import Progress, silent
from shapecorr.training.checkpoint import Position, checkpoint_path, load_checkpoint
from shapecorr.training.fine_tuning import check_meshes, fine_tuning
from shapecorr.training.loop import run_schedule
from shapecorr.training.multiscale_task import MultiscaleTask
from shapecorr.training.process_group import ProcessGroup, joined_group
from shapecorr.training.task import Task
from shapecorr.training.vertex_task import VertexTask

MODEL = DefaultName("model.safetensors")
ARCHITECTURES = (*VERTEX_ARCHITECTURES, "multiscale", "pair")


@dataclass(frozen=True)
class Trained:
    """What `train` did."""

    model: Path
    arch: str
    steps: int
    minutes: float
    validation_error: float | None  # without refinement; None without validation shapes
    reference: Path
    train_shapes: tuple[Path, ...]
    validation_shapes: tuple[Path, ...]
    test_shapes: tuple[Path, ...]
    example: Pair | None = None  # two shapes to try it on, held out if any are
    protocol: str | None = None  # under which `evaluate` scores the test shapes, if it can


def train(
    folder: PathLike,
    *,
    output: PathLike = MODEL,
    arch: str | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    batch: int | None = None,
    resume: bool = False,
    reference: PathLike | None = None,
    test: Sequence[str] = (),
    shapes: Sequence[str] = (),
    truth_base: int | None = None,
    device: str = "auto",
    seed: int = 0,
    progress: Progress = silent,
) -> Trained:
    """Train a network to match the shapes of a collection.

    Args:
        arch: "monet", the paper's network, or its rivals "gcnn" and "acnn"; "multiscale", which
            also takes parts; for range maps the baselines "cnn-depth" and "cnn-shot"; or
            "pair", which fine-tunes the shipped pair network, and needs no ground truth. By
            default "monet", or "pair" if the ground truth is landmarks or goes by pairs.
        minutes: fit the schedule to this time, reading the shapes included.
        steps: or to this many steps, which unlike `minutes` gives the same model on every run.
        batch: shapes a step. Under `torchrun` the processes share them, and give the same model
            as one would. By default 1, or 6 for "multiscale" and 4 for "pair", rounded up to fill
            the processes.
        resume: go on from the checkpoint that an interrupted run left beside `output`.
        reference: a shape's name or a file; by default the first shape.
        test: patterns that name the test shapes; by default the folders' split or the last fifth.
        shapes: patterns that name the only shapes to use.
        truth_base: the number, 0 or 1, that the truth files of pairs give the first vertex.
        progress: called with a stage, the share of it that is done, and a remark.
    """
    began = time.monotonic()
    if arch is not None:
        check_choice("arch", arch, ARCHITECTURES)
    check_seed(seed)
    if minutes is not None and steps is not None:
        raise InputError("minutes and steps both set the length of training. Give one of them.")
    if any(length is not None and not 0 < length < math.inf for length in (minutes, steps)):
        raise InputError("minutes and steps must be above zero.")
    if not (batch is None or (isinstance(batch, Integral) and batch > 0)):
        raise InputError(f"batch must be a whole number from 1, not {batch!r}.")
    collection = open_collection(
        folder, reference=reference, test=test, shapes=shapes, truth_base=truth_base
    )
    arch = arch or ("pair" if collection.listed or collection.has_landmarks else "monet")
    if arch == "pair" and not collection.has_truth:  # then nothing can be scored
        unseen = collection.test if collection.split_given else ()
        seen = tuple(path for path in collection.shapes if path not in unseen)
        collection = replace(collection, train=seen, validation=(), test=unseen)
    if not collection.train:
        raise InputError(f"{folder}: every shape is a test shape. Leave some to train on.")
    outputs = OutputFile(output, collection.files)
    output = outputs.path
    checkpoint = check_output(checkpoint_path(output))

    run = {"arch": arch, "seed": seed, "collection": _identity(collection)}
    position = Position(steps, minutes, batch or 0, recipe=Recipe().version)
    state: dict[str, torch.Tensor] = {}
    if resume and checkpoint.exists():
        position, state = load_checkpoint(checkpoint, run)
        if minutes or steps:
            position.steps, position.minutes = steps, minutes
        position.batch = batch or position.batch
    elif resume and output.exists():
        raise InputError(f"{output}: is finished, and there is no checkpoint to resume from.")
    elif checkpoint.exists():
        raise InputError(
            f"{checkpoint}: holds an unfinished run. Add --resume, or delete it to start again."
        )

    with joined_group(device) as group:
        progress = progress if group.leads else silent
        _check_shapes(collection, arch, group, progress)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            task = _task(arch, collection, seed, group.device, position.recipe)
        position.batch = _batch(position.batch, task.schedule.batch, group)
        if position.minutes is None and position.steps is None:
            position.steps = task.schedule.steps
        task.prepare(group.share(collection.train + collection.validation), progress)
        position.seconds += time.monotonic() - began
        run_schedule(task, position, state, checkpoint, run, group, progress)

    error = None
    if group.leads:
        error = task.validate()
        task.model.training = {
            "steps": position.step,
            "batch": position.batch,
            "minutes": position.seconds / 60,
            "validation_error": error,
            "seed": seed,
            "shapes": len(collection.train),
        }
        with outputs:
            save_model(task.model, outputs.draft(outputs.name))
        checkpoint.unlink(missing_ok=True)
    splits = collection.train, collection.validation, collection.test
    test_pairs = collection.pairs_from(collection.test)
    examples = test_pairs or collection.pairs_from(collection.train)[::-1]
    protocol = (
        "held-out" if collection.tested_whole else "listed" if collection.listed else "to-reference"
    )
    return Trained(
        output,
        arch,
        position.step,
        position.seconds / 60,
        error,
        collection.reference_path,
        *splits,
        example=examples[0],
        protocol=protocol if collection.test and (arch != "pair" or collection.has_truth) else None,
    )


def _task(arch: str, collection: Collection, seed: int, device: torch.device, recipe: int) -> Task:
    if arch in VERTEX_ARCHITECTURES:
        return VertexTask(arch, collection, seed, device, recipe)
    return (fine_tuning if arch == "pair" else MultiscaleTask)(collection, seed, device)


def _check_shapes(
    collection: Collection, arch: str, group: ProcessGroup, progress: Progress
) -> None:
    """Test shapes too, so that no bad file is found only after the long work."""
    paths = group.share(collection.shapes)
    for count, path in enumerate(paths, 1):
        if arch != "pair":
            true_pairs(collection.read(path), collection.reference)
        for pair in collection.pairs_from([path]) if arch == "pair" else ():
            if path not in collection.test:
                check_meshes(collection, pair)
            if collection.has_truth:
                true_pairs(*collection.read_pair(*pair))
        shape = collection.shape(path)
        if not np.nan_to_num(face_areas(shape.vertices, shape.faces)).any():
            clean(shape)  # passes a point cloud, and names what else has no area
        progress("checking shapes", count / len(paths), "")


def _batch(wanted: int, usual: int, group: ProcessGroup) -> int:
    if 0 < wanted < group.size:
        raise InputError(f"a batch of {wanted} cannot fill {group.size} processes. Raise it.")
    return wanted or math.ceil(usual / group.size) * group.size


def _identity(collection: Collection) -> str:
    names = [collection.reference.shape.fingerprint, *(path.name for path in collection.train)]
    return hashlib.sha256(repr(names).encode()).hexdigest()
