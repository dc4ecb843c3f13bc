"""The training loop, which is the same for every architecture."""

import math
import time
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from shapecorr.errors import ShapecorrError
from shapecorr.models.devices import fastest_precision
from shapecorr.progress import Progress
from shapecorr.training.checkpoint import Position, save_checkpoint
from shapecorr.training.muon import Muon
from shapecorr.training.process_group import ProcessGroup
from shapecorr.training.task import Task, Turn

CHECKPOINT_SECONDS = 30
VALIDATIONS = 10
VALIDATION_SHARE = 0.03  # of the time; past it they are skipped, lest they eat a short budget
WARM_UP = 0.02  # of the schedule; the rate then falls in a straight line to nothing


def run_schedule(
    task: Task,
    position: Position,
    saved_state: dict[str, Tensor],
    checkpoint: Path,
    run: dict[str, Any],
    group: ProcessGroup,
    progress: Progress,
) -> None:
    """Train from `position` to the end of its schedule, keeping it up to date."""
    network, schedule = task.model.network, task.schedule
    precision = fastest_precision(group.device)
    optimizer = Muon(network, schedule.plain, schedule.decay, precision)
    state = network.state_dict() | optimizer.state
    for name, tensor in saved_state.items():
        state[name].copy_(tensor)
    replica = group.replica(network)

    # Reading the shapes has used some of a time budget: the schedule fits into what is left.
    (seconds_before,) = group.mean(position.seconds)
    began, done_before = time.monotonic(), position.done
    saved_at, validating, mean_loss, remark = began, 0.0, None, ""
    while position.done < 1:
        own_loss = _learn(task, replica, position, group)
        # One clock for all processes, so that they take the same rate and stop together.
        loss, spent = group.mean(own_loss, time.monotonic() - began)
        if not math.isfinite(loss):
            raise ShapecorrError(
                "training diverged. Check the ground truth, or try another --seed."
            )
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        rise = min(1.0, max(position.done / WARM_UP, (position.step + 1) / 200))
        optimizer.step(schedule.rate * rise * (1 - position.done))

        previous = position.done
        position.step += 1
        position.seconds = seconds_before + spent
        if position.minutes is None:
            position.done = min(1.0, position.step / (position.steps or 1))
        else:
            share = spent / max(60 * position.minutes - seconds_before, 1e-9)
            position.done = min(1.0, done_before + (1 - done_before) * share)

        if not group.leads:
            continue
        due = int(previous * VALIDATIONS) < int(position.done * VALIDATIONS) < VALIDATIONS
        if due and validating <= VALIDATION_SHARE * spent:
            error = task.validate()
            validating += time.monotonic() - began - spent
            remark = (
                "" if error is None else f", validation error {error:.2f} at {position.done:.0%}"
            )
        mean_loss = loss if mean_loss is None else 0.98 * mean_loss + 0.02 * loss
        progress("training", position.done, f"step {position.step}, loss {mean_loss:.3f}{remark}")
        if position.step == 1 or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
            save_checkpoint(checkpoint, run, position, state)
            saved_at = time.monotonic()


def _learn(task: Task, replica: nn.Module, position: Position, group: ProcessGroup) -> float:
    """Add the gradient of this process's share of a batch, and return its loss."""
    slots, total = group.share(range(position.batch)), 0.0
    for slot in slots:
        # Gradients are exchanged once, with the last shape.
        with getattr(replica, "no_sync", nullcontext)() if slot != slots[-1] else nullcontext():
            loss = task.loss(replica, Turn(position.step, slot, position.batch))
            (loss := loss * group.size / position.batch).backward()
        total += loss.item()
    return total
