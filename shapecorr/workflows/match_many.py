"""One template against many targets."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from shapecorr.datasets.collection import meshes_in
from shapecorr.errors import InputError, ShapecorrError
from shapecorr.formats.depth_images import Intrinsics
from shapecorr.formats.maps import MAP_SUFFIXES, map_name
from shapecorr.formats.meshes import MESH_SUFFIXES, load
from shapecorr.formats.output import PathLike, check_output
from shapecorr.models.model import Model
from shapecorr.progress import Progress, silent
from shapecorr.workflows.match import Matcher


def match_many(
    template: PathLike,
    targets: PathLike | Sequence[PathLike],
    *,
    output: PathLike = "maps",
    model: PathLike | Model | None = None,
    method: str = "auto",
    refine: bool | str = True,
    intrinsics: Intrinsics = None,
    device: str = "auto",
    seed: int = 0,
    progress: Progress = silent,
) -> list[dict[str, Any]]:
    """Write `output/<template>__<target>.npz` for each target file, or each mesh in a folder.

    The options are those of `match` and `load`. Returns a row for each target: "target", "error",
    and unless it failed, "output" and the entries of `Correspondence.summary`. One bad file costs
    one row.
    """
    paths = target_files(targets, [template])
    if Path(output).suffix.lower() in MAP_SUFFIXES:
        raise InputError(f"{output}: several targets give several maps. Name a folder.")
    if method.strip().lower() == "pins":
        raise InputError(
            "method 'pins' needs pins, which belong to one pair. Name a single target."
        )
    folder = check_output(output, folder=True)
    matcher = Matcher(model=model, method=method, refine=refine, device=device, seed=seed)
    source = matcher.prepare(load(template, intrinsics=intrinsics))
    rows: list[dict[str, Any]] = []
    for path in paths:
        progress("matching", len(rows) / len(paths), path.name)
        try:
            result = matcher.match(source, matcher.prepare(load(path, intrinsics=intrinsics)))
            result.save(written := folder / map_name(template, path))
            rows.append({"target": path, "error": None, "output": written} | result.summary())
        except ShapecorrError as error:
            rows.append({"target": path, "error": str(error)})
    return rows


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
            other = by_stem.setdefault(path.stem.casefold(), path)
            if other.resolve() != path.resolve():
                raise InputError(
                    f"{path}: has the same stem as {other}, so their results would share a name. "
                    "Rename one."
                )
    return list(by_stem.values())
