"""The map that a workflow puts to work: one that the user has, or else a new one."""

from contextlib import suppress
from pathlib import Path
from typing import Unpack

from shapecorr.correspondence import Correspondence
from shapecorr.correspondence.caveats import described
from shapecorr.errors import InputError, warn
from shapecorr.formats.meshes.depth_images import DEPTH_SUFFIX
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.geometry.threads import in_threads
from shapecorr.matching.given import MapLike, as_map
from shapecorr.matching.matcher import Matcher
from shapecorr.matching.prepared import Prepared
from shapecorr.shape import Shape
from shapecorr.workflows.match import match
from shapecorr.workflows.options import MatchOptions
from shapecorr.workflows.part_choice import PartChoice


def map_between(
    source: Shape, target: Shape, given: MapLike | None, **options: Unpack[MatchOptions]
) -> Correspondence:
    """Warns if it is unreliable, and refuses a map that was made for other shapes."""
    if given is None:
        mapping = match(source, target, **options)
    else:
        mapping = saved_map(given, source, target)
    if mapping.method and not mapping.reliable:
        warn(f"the map is unreliable: {mapping.reason}")
    for region in mapping.doubtful_regions:
        warn(described(region, (source.name, target.name)))
    return mapping


def saved_map(given: MapLike, source: Shape, target: Shape) -> Correspondence:
    """One that has no verdict is judged, unless there is too little of it or of a shape."""
    mapping = as_map(given, source, target)
    if not mapping.method:
        with suppress(InputError):
            ends = in_threads(lambda shape: Prepared(clean(shape)), (source, target))
            return Matcher(starts=()).judge(ends[0], ends[1], mapping)
    return mapping


def refuse_idle_options(given: MapLike | None, options: MatchOptions) -> None:
    """For the commands that have no use for them beyond the match."""
    if given is not None and options.get("pins") is not None:
        raise InputError("pins cannot change a saved map. Drop --map, to match again with them.")
    if given is not None and any(PartChoice.of(options)):
        raise InputError("--include and --exclude guide a match, and --map makes none. Drop one.")


def mesh_file_of(given: object) -> Path | None:
    """The file that may hold more than the shape, such as colours. A depth image holds no more."""
    return next((path for path in files_named(given) if path.suffix.lower() != DEPTH_SUFFIX), None)


def files_named(*arguments: object) -> list[Path]:
    """Those of a workflow's arguments that are files, which its output must not replace."""
    return [Path(each) for each in arguments if isinstance(each, str | Path)]
