"""Do one task for many files, here or on a cluster, so that a failure costs only its file."""

from collections.abc import Iterator, Sequence
from numbers import Integral
from pathlib import Path

from shapecorr.errors import InputError, warn
from shapecorr.progress import Progress
from shapecorr.workflows.batch.cluster import on_cluster
from shapecorr.workflows.batch.outcome import Outcome, Task, attempt
from shapecorr.workflows.batch.processes import cores, in_processes

MOST_WORKERS = 8  # by default; each holds PyTorch and its shapes
ITEMS_A_WORKER = 3  # fewer do not pay for its start


class Batch:
    """`workers` counts local processes: None chooses, and a lone one is this process."""

    def __init__(self, workers: int | None, scheduler: str | None = None) -> None:
        if not (workers is None or (isinstance(workers, Integral) and workers > 0)):
            raise InputError(f"workers must be a whole number from 1, not {workers!r}.")
        if scheduler and workers not in (None, 1):
            raise InputError("a scheduler brings its own workers. Drop --workers.")
        self.workers, self.scheduler = workers, scheduler

    def run(
        self, task: Task, items: Sequence[Path], stage: str, progress: Progress
    ) -> dict[Path, Outcome]:
        """Each worker gets one copy of `task`, which may keep what its items share."""
        return {outcome.item: outcome for outcome in self.each(task, items, stage, progress)}

    def each(
        self, task: Task, items: Sequence[Path], stage: str, progress: Progress
    ) -> Iterator[Outcome]:
        """As `run`, in the order that they finish in."""
        for done, outcome in enumerate(self._outcomes(task, items), start=1):
            for message in outcome.warnings:
                warn(message)
            yield outcome
            if len(items) > 1:
                progress(stage, done / len(items), outcome.item.name)

    def _outcomes(self, task: Task, items: Sequence[Path]) -> Iterator[Outcome]:
        if self.scheduler and items:
            return on_cluster(task, items, self.scheduler)
        workers = self.workers or min(cores(), MOST_WORKERS, len(items) // ITEMS_A_WORKER)
        if (workers := min(workers, len(items))) > 1:
            return in_processes(task, items, workers)
        return (attempt(task, item) for item in items)
