"""From a folder of shapes with ground truth to a model file."""

import hashlib
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from pathlib import Path

import numpy as np
import torch

from shapecorr.datasets.collection import Collection, open_collection
from shapecorr.datasets.ground_truth import true_pairs
from shapecorr.errors import InputError
from shapecorr.formats.output import PathLike, check_output
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.geometry.triangles import face_areas
from shapecorr.inputs import check_choice, check_seed
from shapecorr.models.devices import choose_device
from shapecorr.models.model import save_model
from shapecorr.models.vertex_network import VERTEX_ARCHITECTURES
from shapecorr.progress import Progress, silent
from shapecorr.training.checkpoint import Position, checkpoint_path, load_checkpoint
from shapecorr.training.loop import run_schedule
from shapecorr.training.multiscale_task import MultiscaleTask
from shapecorr.training.process_group import ProcessGroup, joined_group
from shapecorr.training.task import Task
from shapecorr.training.vertex_task import VertexTask

ARCHITECTURES: dict[str, Callable[[Collection, int, torch.device], Task]] = {
    **{arch: partial(VertexTask, arch) for arch in VERTEX_ARCHITECTURES},
    "multiscale": MultiscaleTask,
}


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


def train(
    folder: PathLike,
    *,
    output: PathLike = "model.safetensors",
    arch: str = "monet",
    minutes: float | None = None,
    steps: int | None = None,
    batch: int | None = None,
    resume: bool = False,
    reference: PathLike | None = None,
    test: Sequence[str] = (),
    shapes: Sequence[str] = (),
    device: str = "auto",
    seed: int = 0,
    progress: Progress = silent,
) -> Trained:
    """Train a network to label the shapes of a collection with points of its reference.

    Args:
        arch: "monet", the paper's network, or its rivals "gcnn" and "acnn"; "multiscale", which is
            blind to tessellation; or for range maps the baselines "cnn-depth" and "cnn-shot".
        minutes: fit the schedule to this time, reading the shapes included.
        steps: or to this many steps, which unlike `minutes` gives the same model on every run.
        batch: shapes a step. Under `torchrun` the processes share them, and give the same model
            as one would. By default 1, or 6 for "multiscale", rounded up to fill the processes.
        resume: go on from the checkpoint that an interrupted run left beside `output`.
        reference: a shape's name or a file; by default the first shape.
        test: patterns that name the test shapes; by default the folders' split or the last fifth.
        shapes: patterns that name the only shapes to use.
        progress: called with a stage, the share of it that is done, and a remark.
    """
    began = time.monotonic()
    check_choice("arch", arch, ARCHITECTURES)
    check_seed(seed)
    if minutes is not None and steps is not None:
        raise InputError("minutes and steps both set the length of training. Give one of them.")
    if any(length is not None and not 0 < length < math.inf for length in (minutes, steps)):
        raise InputError("minutes and steps must be above zero.")
    if not (batch is None or (isinstance(batch, Integral) and batch > 0)):
        raise InputError(f"batch must be a whole number from 1, not {batch!r}.")
    collection = open_collection(folder, reference=reference, test=test, shapes=shapes)
    if not collection.train:
        raise InputError(f"{folder}: every shape is a test shape. Leave some to train on.")
    output = check_output(output, collection.files)
    checkpoint = check_output(checkpoint_path(output))

    run = {"arch": arch, "seed": seed, "collection": _identity(collection)}
    position = Position(steps, minutes, batch or 0)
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

    with joined_group(choose_device(device)) as group:
        progress = progress if group.leads else silent
        _check_shapes(collection, group, progress)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            task = ARCHITECTURES[arch](collection, seed, group.device)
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
        save_model(task.model, output)
        checkpoint.unlink(missing_ok=True)
    splits = collection.train, collection.validation, collection.test
    return Trained(
        output,
        arch,
        position.step,
        position.seconds / 60,
        error,
        collection.reference_path,
        *splits,
    )


def _check_shapes(collection: Collection, group: ProcessGroup, progress: Progress) -> None:
    """Test shapes too, so that no bad file is found only after the long work."""
    paths = group.share(collection.train + collection.validation + collection.test)
    for count, path in enumerate(paths, 1):
        annotated = collection.read(path)
        true_pairs(annotated, collection.reference)
        if not np.nan_to_num(face_areas(annotated.shape.vertices, annotated.shape.faces)).any():
            clean(annotated.shape)  # passes a point cloud, and names what else has no area
        progress("checking shapes", count / len(paths), "")


def _batch(wanted: int, usual: int, group: ProcessGroup) -> int:
    if 0 < wanted < group.size:
        raise InputError(f"a batch of {wanted} cannot fill {group.size} processes. Raise it.")
    return wanted or math.ceil(usual / group.size) * group.size


def _identity(collection: Collection) -> str:
    names = [collection.reference.shape.fingerprint, *(path.name for path in collection.train)]
    return hashlib.sha256(repr(names).encode()).hexdigest()
