"""Test an atlas's shapes for a difference between groups, or along a measure."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from numbers import Integral
from pathlib import Path

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.errors import InputError, warn
from shapecorr.formats.names import folded, listed, stem_of
from shapecorr.formats.output import PathLike
from shapecorr.formats.tables.specimens import read_specimen_table
from shapecorr.groupwise.fits import FRAGMENT
from shapecorr.groupwise.verdicts import LEAST_COVERAGE
from shapecorr.inputs import check_seed
from shapecorr.progress import Progress, silent
from shapecorr.record import Record
from shapecorr.statistics.comparison import LEVEL, compare_shapes, hypothesis_of
from shapecorr.statistics.predictors import Predictor, predictor
from shapecorr.visualization.comparison_report import Study, comparison_page, methods_paragraph
from shapecorr.workflows.given_map import files_named
from shapecorr.workflows.groupwise.atlas_folder import AtlasFolder
from shapecorr.workflows.groupwise.outputs import Outputs

PERMUTATIONS = range(99, 1_000_000)
SIZE, LOG_SIZE = "size", "log centroid size"
UNRELIABLE = "unreliable"  # a verdict in the atlases of release 0.1

Columns = dict[str, dict[str, str]]  # by heading, the cells by specimen


class Comparison(Record):
    by: str
    covariates: list[str]
    groups: dict[str, int]  # the number of specimens in each; none for a measure
    specimens: int
    left_out: dict[str, str]  # with the reason for each
    permutations: int
    p_value: float  # of the whole shape
    effect_size: float  # R squared: the share of the variance that `by` adds to the covariates
    f: float  # Goodall's
    z: float  # the effect in standard deviations of the permutations, as in geomorph
    significant_share: float  # the percentage of the area with a corrected p of 0.05 or less
    allometry: dict[str, float] | None  # p_value and effect_size of shape on log centroid size
    methods: str  # a paragraph for a paper
    files: list[Path]


def compare(
    atlas: PathLike,
    *,
    by: str,
    covariates: Sequence[str] = (),
    output: PathLike = "comparison",
    specimens: PathLike | None = None,
    permutations: int = 9999,
    seed: int = 0,
    progress: Progress = silent,
) -> Comparison:
    """Test whether shape depends on a column of the specimens' table, and map where it does.

    Args:
        atlas: a folder that `atlas` has written.
        by: a column of groups or of numbers. A specimen with an empty cell is left out.
        covariates: columns whose effect is removed first. "size" and "side" are always there.
        output: the folder for summary.json, difference.ply, means/ and report.html.
        specimens: a table, in place of the one that `atlas` was given.
        permutations: the smallest possible p is 1 over this and one.
        seed: of the permutations.

    Raises:
        InputError: a column is absent or cannot be tested, or the atlas or the output is unusable.
    """
    check_seed(seed)
    if not (isinstance(permutations, Integral) and permutations in PERMUTATIONS):
        raise InputError(f"permutations must be a whole number from 99 to {PERMUTATIONS[-1]:,}.")
    folder = AtlasFolder(atlas)
    folder.refuse_as_output(output)
    outputs = Outputs(output, [*folder.files, *files_named(specimens)], command="compare")
    outputs.check("summary.json", "difference.ply", "report.html")

    columns = _columns(folder, specimens)
    heading = _heading(by, columns)
    names, left_out = _chosen(folder, heading, columns[heading])
    term = _predictor(heading, columns, names)
    covariates = [covariates] if isinstance(covariates, str) else covariates
    headings = dict.fromkeys(_heading(each, columns) for each in covariates)
    others = [_predictor(each, columns, names) for each in headings]
    hypothesis = hypothesis_of(term, others, int(permutations), seed)
    notes = [*_caveats(folder, term, names, left_out, columns[heading])]
    for note in notes:
        warn(note)

    def fitted() -> Iterator[FloatArray]:
        for done, name in enumerate(names):
            progress("reading", done / len(names), name)
            yield folder.points(name)

    model, sizes = folder.model, np.array([folder.specimens[name].centroid_size for name in names])
    found = compare_shapes(model, fitted(), term, hypothesis, sizes)
    study = Study(model, names, sizes, term, others, hypothesis, found)
    allometry = found.allometry and found.allometry.test
    result = Comparison(
        by=term.heading,
        covariates=[each.heading for each in others],
        groups={group: term.cells.count(group) for group in term.groups},
        specimens=len(names),
        left_out=left_out,
        permutations=int(permutations),
        p_value=found.whole.p_value,
        effect_size=found.whole.r_squared,
        f=found.whole.f,
        z=found.whole.z,
        significant_share=found.significant_share,
        allometry=allometry and {"p_value": allometry.p_value, "effect_size": allometry.r_squared},
        methods=methods_paragraph(study),
        files=[],
    )
    with outputs:
        maps = {"difference": found.difference, "p_value": found.p_values, "f": found.f}
        maps["significant"] = np.array(found.p_values <= LEVEL, np.uint8)
        outputs.mesh("difference.ply", model.faces, model.mean, model.space, **maps)
        for number, group in enumerate(term.groups or ["least", "greatest"]):
            name = f"means/{number + 1}_{re.sub(r'[^0-9A-Za-z]+', '_', group)[:40]}.ply"
            outputs.mesh(name, model.faces, found.shapes[number], model.space)
        outputs.write("report.html", comparison_page(study, notes))
        summary = {name: value for name, value in result.items() if name != "files"}
        outputs.write("summary.json", json.dumps(summary, indent=2, allow_nan=False) + "\n")
    result.files = [path for path in outputs.written if path.parent == outputs.folder]
    return result


def _columns(folder: AtlasFolder, table: PathLike | None) -> Columns:
    """The user's own come first, so one of theirs that is called "size" is the one meant."""
    columns: Columns = dict(folder.notes.get("columns", {}))
    if table is not None:
        meshes = [Path(f"{name}.ply") for name in (*folder.specimens, *folder.failed)]
        read = read_specimen_table(table, meshes).columns
        columns = {h: {stem_of(p): cell for p, cell in cells.items()} for h, cells in read.items()}
    rows = folder.specimens.items()
    columns.setdefault("side", {name: row.side for name, row in rows})
    return columns | {LOG_SIZE: {name: f"{np.log(row.centroid_size):.12e}" for name, row in rows}}


def _heading(given: str, columns: Columns) -> str:
    for known in columns:
        if folded(known) == folded(given):
            return known
    if folded(given) in (SIZE, "centroid_size"):
        return LOG_SIZE
    choices = [SIZE if each == LOG_SIZE else each for each in columns]
    raise InputError(
        f"there is no column '{given}', only {listed(choices, 20)}. Choose one of them, or give a "
        "table that has it with --specimens."
    )


def _chosen(
    folder: AtlasFolder, heading: str, cells: dict[str, str]
) -> tuple[list[str], dict[str, str]]:
    """A doubtful map that strains the mean no more than usual stays: to drop it could bias."""
    members, left_out = set(folder.members), dict.fromkeys(folder.failed, "failed")
    for name, row in folder.specimens.items():
        if name not in members and row.verdict != UNRELIABLE:
            left_out[name] = row.verdict
        elif name not in members and folder.coverage(name) < LEAST_COVERAGE:
            left_out[name] = FRAGMENT
        elif name not in cells:
            left_out[name] = f"no {heading}"
    if not (names := [name for name in folder.specimens if name not in left_out]):
        raise InputError(f"the column '{heading}' is empty. Fill it in, and give --specimens.")
    return names, left_out


def _predictor(heading: str, columns: Columns, names: list[str]) -> Predictor:
    if gaps := [name for name in names if name not in columns[heading]]:
        raise InputError(
            f"the covariate '{heading}' has no value for {listed(gaps)}. Fill in the gaps and give "
            "the table with --specimens, or drop the covariate."
        )
    return predictor(heading, [columns[heading][name] for name in names])


def _caveats(
    folder: AtlasFolder,
    term: Predictor,
    names: list[str],
    left_out: dict[str, str],
    cells: dict[str, str],
) -> Iterator[str]:
    if left_out:
        groups = Counter(cells[name] for name in left_out if name in cells and term.groups)
        yield (
            f"Left out: {listed([f'{name} ({why})' for name, why in left_out.items()], 10)}."
            + "".join(f" {count} of them from '{group}'." for group, count in groups.most_common(3))
            + " To include a flagged one, run 'shapecorr atlas' again with --keep."
            * bool(cells.keys() & left_out)
        )
    if doubted := [name for name in names if folder.specimens[name].verdict == UNRELIABLE]:
        yield (
            f"Included with a map that the atlas calls unreliable: {listed(doubted, 10)}. "
            "Run 'shapecorr atlas' again, which now judges them against the others."
        )
