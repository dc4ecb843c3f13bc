import numpy as np
import pytest
from numpy.testing import assert_allclose

from shapecorr import Matcher, Shape
from shapecorr.datasets.damage import scattered_points
from shapecorr.geometry.triangles import halfedges, vertex_normals
from shapecorr.matching import Hints
from shapecorr.matching.starts.scans import overlapping_scans
from tests import shapes
from tests.matching.pairs import MATCHER, error, part_of, prepared
from tests.matching.specimens import bone, bumps, ear

GRID = np.mgrid[0.1:1.7:0.25, 0.12:1:0.25, 0:1].reshape(3, -1).T


def view(left, seed, relief):
    """Noisy points of a height field, over a unit square."""
    random = np.random.default_rng(seed)
    points = np.c_[random.random((3_000, 2)) + np.array([left, 0]), np.zeros(3_000)]
    points[:, 2] = relief(points) + random.normal(0, 0.001, len(points))
    return points


def moved(points, scale=1):
    return shapes.moved((points, None), scale=scale).vertices


def test_two_views_of_like_peaks_and_dents_fit_exactly():
    random = np.random.default_rng(0)
    peaks, heights = GRID + random.normal(0, 0.025, GRID.shape), random.uniform(0.06, 0.12, 28)
    heights[peaks[:, 0] > 1] *= -1  # so the two are guessed to be seen from opposite sides

    def relief(points):
        return bumps(points, peaks, heights, 0.07)

    ours, theirs = view(0, 1, relief), view(0.7, 2, relief)
    result = MATCHER.match(ours, moved(theirs))
    assert (result.reliable, result.partial) == (True, "both")
    assert np.linalg.det(result.transform) == pytest.approx(1)
    assert np.linalg.norm(result.points - moved(ours), axis=1)[ours[:, 0] > 0.71].mean() < 0.002
    assert (result.vertex_map[ours[:, 0] < 0.63] < 0).all()


def test_of_two_parts_at_unknown_scale_only_the_shared_side_is_matched():
    whole = shapes.creature(0, 24)
    up = vertex_normals(*whole)[:, 0]
    (ours, kept), (theirs, others) = part_of(whole, up > -0.4), part_of(whole, up < 0.4)
    (vertices, faces), flip = shapes.shuffled(shapes.moved(theirs, scale=0.01))[0], [-1, 1, 1]
    result = MATCHER.match(ours, (vertices * flip, faces), mirror="yes")
    shared = np.isin(kept, others)
    assert_allclose(result.points[shared] * flip, moved(ours.vertices, 0.01)[shared], atol=1e-5)
    assert np.mean(result.vertex_map[~shared] >= 0) < 0.1
    assert result.reliable


def test_views_of_a_regular_pattern_are_ambiguous():
    def relief(points):
        return bumps(points, GRID, [0.1] * 28, 0.07)

    result = MATCHER.match(view(0, 1, relief), moved(view(0.5, 2, relief)))
    assert not result.reliable
    assert "ambiguous" in result.reason


def test_views_that_could_slide_are_not_reliable():
    def relief(points):
        return 0.1 * np.sin(9 * points[:, 1] ** 2)

    result = MATCHER.match(view(0, 1, relief), moved(view(0.5, 2, relief)))
    assert not result.reliable
    assert result.confidence.max() < 0.5


def test_views_between_which_one_limb_has_moved_are_not_confirmed():
    rest, posed = shapes.creature(0, 30), shapes.creature(2, 30).vertices
    limb = rest.vertices[:, :1] > 1.1
    bent = shapes.Mesh(np.where(limb, posed, rest.vertices), rest.faces)
    ends = (MATCHER.prepare(part_of(x, vertex_normals(*x)[:, 1] > 0.2)[0]) for x in (rest, bent))
    assert "copy" not in [each.kind for each in overlapping_scans(*ends, Hints())]


def test_a_scan_whose_side_was_guessed_wrong_is_turned_over():
    sheet = ear(size=40)
    scan = Shape(moved(sheet.vertices * [1.03, 1, 0.95]))
    wrong = MATCHER.prepare(scan).inside_out
    result = Matcher(method="rigid").match(wrong, sheet, mirror="no")
    assert error(result.points, sheet.vertices, sheet) < 1


def test_a_bone_that_was_traced_on_slices_is_matched_to_another():
    ours, theirs = bone(), bone(1)
    tails, heads = halfedges(ours.faces).T
    points, truth = [], []
    for level in np.linspace(-1.9, 1.9, 16):
        below, above = ours.vertices[tails, 2] - level, ours.vertices[heads, 2] - level
        cut = below * above < 0
        share = (below[cut] / (below - above)[cut])[:, None]
        for found, mesh in (points, ours), (truth, theirs):
            found += [(1 - share) * mesh.vertices[tails[cut]] + share * mesh.vertices[heads[cut]]]
    result = MATCHER.match(moved(np.vstack(points)), theirs)
    assert error(result.points, np.vstack(truth), theirs) < 2


def test_a_few_hundred_points_of_a_whole_shape_lack_nothing():
    points = scattered_points(*shapes.creature(2), 330, np.random.default_rng(0))
    result = Matcher(method="pair").match(prepared("creature"), points)
    assert result.partial == ""
    assert error(result.points, shapes.creature(2).vertices, shapes.creature(2)) < 6
