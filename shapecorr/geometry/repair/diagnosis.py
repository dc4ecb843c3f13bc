"""Count what is wrong with a shape, in the terms in which cleaning deals with it."""

from dataclasses import dataclass, replace

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import InputError
from shapecorr.geometry.graph import components
from shapecorr.geometry.repair.cleaning import SEAM_WIDTH, Cleaned, clean, normalized
from shapecorr.geometry.repair.welding import distinct_rows, proper_faces, weld
from shapecorr.geometry.triangles import area_vectors, edge_keys, face_areas, halfedges
from shapecorr.shape import Shape

FAR_FROM_ORIGIN = 100  # times the shape's own size: single precision then keeps only five digits
FLAT = 1e-14  # a face with less of the area than this has only rounding error


@dataclass(frozen=True)
class Diagnosis:
    """`faults` counts each kind that is present. Topology is that of the welded mesh."""

    faults: dict[str, int]
    extent: FloatArray  # (3,), the sides of the bounding box
    area: float | None = None  # None, like the next two, for a point cloud
    components: int | None = None
    closed: bool | None = None
    refusal: str | None = None  # why the shape cannot be cleaned


def diagnose(shape: Shape) -> Diagnosis:
    vertices, usable, origin, radius = normalized(shape.vertices)
    extent = np.ptp(shape.vertices[usable], axis=0) if usable.any() else np.zeros(3)
    faults = {
        "invalid_vertices": np.sum(~usable),
        "far_from_origin": np.abs(origin).max() / FAR_FROM_ORIGIN > extent.max() > 0,
    }
    diagnosis = Diagnosis({}, extent)

    sound = np.flatnonzero(usable[shape.faces].all(axis=1))
    if len(shape.faces):
        faces = shape.faces[sound]
        area = float(face_areas(vertices, faces).sum())
        leader = weld(vertices, faces[proper_faces(faces)], SEAM_WIDTH * area**0.5)
        faces = leader[faces]
        distinct = proper_faces(faces)
        flat = face_areas(vertices, faces) <= FLAT * area
        used = np.bincount(shape.faces.ravel(), minlength=len(vertices)) > 0
        welded = leader != np.arange(len(leader))
        edges, sharing = _edges(faces[distinct])
        faults |= {
            "unreferenced_vertices": np.sum(usable & ~used),
            "seams": np.sum(welded),
            "duplicate_vertices": _repeats(vertices[usable & used & ~welded]),
            "zero_area_faces": np.sum(flat),
            "duplicate_faces": _repeats(np.sort(faces[~flat], axis=1)),
            "holes": _loops(len(vertices), edges[sharing == 1]),
            "non_manifold_edges": np.sum(sharing > 2),
        }
        diagnosis = replace(
            diagnosis,
            area=area * radius * radius,
            components=len(np.unique(components(len(vertices), edges)[edges])),
            closed=bool(len(edges) and sharing.min() > 1),
        )
        sound = sound[distinct[~flat[distinct]]]
    else:
        faults["duplicate_vertices"] = _repeats(vertices[usable])

    try:
        cleaned = clean(shape)
    except InputError as error:
        diagnosis = replace(diagnosis, refusal=str(error).removeprefix(f"{shape.name}: "))
    else:
        if len(shape.faces):
            faults |= _changed_faces(cleaned, vertices, sound)
        else:
            faults["stray_points"] = np.sum(usable & (cleaned.point_of_vertex < 0))
    return replace(diagnosis, faults={kind: int(count) for kind, count in faults.items() if count})


def _changed_faces(cleaned: Cleaned, vertices: FloatArray, sound: IntArray) -> dict[str, int]:
    """Which of the `sound` faces cleaning turned over, and which it set aside."""
    surface, faces = cleaned.surface, cleaned.shape.faces
    before = area_vectors(vertices, faces[cleaned.face_origin])
    agreement = np.einsum("ij,ij->i", before, area_vectors(surface.points, surface.faces))
    kept = np.isin(sound, cleaned.face_origin)
    turned = int(np.sum(np.bincount(cleaned.face_origin, agreement, len(faces))[sound] < 0))
    winding = "inward_winding" if turned == kept.sum() else "mixed_winding"
    return {winding: turned, "debris": int(np.sum(~kept))}


def _edges(faces: IntArray) -> tuple[IntArray, IntArray]:
    """Every edge once (e, 2), and how many faces share it (e,)."""
    _, first, sharing = np.unique(edge_keys(faces), return_index=True, return_counts=True)
    return halfedges(faces)[first], sharing


def _loops(count: int, edges: IntArray) -> int:
    """The number of independent cycles, so that two holes that meet at a vertex count as two."""
    return len(edges) - count + int(components(count, edges).max()) + 1


def _repeats(rows: FloatArray | IntArray) -> int:
    return len(rows) - len(distinct_rows(rows)[0])
