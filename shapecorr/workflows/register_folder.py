"""A template on each scan of a folder: each on its own, or tracked as the frames of a sequence."""

import hashlib
import json
import re
from contextlib import suppress
from functools import cache, partial
from numbers import Real
from pathlib import Path

import numpy as np

from shapecorr.correspondence.caveats import DoubtfulRegion
from shapecorr.datasets.folders import meshes_in
from shapecorr.errors import InputError, warn
from shapecorr.formats.limits import LARGEST_MESH_FILE
from shapecorr.formats.meshes.files import MESH_SUFFIXES, load
from shapecorr.formats.names import stem_of, suffix_of
from shapecorr.formats.output import PathLike, write_whole
from shapecorr.formats.output_folder import RECORDS, OutputFolder
from shapecorr.inputs import ShapeLike, as_shape
from shapecorr.matching.given import MapLike
from shapecorr.progress import Progress
from shapecorr.record import Record
from shapecorr.shape import Shape
from shapecorr.workflows.batch import Batch
from shapecorr.workflows.fitted_mesh import (
    check_texture,
    fitted_writer,
    write_animation,
    write_textured,
)
from shapecorr.workflows.given_map import files_named
from shapecorr.workflows.match_many import target_files
from shapecorr.workflows.options import MatchOptions, digest, settings_key
from shapecorr.workflows.scan_tasks import EachAlone, FailedScan, FittedScan, InSequence, ScanFit
from shapecorr.workflows.template_fitter import TemplateFitter

ANIMATION = "sequence.glb"
VERTEX_BYTES = 24  # a position and a normal
FASTEST = 10_000  # frames in a second; far beyond it, float32 times would run together


class RegisteredFolder(Record):
    output: Path
    scans: list[FittedScan | FailedScan]  # in natural order: 9 before 10
    animation: Path | None  # of a sequence


def register_folder(
    template: ShapeLike,
    folder: Path,
    output: PathLike,
    texture: bool,
    given: MapLike | None,
    fps: float | None,
    batch: Batch,
    progress: Progress,
    options: MatchOptions,
) -> RegisteredFolder:
    """As `register`. The scans are a sequence if they have an `fps`."""
    own = [path for path in files_named(template) if fps is None or not _is_a_frame(path, folder)]
    paths = target_files(folder, own)
    _check_choices(folder, Path(output), given, fps, batch, options)
    inputs = [*paths, *files_named(template, given, *options.values())]
    outputs = OutputFolder(output, inputs, command="register")
    shape = as_shape(template, "the template", options.get("intrinsics"), options.get("label"))
    fitter = TemplateFitter(shape, options)
    fitter.matcher.check(elsewhere=bool(batch.scheduler))
    settings = _settings(template, shape, texture, given, fps is not None, options)
    fits = _Fits(template, fitter, outputs, _keys(paths, settings, chained=fps is not None))
    outputs.check(*map(fits.name, paths), *[ANIMATION] * (fps is not None))

    done = {path: row for path in paths if (row := fits.kept(path))}
    task = EachAlone(fitter) if fps is None else InSequence(fitter, given, paths, done)
    failed: dict[Path, FailedScan] = {}
    todo, animation = [path for path in paths if path not in done], None
    with outputs:
        outputs.keep(*(file.name for row in done.values() for file in (row.output, *row.textured)))
        for path, error, result, _ in batch.each(task, todo, "registering", progress):
            try:
                if not error:
                    done[path] = fits.publish(path, result, texture)
            except InputError as refusal:  # of a scan without a texture
                error = refusal
            if error:
                failed[path] = FailedScan(scan=path, error=str(error))
        if not done:  # a run that has nothing to show takes nothing away
            outputs.keep(*outputs.leftovers)
        elif fps is not None:
            frames = {place / fps: done[path] for place, path in enumerate(paths) if path in done}
            animation = _animate(template, shape, frames, outputs)
    return RegisteredFolder(
        output=outputs.folder,
        scans=[done.get(path) or failed[path] for path in paths],
        animation=animation,
    )


def _is_a_frame(template: Path, folder: Path) -> bool:
    """Whether it is numbered like another file of the folder."""
    names = [re.sub(r"\d+", "0", path.name) for path in (template, *meshes_in(folder))]
    return names.count(names[0]) > 2


def _check_choices(
    folder: Path,
    output: Path,
    given: MapLike | None,
    fps: float | None,
    batch: Batch,
    options: MatchOptions,
) -> None:
    if suffix_of(output) in MESH_SUFFIXES and not output.is_dir():
        raise InputError(f"{output}: a folder of scans gives several meshes. Name a folder.")
    if output.exists() and output.samefile(folder):
        raise InputError(f"{output}: holds the scans. Choose another folder for their fits.")
    if fps is None:
        of_a_pair = {"map": given, "pins": options.get("pins"), "initial": options.get("initial")}
        if name := next((name for name, each in of_a_pair.items() if each is not None), None):
            raise InputError(
                f"--{name} belongs to one scan, or to the first frame of a --sequence. "
                "Drop it, or name a single scan."
            )
    elif not (isinstance(fps, Real) and 1 / FASTEST <= fps <= FASTEST):
        raise InputError(f"fps must be a number from {1 / FASTEST} to {FASTEST:,}, not {fps!r}.")
    elif batch.scheduler or batch.workers not in (None, 1):
        raise InputError(
            "each frame of a sequence starts from the last, so they cannot be shared out. "
            "Drop --workers and --scheduler."
        )


def _settings(
    template: ShapeLike,
    shape: Shape,
    texture: bool,
    given: MapLike | None,
    sequence: bool,
    options: MatchOptions,
) -> str:
    """All that decides a fit, but for the scans."""
    source = next(iter(files_named(template)), shape)
    camera = options.get("intrinsics")
    camera = digest(camera) if any(map(Path.is_file, files_named(camera))) else camera
    of_a_pair = map(digest, (source, given, options.get("pins"), options.get("initial")))
    reading = camera, options.get("label")
    return repr([settings_key(options), *of_a_pair, *reading, texture, sequence])


def _keys(paths: list[Path], settings: str, chained: bool) -> dict[Path, str]:
    """A digest of all that each fit depends on. For a frame, that is every frame before it too."""
    keys, history = {}, settings
    for path in paths:
        content = ""
        with suppress(InputError, OSError):  # it fails in its turn
            content = digest(path)
        keys[path] = hashlib.sha256(f"{history} {content}".encode()).hexdigest()
        history = keys[path] if chained else settings
    return keys


class _Fits:
    """The fitted meshes in the output folder, each with a note of what it was made from."""

    def __init__(
        self,
        template: ShapeLike,
        fitter: TemplateFitter,
        outputs: OutputFolder,
        keys: dict[Path, str],
    ) -> None:
        self.fitter, self.outputs, self.keys = fitter, outputs, keys
        is_obj = [*map(suffix_of, files_named(template))] == [".obj"]
        self.suffix, source = (".obj", template) if is_obj else (".ply", fitter.template)
        example = outputs.folder / f"fitted{self.suffix}"
        self.writer = cache(partial(fitted_writer, source, fitter.template, example))
        self.writer(fitter.template.space)  # what is wrong with the template is said now, and once

    def name(self, scan: Path) -> str:
        return stem_of(scan) + self.suffix

    def kept(self, scan: Path) -> FittedScan | None:
        with suppress(InputError, OSError, ValueError, LookupError, TypeError):  # none, or damaged
            note, output = json.loads(self._note(scan).read_text()), self._output(scan)
            facts = note["facts"]
            facts["textured"] = [self.outputs.folder / Path(n).name for n in facts["textured"]]
            facts["doubtful_regions"] = [DoubtfulRegion(**r) for r in facts["doubtful_regions"]]
            made_so = note["key"] == [self.keys[scan], digest(output)]
            if made_so and all(map(Path.is_file, facts["textured"])):
                return FittedScan(**facts | {"scan": scan, "output": output, "resumed": True})
        return None

    def publish(self, scan: Path, result: ScanFit, texture: bool) -> FittedScan:
        fit, output = result.fit, self._output(scan)
        if texture:
            shape = self.fitter.matcher.load(scan)
            check_texture(self.fitter.template, scan, shape, self.outputs, output.name)
        self.writer(result.space)(self.outputs.draft(output.name), fit.positions, fit.mirrored)
        self.outputs.publish()
        if texture:
            on_scan = np.isfinite(fit.distances)
            fit.textured = write_textured(output, fit.positions, on_scan, scan, shape)
            self.outputs.adopt(*(file.name for file in fit.textured))
        facts = {name: each for name, each in fit.items() if not isinstance(each, np.ndarray)}
        facts |= {"scan": scan, "output": output, "error": None, "tracked": result.tracked}
        note = {"key": [self.keys[scan], digest(output)], "facts": facts}
        write_whole(self._note(scan), json.dumps(note, default=str))
        return FittedScan(**facts, resumed=False)

    def _output(self, scan: Path) -> Path:
        return self.outputs.folder / self.name(scan)

    def _note(self, scan: Path) -> Path:
        return self.outputs.folder / RECORDS / "fits" / f"{stem_of(scan)}.json"


def _animate(
    template: ShapeLike, shape: Shape, frames: dict[float, FittedScan], outputs: OutputFolder
) -> Path | None:
    if len(frames) * (len(shape.vertices) * VERTEX_BYTES + 4 * len(frames)) > LARGEST_MESH_FILE:
        warn(
            f"{outputs.folder / ANIMATION}: is not written, as it would take over "
            f"{LARGEST_MESH_FILE >> 30} GiB. Use a coarser template, or fewer frames."
        )
        return None
    poses = ((time, load(row.output), row.mirrored) for time, row in frames.items())
    write_animation(outputs.draft(ANIMATION), template, shape, poses)
    return outputs.folder / ANIMATION
