"""The checks that `atlas` and `validate` make of their arguments, before any work."""

from pathlib import Path

from shapecorr.errors import InputError
from shapecorr.formats.output import PathLike, check_output
from shapecorr.formats.output_folder import RECORDS
from shapecorr.workflows.match_many import target_files
from shapecorr.workflows.options import MatchOptions, check_options

OF_ONE_PAIR = ("pins", "initial", "intrinsics")


def specimens_in(folder: PathLike) -> list[Path]:
    if not Path(folder).is_dir():
        raise InputError(f"{folder}: is not a folder. Name the folder that holds the specimens.")
    return target_files(folder, [])


def records_in(output: PathLike, folder: PathLike) -> Path:
    """Where a run keeps what lets it go on."""
    if check_output(output, folder=True).exists() and Path(output).samefile(folder):
        raise InputError(f"{output}: holds the specimens. Choose another output folder.")
    return Path(output, RECORDS, "atlas")


def check_group_options(options: MatchOptions) -> None:
    check_options(options, None)
    for name in OF_ONE_PAIR:
        if options.get(name) is not None:
            raise InputError(f"'{name}' belongs to one pair of shapes, not to a folder. Drop it.")
    if options.get("mirror") == "yes":
        raise InputError(
            "not all specimens can be mirror images of their mean. Give their sides in a table."
        )
