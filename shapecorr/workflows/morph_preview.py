"""A picture of a few carried morph targets."""

import numpy as np

from shapecorr.geometry.triangles import vertex_areas
from shapecorr.matching.detail.face.anatomy import Face
from shapecorr.matching.detail.face.parts import Role
from shapecorr.transfer.morphing.carrying import Carried, CarriedMorph
from shapecorr.visualization.frames_picture import Frame, frames_picture
from shapecorr.visualization.still import CLAY, Picture, stacked
from shapecorr.visualization.viewpoint import default_view, view_from
from shapecorr.workflows.carried_morphs import check_of, is_faulty

ROWS, COLUMNS, PIXELS = 2, 4, 360
HEAD, HEAD_MIDDLE = 130.0, np.array([0, 15, -50.0])  # a ball, in millimetres on the mean face
PART_COLOR = (0.55, 0.7, 0.9)


def preview(carried: Carried, face: Face | None) -> Picture:
    """Faulty morph targets come first, then blinks, and then those that move most."""
    mesh, colors = carried.mesh, np.array(CLAY)
    view, shown = default_view(mesh.vertices, mesh.faces), np.ones(len(mesh.faces), bool)
    if face:
        roles = face.roles[face.point_of_vertex[carried.originals]]
        view = view_from(face.frame.rotation[2], face.frame.rotation[1])
        colors = np.where(roles[:, None] <= Role.SKIN, CLAY, PART_COLOR)
        if not any(each.morph.offsets[roles == Role.NONE].nnz for each in carried.morphs):
            shown = face.within(HEAD, HEAD_MIDDLE)[face.faces].all(axis=1) & ~face.having(Role.WORN)
    areas = np.nan_to_num(vertex_areas(mesh.vertices, mesh.faces))

    def rank(each: CarriedMorph) -> tuple[bool, bool, float]:
        check, motion = check_of(each), areas @ abs(each.morph.offsets).sum(axis=1)
        return not is_faulty(check), check.eye_left_open is None, -motion

    frames = [Frame("at rest", mesh.vertices, colors=colors)]
    for morph, ours, theirs in sorted(carried.morphs, key=rank)[: ROWS * COLUMNS - 1]:
        faulty = (ours.stretched | ours.folded)[shown] if ours.is_worse_than(theirs) else None
        vertices = mesh.vertices + morph.offsets.toarray()
        frames.append(Frame(morph.name, vertices, faulty, colors=colors))
    rows = [frames[first : first + COLUMNS] for first in range(0, len(frames), COLUMNS)]
    return stacked([("", frames_picture(row, mesh.faces[shown], view, PIXELS)) for row in rows])
