"""From a likely nose to a face, if the landmarks settle on one. Lengths are millimetres on it."""

import numpy as np
from scipy import ndimage

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.correspondence.surface_map import seamless
from shapecorr.geometry.closest_points import SurfacePoints
from shapecorr.geometry.graph import components
from shapecorr.geometry.procrustes import Similarity, best_similarity
from shapecorr.geometry.threads import one_blas_thread
from shapecorr.geometry.triangles import halfedges, norms
from shapecorr.matching.colors import colors_at
from shapecorr.matching.detail.face.anatomy import Face, Head, dissected
from shapecorr.matching.detail.face.noses import BUSTS, Effort, likely_faces
from shapecorr.matching.prepared import MIRROR, Prepared
from shapecorr.models import face as model
from shapecorr.shape import Shape

QUICK = Effort(fewest_vertices=900, most_tips=48, least_odds=5)  # a face of fewer shows no lids
# Where a face is expected, one of any number of vertices is worth a longer search.
ON_A_BUST, ANYWHERE = Effort(0, 48, 0, BUSTS), Effort(0, 400, -2)
TRIES = 4
SHIFTS = model.START_SPREAD * np.vstack([np.eye(3), -np.eye(3)])[:, None]
WANDERING, CONVERGED = 2.5, 0.6  # on a face, the cascade ends in one place from any start
CHEEKS = np.s_[40:110, 36:108]  # pixels that show more skin than anything else
WIDEST_OPENING, STANDING_OFF = 27, 2.0  # in pixels; of what is worn, from the skin


@one_blas_thread()
def find_face(
    shape: Prepared, effort: Effort = QUICK, *, color: bool = True, mirrored: bool = False
) -> Face | None:
    """The likeliest face of a mesh, or with `mirrored` of its mirror image."""
    if len(shape.cleaned.surface.faces) == 0:
        return None
    if not (frames := likely_faces(shape, effort)[:TRIES]):
        return None
    mesh = shape.cleaned.shape
    leader = seamless(mesh)
    parts = components(len(leader), halfedges(leader[mesh.faces]))[leader]
    for rotation, scale, shift in frames:
        flip = MIRROR if mirrored else np.ones(3)
        frame = Similarity(flip[:, None] * rotation, scale, flip * shift)
        if head := _settled(mesh, parts, frame, color):
            return dissected(mesh, leader, parts, head)
    return None


def expected_face(
    shape: Prepared, most: Effort = ANYWHERE, *, color: bool = True, mirrored: bool = False
) -> Face | None:
    found = (find_face(shape, each, color=color, mirrored=mirrored) for each in (QUICK, most))
    return next(filter(None, found), None)


def _settled(shape: Shape, parts: IntArray, frame: Similarity, color: bool) -> Head | None:
    """Each look is taken in the frame that the landmarks of the last one give."""
    mean = model.face_model().landmarks
    points = np.where(shape.ignored[:, None], np.nan, frame(shape.vertices))
    with np.errstate(over="ignore"):
        around = np.flatnonzero((norms(points) < 200)[shape.faces].all(axis=1))
    skin, faces = _bare(points, shape.faces, around, parts)
    for in_color, limit in (False, WANDERING), (False, WANDERING), (color, CONVERGED):
        view = _view(shape, frame(shape.vertices), faces, in_color)
        ends = model.face_model().descend(view, mean + SHIFTS)
        if not norms(ends - ends.mean(axis=0)).mean() < limit:
            return None
        step = best_similarity(ends.mean(axis=0), mean)
        frame = Similarity(
            step.rotation @ frame.rotation, step.scale * frame.scale, step(frame.shift)
        )
    return Head(frame, step(ends.mean(axis=0)), skin)


def _bare(
    points: FloatArray, corners: IntArray, faces: IntArray, parts: IntArray
) -> tuple[int, IntArray]:
    """The part that is the skin, and of these `faces` all but what hangs in front of it."""
    shown = model.drawn(points, corners[faces])[0][CHEEKS]
    skin = int(np.bincount(parts[corners[faces[shown[shown >= 0]], 0]], minlength=1).argmax())
    is_skin = parts[corners[faces, 0]] == skin
    depths = model.drawn(points, corners[faces[is_skin]])[1].clip(model.BACKGROUND)
    x, y, z = model.in_pixels(points[corners[faces, 0]]).T
    level = ndimage.map_coordinates(ndimage.grey_closing(depths, WIDEST_OPENING), [y, x], order=0)
    return skin, faces[is_skin | (z < level + STANDING_OFF)]


def _view(shape: Shape, points: FloatArray, faces: IntArray, color: bool) -> FloatArray:
    shown, depths, weights = model.drawn(points, shape.faces[faces])
    places = SurfacePoints(faces[shown[shown >= 0]], weights[shown >= 0])
    if not color or (found := colors_at(shape, places)) is None:
        return model.frontal_view(depths)
    colors = np.zeros((*shown.shape, 3))
    colors[shown >= 0] = found
    return model.frontal_view(depths, colors)
