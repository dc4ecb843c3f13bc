"""Put new specimens into an atlas, without changing it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.errors import InputError, ShapecorrError
from shapecorr.formats.landmarks.spaces import mesh_space
from shapecorr.formats.names import stem_of
from shapecorr.formats.output import PathLike
from shapecorr.formats.output_folder import RECORDS
from shapecorr.groupwise.fits import FAILED, Fit
from shapecorr.groupwise.new_specimens import fit_new_specimens
from shapecorr.progress import Progress, silent
from shapecorr.record import Record
from shapecorr.statistics.posterior import Posterior
from shapecorr.statistics.procrustes import centroid_size
from shapecorr.workflows.batch import Batch
from shapecorr.workflows.groupwise.atlas_folder import INHERITED, SCORE_HEADINGS, AtlasFolder
from shapecorr.workflows.groupwise.collection import check_group_options, kept_among
from shapecorr.workflows.groupwise.fitting import SpecimenFiles
from shapecorr.workflows.groupwise.outputs import Outputs
from shapecorr.workflows.match_many import Failed, target_files
from shapecorr.workflows.options import MatchOptions

FIGURES = "unusualness", "percentile", "rebuilt", "surface_distance", "folded"


class FittedSpecimen(Record):
    target: Path
    error: None
    verdict: str  # "reliable", "fragment" or "outlier"
    reason: str  # empty if it is reliable
    distinct: bool  # it is reliable, but differs from the mean much more than most
    side: str  # as in the atlas
    centroid_size: float
    scores: FloatArray  # (k,), on the atlas's components
    unusualness: float  # its Mahalanobis distance from the atlas, over the members' median
    percentile: float  # of the members, those that are less unusual
    rebuilt: float  # the percentage of the mean's surface that it lacks
    surface_distance: float  # from the specimen to the fitted mesh, on average, in its units
    folded: float  # the percentage of the triangles


class FitResult(Record):
    files: list[Path]  # those that cover all specimens
    specimens: list[FittedSpecimen | Failed]


def fit(
    atlas: PathLike,
    specimens: PathLike | Sequence[PathLike],
    *,
    output: PathLike = "fit",
    keep: Sequence[str] = (),
    workers: int | None = 1,
    scheduler: str | None = None,
    progress: Progress = silent,
    **options: Unpack[MatchOptions],
) -> FitResult:
    """Fit an atlas's mean to new specimens, score them, and rebuild what they lack.

    A bad file, or an object of another kind, costs only itself.

    Args:
        atlas: a folder that `atlas` has written.
        specimens: files, or a folder of them.
        output: the folder for scores.csv, specimens.csv and completed/.
        keep: the names of specimens to fit even if they seem damaged, or of another kind.
        workers, scheduler: as in `match_many`.
        options: those of `match`, but for pins and an initial map. The label, the parts and
            `mirror` are the atlas's unless they are given.

    Raises:
        InputError: the atlas, an option or the output is unusable, or every specimen is.
    """
    check_group_options(options)
    batch, folder, paths = (
        Batch(workers, scheduler),
        AtlasFolder(atlas),
        target_files(specimens, []),
    )
    folder.refuse_as_output(output)
    records, kept = Path(output, RECORDS, "fit"), kept_among(paths, keep)
    outputs = Outputs(output, [*paths, *folder.files], command="fit")
    outputs.check("scores.csv", "specimens.csv", *(f"completed/{stem_of(p)}.ply" for p in paths))
    theirs = folder.notes.get("options", {})
    unset = [name for name in INHERITED if options.get(name) in (None, "auto") and name in theirs]
    inherited: Any = {name: theirs[name] for name in unset}
    finished, files = folder.finished, SpecimenFiles(paths, options | inherited, batch, progress)

    rows: dict[Path, Any] = {}
    with outputs:
        for path, found in fit_new_specimens(finished, files, records, kept):
            if isinstance(found, ShapecorrError):
                rows[path] = Failed(target=path, error=str(found))
            else:
                rows[path] = _written(outputs, folder, path, *found)
        if all(row.error for row in rows.values()):
            raise InputError("\n".join(rows[path].error for path in paths))
        _tables(outputs, [rows[path] for path in paths], len(folder.model.modes))
    files_of_all = [path for path in outputs.written if path.parent == outputs.folder]
    return FitResult(files=files_of_all, specimens=[rows[path] for path in paths])


def _written(
    outputs: Outputs, folder: AtlasFolder, path: Path, fit: Fit, whole: Posterior
) -> FittedSpecimen:
    outputs.mesh(
        f"completed/{stem_of(path)}.ply",
        folder.model.faces[:, ::-1] if fit.mirrored else folder.model.faces,
        whole.points,
        mesh_space(path),
        estimated=np.isnan(fit.points[:, 0]).astype(np.uint8),
        expected_error=whole.expected_error,
        error_bound=whole.error_bound,
    )
    return FittedSpecimen(
        target=path,
        error=None,
        verdict=fit.verdict,
        reason=fit.reason,
        distinct=fit.is_distinct,
        side=fit.side(folder.side),
        centroid_size=centroid_size(whole.points),
        scores=folder.model.project(whole.points, mirrored=fit.mirrored),
        unusualness=whole.unusualness,
        percentile=whole.percentile,
        rebuilt=100 * (1 - fit.coverage),
        surface_distance=fit.quality.distance,
        folded=fit.quality.folded,
    )


def _tables(outputs: Outputs, rows: list[Any], modes: int) -> None:
    scores: list[list[Any]] = [[*SCORE_HEADINGS, *(f"PC{index + 1}" for index in range(modes))]]
    figures: list[list[Any]] = [["name", "verdict", *FIGURES]]
    for row in rows:
        name, verdict = stem_of(row.target), row.get("verdict", FAILED)
        values = row.get("scores", [None] * modes)
        scores.append([name, row.get("centroid_size"), row.get("side"), verdict, *values])
        figures.append([name, verdict, *map(row.get, FIGURES)])
    outputs.table("scores.csv", scores)
    outputs.table("specimens.csv", figures)
