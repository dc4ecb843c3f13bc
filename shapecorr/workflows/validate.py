"""On specimens that have landmarks: how far automatic ones would lie from the observer's."""

import json
from pathlib import Path
from typing import Unpack

from shapecorr.datasets.folders import companions
from shapecorr.errors import InputError, held_warnings, warn
from shapecorr.formats.landmarks.files import LANDMARK_SUFFIXES
from shapecorr.formats.names import listed, stem_of
from shapecorr.formats.output import PathLike
from shapecorr.formats.tables.specimens import SpecimenTable, read_specimen_table
from shapecorr.groupwise.cross_validation import cross_validate
from shapecorr.groupwise.rounds import FEWEST_SPECIMENS, Groupwise, require_enough
from shapecorr.progress import Progress, silent
from shapecorr.workflows.batch import Batch
from shapecorr.workflows.given_map import files_named
from shapecorr.workflows.groupwise.collection import (
    check_group_options,
    own_landmarks,
    records_in,
    specimens_in,
)
from shapecorr.workflows.groupwise.fitting import SpecimenFiles
from shapecorr.workflows.groupwise.outputs import Outputs
from shapecorr.workflows.groupwise.validation import (
    LandmarkErrors,
    SpecimenErrors,
    Validation,
    summarised,
    swap_described,
)
from shapecorr.workflows.groupwise.validation_report import validation_page
from shapecorr.workflows.options import MatchOptions


def validate(
    folder: PathLike,
    *,
    output: PathLike = "validation",
    specimens: PathLike | None = None,
    workers: int | None = 1,
    scheduler: str | None = None,
    progress: Progress = silent,
    **options: Unpack[MatchOptions],
) -> Validation:
    """Place each specimen's landmarks from the others', as `atlas` would, and compare with its own.

    The maps never see a landmark. Flagged specimens count towards the error.

    Args:
        folder: meshes, each with a landmark file of the same stem. Others are left out.
        output: the folder for summary.json, specimens.csv, landmarks.csv and report.html.
        specimens, workers, scheduler, options: as in `atlas`.

    Raises:
        InputError: fewer than three specimens have usable landmarks, or an option is unusable.
    """
    check_group_options(options)
    batch, meshes = Batch(workers, scheduler), specimens_in(folder)
    records = records_in(output, folder)
    table = SpecimenTable() if specimens is None else read_specimen_table(specimens, meshes)
    with held_warnings(show=True) as warnings:
        files = _landmark_files(Path(folder), meshes)
        inputs = [*files.values(), *files_named(specimens)]
        outputs = Outputs(output, inputs, command="validate")
        outputs.check("specimens.csv", "landmarks.csv", "summary.json", "report.html")
        labels, observed, errors = own_landmarks(files, options.get("label"))
        require_enough(observed, errors, folder)

        landmarked = SpecimenFiles([*observed], options, batch, progress)
        landmarked.check()
        group = Groupwise(records, landmarked, table.sides)
        group.fit()
    trial = cross_validate(group, observed)
    result = summarised(group, trial, labels, observed, errors | group.errors)
    for swap in result.swaps:
        warn(swap_described(swap))
    with outputs:
        for name, kind in ("specimens", SpecimenErrors), ("landmarks", LandmarkErrors):
            columns = list(kind.__annotations__)
            outputs.table(
                f"{name}.csv", [columns, *([row[c] for c in columns] for row in result[name])]
            )
        outputs.write(
            "summary.json", json.dumps(result, indent=2, default=str, allow_nan=False) + "\n"
        )
        outputs.write(
            "report.html", validation_page(group.mean.shape, trial.on_the_mean, result, warnings)
        )
    return result


def _landmark_files(folder: Path, meshes: list[Path]) -> dict[Path, Path]:
    found = companions(folder, meshes, LANDMARK_SUFFIXES)
    if len(found) < FEWEST_SPECIMENS:
        raise InputError(
            f"{folder}: has too few specimens with landmarks: {len(found)}, where it takes "
            f"{FEWEST_SPECIMENS}. Put a file such as {stem_of(meshes[0])}.csv beside each mesh."
        )
    if bare := [mesh.name for mesh in meshes if mesh not in found]:
        message = f"{listed(bare)}: left out, for lack of a landmark file of the same stem."
        warn(message)
    return {mesh: found[mesh] for mesh in meshes if mesh in found}
