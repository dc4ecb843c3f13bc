"""One template against many targets."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shapecorr.correspondence import MapSummary, load_map
from shapecorr.datasets.folders import meshes_in
from shapecorr.errors import InputError, warn
from shapecorr.formats.maps import (
    MAP_SUFFIXES,
    map_name,
    stored_note,
    was_made_otherwise,
    write_map,
)
from shapecorr.formats.meshes.depth_images import Intrinsics
from shapecorr.formats.meshes.files import MESH_SUFFIXES, load
from shapecorr.formats.meshes.medical.label_images import Label
from shapecorr.formats.names import folded, stem_of
from shapecorr.formats.output import PathLike, check_output, exchange, writing
from shapecorr.formats.output_folder import RECORDS, OutputFolder
from shapecorr.inputs import Names
from shapecorr.progress import Progress, silent
from shapecorr.record import Record
from shapecorr.shape import Shape
from shapecorr.workflows.batch import Batch
from shapecorr.workflows.options import MatchOptions, digest, settings_key
from shapecorr.workflows.template_matcher import TemplateMatcher

if TYPE_CHECKING:
    from shapecorr.models.model import Model

WAITING = f"{RECORDS}/maps"


class Failed(Record):
    target: Path
    error: str


class Matched(MapSummary):
    target: Path
    error: None
    output: Path
    resumed: bool  # it was kept from an earlier run


def match_many(
    template: PathLike,
    targets: PathLike | Sequence[PathLike],
    *,
    output: PathLike = "maps",
    model: "PathLike | Model | None" = None,
    method: str = "auto",
    refine: bool | str = True,
    mirror: str = "auto",
    aligned: bool = False,
    color: bool = True,
    include: Names = None,
    exclude: Names = None,
    intrinsics: Intrinsics = None,
    label: Label = None,
    device: str = "auto",
    seed: int = 0,
    workers: int | None = 1,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> list[Matched | Failed]:
    """Write `output/<template>__<target>.npz` for each target file, or each mesh in a folder.

    A map that an earlier run made from the same shapes and options is kept, and so is one that
    `match` made of them. One bad file costs one row.
    The other options are those of `match` and `load`.

    Args:
        workers: how many processes match, or None to choose. With more than one, the calling
            script needs the guard `if __name__ == "__main__"`.
        scheduler: the address of a Dask scheduler, whose workers match instead.
    """
    batch, paths = Batch(workers, scheduler), target_files(targets, [template])
    if Path(output).suffix.lower() in MAP_SUFFIXES:
        raise InputError(f"{output}: several targets give several maps. Name a folder.")
    if method.strip().lower() == "pins":
        raise InputError(
            "method 'pins' needs pins, which belong to one pair. Name a single target."
        )
    folder = check_output(output, folder=True)
    options = MatchOptions(
        model=model,
        method=method,
        refine=refine,
        mirror=mirror,
        aligned=aligned,
        color=color,
        include=include,
        exclude=exclude,
        intrinsics=intrinsics,
        label=label,
        device=device,
        seed=seed,
    )
    matcher = TemplateMatcher([load(template, intrinsics=intrinsics, label=label)], options)
    matcher.check(elsewhere=bool(scheduler))
    task = _MapMaker(matcher, folder, settings_key(options))
    outdated = [*filter(task.is_outdated, map(task.output, paths))]
    if outdated or (folder / WAITING).exists():
        task.waiting = folder / WAITING
    outcomes = batch.run(task, paths, "matching", progress)
    task.publish([path for path in paths if not outcomes[path].error], outdated)
    return [
        Failed(target=path, error=str(error))
        if error
        else Matched(target=path, error=None, **result)
        for path, error, result, _ in map(outcomes.__getitem__, paths)
    ]


@dataclass
class _MapMaker:
    """While the folder holds maps of another template or other options, new ones wait aside."""

    matcher: TemplateMatcher
    folder: Path
    settings: str
    waiting: Path | None = None

    def __call__(self, path: Path) -> dict[str, Any]:
        target, output = self.matcher.load(path), self.output(path)
        draft = (self.waiting or self.folder) / output.name
        if kept := self._kept(output, target):
            if self.waiting:
                draft.unlink(missing_ok=True)  # of a run that was stopped, with other options
            return {"output": output, "resumed": True} | kept
        OutputFolder(self.folder).check(output.name)
        if self.waiting and (kept := self._kept(draft, target)):
            return {"output": output, "resumed": True} | kept
        (found,) = self.matcher(target)
        write_map(
            draft, asdict(found) | {"settings": self.settings, "colors": self._colors(target)}
        )
        return {"output": output, "resumed": False} | found.summary()

    def output(self, path: Path) -> Path:
        return self.folder / map_name(self.matcher.templates[0].name, path)

    def is_outdated(self, output: Path) -> bool:
        return was_made_otherwise(output, self.matcher.templates[0].fingerprint, self.settings)

    def publish(self, done: list[Path], outdated: list[Path]) -> None:
        if not (self.waiting and done):
            return
        drafts = {output: self.waiting / output.name for output in map(self.output, done)}
        drafts = {output: draft for output, draft in drafts.items() if draft.exists()}
        with writing(self.folder):
            exchange(drafts, [output for output in outdated if output not in drafts])
        with suppress(OSError):  # unless maps of other targets wait there
            self.waiting.rmdir()

    def _colors(self, target: Shape) -> str:
        """Fingerprints cover only the geometry."""
        ends = self.matcher.templates[0], target
        return digest([b"" if end.colors is None else end.colors.tobytes() for end in ends])

    def _kept(self, output: Path, target: Shape) -> dict[str, Any] | None:
        ends = self.matcher.templates[0].fingerprint, target.fingerprint
        with suppress(InputError):  # missing or damaged
            earlier = load_map(output)
            same_shapes = (earlier.source_fingerprint, earlier.target_fingerprint) == ends
            same_shapes &= stored_note(output, "colors") in ("", self._colors(target))
            if same_shapes and (settings := stored_note(output, "settings")) in ("", self.settings):
                if not settings:
                    warn(f"{output}: is kept, as it may hold pins. Delete it to match again.")
                return earlier.summary()
        return None


def target_files(
    targets: PathLike | Sequence[PathLike], templates: Sequence[PathLike]
) -> list[Path]:
    """Folders give their meshes, less the templates. Outputs are named by stem, so stems differ."""
    own = {Path(template).resolve() for template in templates}
    by_stem: dict[str, Path] = {}
    for given in map(Path, [targets] if isinstance(targets, str | os.PathLike) else targets):
        found = (
            [p for p in meshes_in(given) if p.resolve() not in own] if given.is_dir() else [given]
        )
        if not found:
            raise InputError(f"{given}: holds no meshes to match ({', '.join(MESH_SUFFIXES)}).")
        for path in found:
            other = by_stem.setdefault(folded(stem_of(path)), path)
            if other.resolve() != path.resolve():
                raise InputError(
                    f"{path}: has the same stem as {other}, so their results would share a name. "
                    "Rename one."
                )
    return list(by_stem.values())
