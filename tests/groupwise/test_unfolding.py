from dataclasses import replace

import numpy as np
import pytest

from shapecorr import Shape
from shapecorr.correspondence import of_vertex_map, placed
from shapecorr.geometry.triangles import area_vectors
from shapecorr.groupwise.unfolding import unfolded
from shapecorr.statistics.mean_surface import MeanSurface
from tests import shapes


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_fold_is_taken_out_along_the_surface_and_the_rest_stays(mirrored):
    points, faces = shapes.icosphere(12)
    near = np.flatnonzero(points @ points[0] > 0.97)
    vertex_map = np.arange(len(points))
    vertex_map[near] = np.random.default_rng(0).permutation(near)
    source = Shape(points, faces)
    target = Shape(points * [-1, 1, 1], faces[:, ::-1]) if mirrored else source
    found = replace(placed(of_vertex_map(vertex_map), source, target, ""), mirrored=mirrored)

    def folds(fitted):
        outward = np.sum(area_vectors(fitted, target.faces) * fitted[faces[:, 0]], axis=1)
        return np.sum(outward <= 0)

    result, quality = unfolded(found, source, target)
    assert folds(found.points) > 10 and folds(result.points) == quality.folded == 0
    far = points @ points[0] < 0.9
    np.testing.assert_array_equal(result.points[far], found.points[far])
    np.testing.assert_allclose(result.pull(target.vertices), result.points, atol=1e-9)
    assert quality.distance < 1e-3


def test_a_cloud_has_no_folds_and_is_completed_all_the_same():
    cloud = Shape(points := shapes.icosphere(12)[0])
    found = placed(
        of_vertex_map(np.where(points[:, 0] < 0.9, np.arange(len(points)), -1)), cloud, cloud, ""
    )
    result, quality = unfolded(found, cloud, cloud)
    assert quality.folded == 0 and 0 < quality.distance < 0.02
    np.testing.assert_allclose(MeanSurface(cloud).completed(result.points), points, atol=1e-6)
