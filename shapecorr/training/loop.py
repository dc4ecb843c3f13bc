"""The training loop, which is the same for every architecture."""

import math
import time
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from shapecorr.errors import ShapecorrError
from shapecorr.models.devices import training_precision
from shapecorr.progress import Progress
from shapecorr.training.checkpoint import Position, save_checkpoint
from shapecorr.training.lessons import Lessons
from shapecorr.training.muon import Muon

CHECKPOINT_SECONDS = 30
VALIDATIONS = 10
WARM_UP = 0.02  # of the schedule; the rate then falls in a straight line to nothing


def run_schedule(
    lessons: Lessons,
    position: Position,
    saved_state: dict[str, Tensor],
    checkpoint: Path,
    run: dict[str, Any],
    progress: Progress,
) -> None:
    """Train from `position` to the end of its schedule, keeping it up to date."""
    network, schedule = lessons.model.network, lessons.schedule
    precision = training_precision(network.output.weight.device)
    optimizer = Muon(network, schedule.plain, schedule.decay, precision)
    state = network.state_dict() | optimizer.state
    for name, tensor in saved_state.items():
        state[name].copy_(tensor)

    # Reading the shapes has used some of a time budget: the schedule fits into what is left.
    began, seconds_before, done_before = time.monotonic(), position.seconds, position.done
    saved_at, mean_loss, remark = began, None, ""
    while position.done < 1:
        loss = lessons.learn(position.step)
        if not math.isfinite(loss):
            raise ShapecorrError(
                "training diverged. Check the ground truth, or try another --seed."
            )
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        rise = min(1.0, max(position.done / WARM_UP, (position.step + 1) / 200))
        optimizer.step(schedule.rate * rise * (1 - position.done))

        previous, spent = position.done, time.monotonic() - began
        position.step += 1
        position.seconds = seconds_before + spent
        if position.minutes is None:
            position.done = min(1.0, position.step / (position.steps or 1))
        else:
            share = spent / max(60 * position.minutes - seconds_before, 1e-9)
            position.done = min(1.0, done_before + (1 - done_before) * share)

        if int(previous * VALIDATIONS) < int(position.done * VALIDATIONS) < VALIDATIONS:
            error = lessons.validate()
            remark = "" if error is None else f", validation error {error:.2f}"
        mean_loss = loss if mean_loss is None else 0.98 * mean_loss + 0.02 * loss
        progress("training", position.done, f"step {position.step}, loss {mean_loss:.3f}{remark}")
        if position.step == 1 or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
            save_checkpoint(checkpoint, run, position, state)
            saved_at = time.monotonic()
