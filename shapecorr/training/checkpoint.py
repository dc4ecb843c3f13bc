"""The state of an unfinished run."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from shapecorr.errors import InputError
from shapecorr.formats.tensors import read_tensors, write_tensors

KIND, FORMAT_VERSION = "checkpoint", 3  # 3 differs only in that its recipe may be 3


@dataclass
class Position:
    """How far a run has come, and how far it is to go: one of `steps` and `minutes` is set."""

    steps: int | None
    minutes: float | None
    batch: int
    step: int = 0
    seconds: float = 0.0  # spent so far
    done: float = 0.0  # the share of the schedule
    recipe: int = 1  # the version of a vertex network's inputs; format 1 did not store it


def checkpoint_path(model_path: Path) -> Path:
    return model_path.with_name(f"{model_path.name}.checkpoint")


def save_checkpoint(
    path: Path, run: dict[str, Any], position: Position, state: dict[str, Tensor]
) -> None:
    arrays = {name: tensor.detach().cpu().numpy() for name, tensor in state.items()}
    write_tensors(path, KIND, FORMAT_VERSION, {"run": run, "position": asdict(position)}, arrays)


def load_checkpoint(path: Path, run: dict[str, Any]) -> tuple[Position, dict[str, Tensor]]:
    """`run` names what must not have changed since the checkpoint was written."""
    description, arrays = read_tensors(path, KIND, FORMAT_VERSION)
    changed = [name for name in run if description["run"].get(name) != run[name]]
    if changed:
        raise InputError(
            f"{path}: belongs to a run with another {' and '.join(changed)}. Repeat the first "
            "command with --resume added, or delete this file to start again."
        )
    state = {name: torch.from_numpy(array) for name, array in arrays.items()}
    return Position(**description["position"]), state
