"""Train the shipped pair network: python -m tools.train_pair FAMILIES MODEL --minutes M

FAMILIES is a folder that `tools.families` wrote. The same command resumes an interrupted run.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch

from shapecorr.datasets.individuals import Individual
from shapecorr.models.devices import choose_device
from shapecorr.models.model import PairModel, load_model, save_model
from shapecorr.models.pair.module import PairModule
from shapecorr.training.checkpoint import Position, checkpoint_path, load_checkpoint
from shapecorr.training.loop import run_schedule
from shapecorr.training.pair_examples import Family
from shapecorr.training.pair_task import PairTask
from shapecorr.training.process_group import ProcessGroup

SHARES = {
    "character": 19,
    "quadruped": 24,
    "person": 16,
    "creature": 5,
    "rigged": 5,
    "bust": 6,
    "aircraft": 4,
    "winged": 3,
    "furniture": 2,
    "blob": 3,
    "sheet": 3,
    "vessel": 2,
    "hand": 3,
    "head": 1,
    "object": 1,
}
# Kinds that may well be related count as one.
KIN = dict.fromkeys(("quadruped", "person", "creature", "rigged", "winged", "character"), "jointed")
KIN |= {"bust": "head", "aircraft": "jointed"}
# Things are mostly matched whole, and a character's loose shells cannot be cut as one surface.
WHOLES = {"character": 1.0} | dict.fromkeys(("bust", "furniture", "vessel", "aircraft"), 0.7)
WHOLES |= dict.fromkeys(("winged", "blob", "sheet", "hand"), 0.4) | {"person": 0.2}
VARIED = "character", "bust", "furniture", "vessel", "aircraft"
HELD_OUT = 20  # every family whose number this divides
REPORT_SECONDS = 60


def draw_family(folder: Path, held_out: bool, random: np.random.Generator) -> Family:
    by_kind: dict[str, list[Path]] = {}
    for path in sorted(folder.glob("*.npz")):
        kind, _, number = path.stem.split("_")
        if (int(number) % HELD_OUT == 0) == held_out:
            by_kind.setdefault(kind, []).append(path)
    shares = np.array([SHARES[kind] for kind in by_kind])
    kind = random.choice(list(by_kind), p=shares / shares.sum())
    family = read_family(by_kind[kind][random.integers(len(by_kind[kind]))])
    if family.symmetric or random.random() < 0.5:
        return family
    return family._replace(members=[each.mirrored() for each in family.members])  # right hands


def read_family(path: Path) -> Family:
    kind = path.stem.partition("_")[0]
    with np.load(path) as file:
        members = [
            Individual(
                file[f"vertices_{i}"].astype(np.float64),
                file[f"faces_{i}"].astype(np.int64),
                file[f"template_{i}"],
            )
            for i in range(len(file.files) // 3)
        ]
        symmetric = bool(file["symmetric"])
    return Family(members, symmetric, KIN.get(kind, kind), WHOLES.get(kind, 0.0), kind in VARIED)


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.train_pair", description=__doc__)
    parser.add_argument("families", type=Path, metavar="FAMILIES")
    parser.add_argument("output", type=Path, metavar="MODEL")
    parser.add_argument("--minutes", type=float, required=True)
    parser.add_argument("--start", type=Path, help="a model to train on from")
    parser.add_argument("--rate", type=float, default=3e-3, help="the highest learning rate")
    parser.add_argument("--fine", type=float, default=0.5, help="the share of fine examples")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()

    torch.manual_seed(arguments.seed)
    torch.set_flush_denormal(True)
    model = load_model(arguments.start) if arguments.start else PairModel(PairModule())
    draw, device = partial(draw_family, arguments.families), choose_device(arguments.device)
    task = PairTask(model, partial(draw, False), partial(draw, True), arguments.seed, device)
    task.schedule = task.schedule._replace(rate=arguments.rate)
    task.fine_share = arguments.fine
    checkpoint, run = checkpoint_path(arguments.output), {"arch": "pair", "seed": arguments.seed}
    position, state = Position(None, None, task.schedule.batch), {}
    if checkpoint.exists():
        position, state = load_checkpoint(checkpoint, run)
    position.minutes, reported = arguments.minutes, -np.inf

    def report(stage: str, done: float, remark: str) -> None:
        nonlocal reported
        if time.monotonic() > reported + REPORT_SECONDS:
            reported = time.monotonic()
            print(f"{done:.0%} {remark}", flush=True)

    run_schedule(task, position, state, checkpoint, run, ProcessGroup(device), report)
    pairs = model.training.get("pairs", 0) + position.step * position.batch
    model.training = {"pairs": pairs, "validation_error": task.validate()}
    save_model(model, arguments.output)


if __name__ == "__main__":
    main()
