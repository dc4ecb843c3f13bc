"""From a folder of specimens to their mean shape, their scores, and files for a paper."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Unpack

from shapecorr.arrays import FloatArray
from shapecorr.errors import InputError, warn
from shapecorr.formats.access import check_readable
from shapecorr.formats.names import folded, listed, stem_of
from shapecorr.formats.output import PathLike
from shapecorr.formats.tables.specimens import SpecimenTable, read_specimen_table
from shapecorr.groupwise.analysis import Analysis, analyse
from shapecorr.groupwise.bilateral import asymmetries
from shapecorr.groupwise.exclusions import lopsided_exclusions
from shapecorr.groupwise.rounds import Groupwise, require_enough
from shapecorr.groupwise.survey import VERTEX_COUNTS
from shapecorr.progress import Progress, silent
from shapecorr.record import Record
from shapecorr.workflows.batch import Batch
from shapecorr.workflows.given_map import files_named
from shapecorr.workflows.groupwise import writing
from shapecorr.workflows.groupwise.atlas_folder import MODEL
from shapecorr.workflows.groupwise.collection import (
    check_group_options,
    guide_files,
    kept_among,
    read_guides,
    records_in,
    specimens_in,
)
from shapecorr.workflows.groupwise.configurations import (
    MOST_SEMILANDMARKS,
    Configurations,
    curves_of,
)
from shapecorr.workflows.groupwise.fitting import SpecimenFiles
from shapecorr.workflows.groupwise.landmarks import (
    landmark_outputs,
    namesake,
    on_the_reference,
    place_on_all,
)
from shapecorr.workflows.groupwise.outputs import Outputs
from shapecorr.workflows.groupwise.report import atlas_page
from shapecorr.workflows.match_many import Failed
from shapecorr.workflows.options import MatchOptions


class AtlasSpecimen(Record):
    target: Path
    error: None
    verdict: str  # "reliable", "fragment" or "outlier"
    reason: str  # empty if it is reliable
    distinct: bool  # it is reliable, but differs from the mean much more than most
    in_mean: bool
    side: str  # "left" or "right"; or if no side is known, "same" or "mirrored" as against the mean
    centroid_size: float
    scores: FloatArray  # (k,); NaN for an outlier that is not in the mean
    surface_distance: float  # from the specimen to its fitted mesh, on average, in its units
    folded: float  # the percentage of that mesh's triangles
    landmarks: FloatArray | None  # (p, 3), in the frame of its mesh; NaN where missing
    doubtful: list[str]  # the landmarks in a doubtful region of its map
    through: Path | None  # the neighbour through which it was matched
    resumed: bool  # all of its maps were kept from an earlier run


class AtlasResult(Record):
    files: list[Path]  # those that cover all specimens
    variance_shares: FloatArray  # (k,), of each principal component
    specimens: list[AtlasSpecimen | Failed]  # in the order of their names


def atlas(
    folder: PathLike,
    *,
    output: PathLike = "atlas",
    template: PathLike | None = None,
    vertices: int | None = None,
    with_size: bool = False,
    guide: PathLike | None = None,
    landmarks: PathLike | None = None,
    estimate_missing: bool = False,
    specimens: PathLike | None = None,
    color_by: str | None = None,
    semilandmarks: int = 200,
    curves: Sequence[str] = (),
    bilateral: bool = False,
    keep: Sequence[str] = (),
    workers: int | None = 1,
    scheduler: str | None = None,
    progress: Progress = silent,
    **options: Unpack[MatchOptions],
) -> AtlasResult:
    """Find the mean shape of a folder of meshes, fit it to each, and analyse how they vary.

    Maps that an earlier run made are kept. A bad file costs only itself, and a specimen that is
    flagged shapes neither the mean nor the components.

    Args:
        output: the folder for mean.ply, model.npz, fitted/, scores.csv, report.html and the rest.
        template: a mesh whose vertices and triangles the mean gets, in place of even ones.
        vertices: about how many the mean has: 5,000, or those of an earlier run, by default.
        with_size: keep size in the model and the scores, which are otherwise of shape alone.
        guide: a folder of landmark files that are named like specimens. They pin the fits.
        landmarks: a file of landmarks on the mean, the template or any one specimen.
        estimate_missing: the model estimates those that a specimen lacks, and they are marked.
        specimens: a table with a row for each: its name, perhaps its side, and any other columns.
        color_by: the column that colours the plot of the scores. By default, the first with groups.
        semilandmarks: how many points to spread evenly over the surface.
        curves: landmarks that slide, each as "FIRST..LAST" or "A,B,C". The ends stay.
        bilateral: each specimen has a left and a right half, so map their asymmetry.
        keep: the names of specimens that shape the mean even if they are flagged.
        workers, scheduler: as in `match_many`.
        options: those of `match`, but for pins and an initial map.

    Raises:
        InputError: fewer than three specimens are usable; or the template, the landmarks, the
            table, an option or the output is not.
    """
    check_group_options(options)
    batch, paths = Batch(workers, scheduler), specimens_in(folder)
    require_enough(paths, {}, folder)
    records = records_in(output, folder)
    guiding = guide_files(guide, paths)
    inputs = [*paths, *guiding.values(), *files_named(template, landmarks, specimens)]
    outputs = Outputs(output, inputs, command="atlas")
    outputs.retire_listed(records / "written.npz")
    outputs.check("mean.ply", "scores.csv", "scores.pdf", "variance.csv", "report.html")
    outputs.check(MODEL, "mean_points.mrk.json", *(f"fitted/{stem_of(path)}.ply" for path in paths))
    if semilandmarks or landmarks is not None:
        outputs.check("geomorph/points.tps", *(f"slicermorph/{stem_of(p)}.mrk.json" for p in paths))
    if not (isinstance(semilandmarks, Integral) and 0 <= semilandmarks <= MOST_SEMILANDMARKS):
        raise InputError(f"semilandmarks must be a whole number from 0 to {MOST_SEMILANDMARKS}.")
    if not (vertices is None or (isinstance(vertices, Integral) and vertices in VERTEX_COUNTS)):
        least, most = VERTEX_COUNTS[0], VERTEX_COUNTS[-1]
        raise InputError(f"vertices must be a whole number from {least} to {most:,}.")
    if vertices and template is not None:
        raise InputError("a template brings its own vertices. Drop --vertices or --template.")
    table = SpecimenTable() if specimens is None else read_specimen_table(specimens, paths)
    column = _column(table, color_by)
    curves, kept = [curves] if isinstance(curves, str) else curves, kept_among(paths, keep)
    given = [] if template is None else [Path(template)]
    named = None
    if landmarks is not None:
        check_readable(landmarks, "landmark")
        outputs.writable(f"slicermorph/{Path(landmarks).name}")
        if named := namesake(Path(landmarks), paths + given, options.get("label")):
            curves_of(named.file, curves)
    elif curves:
        raise InputError("a curve is made of landmarks. Give them with --landmarks.")
    landmark_folder = landmark_outputs(outputs, landmarks, paths)
    if bilateral:  # to mirror a specimen would turn its asymmetry round
        options["mirror"] = "no"

    guides = read_guides(guiding, options.get("label"))
    meshes = SpecimenFiles(paths, options, batch, progress)
    mixed_units = meshes.check()
    group = Groupwise(records, meshes, {} if bilateral else table.sides, kept, guides, with_size)
    group.fit(meshes.load(given[0]) if given else None, vertices)

    source = None
    if landmarks is not None:
        likenesses = [*given, Path(output, "mean.ply")]
        source = on_the_reference(group, Path(landmarks), named, likenesses, meshes.parts.label)
    sliding = curves_of(source.file, curves) if source else []
    asymmetric = asymmetries(group) if bilateral else None
    analysis = analyse(group)
    biases = [*lopsided_exclusions(table.columns, set(group.members))]
    for message in biases:
        warn(message)

    with outputs:
        writing.meshes(outputs, group)
        writing.notes(outputs, group, table, options)
        plot = writing.scores(outputs, group, analysis, paths, column, table.columns.get(column))
        placed, doubtful, guessed, errors, files = {}, {}, {}, dict(group.errors), []
        if source:
            result = place_on_all(group, meshes, source, landmark_folder, estimate_missing)
            placed = {row.target: row.points for row in result.specimens if row.error is None}
            doubtful = {row.target: row.doubtful for row in result.specimens if row.error is None}
            errors |= {row.target: row.error for row in result.specimens if row.error is not None}
            guessed = {
                row.target: [*map(source.file.names.index, row.estimated)]
                for row in result.specimens
                if row.error is None
            }
            files = result.files
        points = Configurations(group, source, sliding, semilandmarks, analysis.presence)
        notes = [*biases, mixed_units, writing.configurations(outputs, points, placed, guessed)]
        maps = writing.asymmetry(outputs, group, asymmetric) if asymmetric else {}
        page = atlas_page(group, analysis, plot, table, errors.values(), notes, maps)
        outputs.write("report.html", page)

    rows = _rows(group, analysis, placed, doubtful)
    return AtlasResult(
        files=files + [path for path in outputs.written if path.parent == outputs.folder],
        variance_shares=group.model.shares,
        specimens=[
            Failed(target=path, error=str(errors[path])) if path in errors else rows[path]
            for path in paths
        ],
    )


def _column(table: SpecimenTable, heading: str | None) -> str:
    """The one that colours the plot, which without any is the side."""
    if heading is None:
        grouping = (h for h, c in table.columns.items() if 1 < len({*c.values()}) < len(c))
        return next(grouping, next((h for h, cells in table.columns.items() if cells), "side"))
    for known in (headings := [*table.columns, "side"]):
        if folded(known) == folded(heading):
            return known
    raise InputError(
        f"there is no column '{heading}' to colour by, only {listed(headings, 20)}. "
        "Choose one of them, or give a table that has it with --specimens."
    )


def _rows(
    group: Groupwise,
    analysis: Analysis,
    placed: Mapping[Path, FloatArray],
    doubtful: Mapping[Path, list[str]],
) -> dict[Path, AtlasSpecimen]:
    members, side = set(group.members), group.side
    return {
        path: AtlasSpecimen(
            target=path,
            error=None,
            verdict=fit.verdict,
            reason=fit.reason,
            distinct=fit.is_distinct,
            in_mean=path in members,
            side=fit.side(side),
            centroid_size=analysis.sizes[path],
            scores=analysis.scores[path],
            surface_distance=fit.quality.distance,
            folded=fit.quality.folded,
            landmarks=placed.get(path),
            doubtful=doubtful.get(path, []),
            through=fit.job.neighbor[0] if fit.job.neighbor else None,
            resumed=path not in group.matched,
        )
        for path, fit in group.fits.items()
    }
