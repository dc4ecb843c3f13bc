"""What a file holds, what is wrong with it, and what `match` does about that."""

from dataclasses import dataclass

from shapecorr.formats.meshes.medical.label_images import Label
from shapecorr.geometry.repair.diagnosis import diagnose
from shapecorr.inputs import ShapeLike, as_shape

_NEAREST = "follow the nearest surface, or get -1 if they are far from it"
# For each kind of fault: its name for one, its name for several, and what `match` does.
FAULTS = {
    "invalid_vertices": (
        "vertex is NaN, infinite or absurdly far away",
        "vertices are NaN, infinite or absurdly far away",
        "match gives such vertices -1 and leaves their triangles out",
    ),
    "unreferenced_vertices": (
        "vertex is in no triangle",
        "vertices are in no triangle",
        f"match lets such vertices {_NEAREST}",
    ),
    "seams": (
        "vertex repeats another along a seam",
        "vertices repeat others along seams",
        "match welds seams, and answers for every copy",
    ),
    "duplicate_vertices": (
        "vertex lies exactly on another",
        "vertices lie exactly on others",
        "match answers for each, and does not join surfaces that merely touch",
    ),
    "zero_area_faces": (
        "triangle has no area",
        "triangles have no area",
        "match gives such triangles no weight",
    ),
    "duplicate_faces": (
        "triangle repeats another",
        "triangles repeat others",
        "match keeps one of each",
    ),
    "holes": (
        "hole or open border",
        "holes or open borders",
        "match fills nothing in, and measures distances around holes",
    ),
    "non_manifold_edges": (
        "edge is shared by more than two triangles",
        "edges are shared by more than two triangles",
        "match keeps such edges, as it needs no manifold",
    ),
    "inward_winding": (
        "triangle faces inward: the surface is inside out",
        "triangles face inward: the surface is inside out",
        "match turns it outward",
    ),
    "mixed_winding": (
        "triangle faces inward while others face outward",
        "triangles face inward while others face outward",
        "match turns all of them outward",
    ),
    "debris": (
        "triangle is debris or hidden inside",
        "triangles are debris or hidden inside",
        f"match sets such triangles aside; their vertices {_NEAREST}",
    ),
    "stray_points": (
        "point lies far from the surface",
        "points lie far from the surface",
        "match gives such points -1",
    ),
    "far_from_origin": (
        "shape lies far from the origin, where single precision loses detail",
        "",
        "match centres it, and answers in the file's own frame",
    ),
}


@dataclass(frozen=True)
class Problem:
    kind: str  # a key of FAULTS
    count: int
    description: str
    handling: str  # what `match` does about it


@dataclass(frozen=True)
class Info:
    """Lengths are in the file's units. A point cloud has None for area, components and closed."""

    name: str
    vertices: int
    triangles: int
    extent: tuple[float, ...]  # the three sides of the bounding box
    area: float | None
    components: int | None  # once seams are welded
    closed: bool | None  # likewise
    problems: tuple[Problem, ...]
    refusal: str | None  # why `match` would refuse the shape; None if it would not


def info(shape: ShapeLike, *, label: Label = None) -> Info:
    """Describe a shape, given in any form that `match` takes.

    Raises:
        InputError: the file cannot be read. A shape that is only unfit to match is described.
    """
    shape = as_shape(shape, "shape", label=label)
    found = diagnose(shape)
    return Info(
        shape.name,
        len(shape.vertices),
        len(shape.faces),
        tuple(found.extent.tolist()),
        found.area,
        found.components,
        found.closed,
        tuple(_problem(kind, found.faults[kind]) for kind in FAULTS if kind in found.faults),
        found.refusal,
    )


def _problem(kind: str, count: int) -> Problem:
    one, several, handling = FAULTS[kind]
    amount = "the" if kind == "far_from_origin" else f"{count:,}"
    return Problem(kind, count, f"{amount} {one if count == 1 else several}", handling)
