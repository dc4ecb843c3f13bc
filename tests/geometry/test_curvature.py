import numpy as np
import pytest
from scipy.spatial import KDTree

from shapecorr.geometry.curvature import principal_curvatures
from tests import shapes


@pytest.mark.parametrize(
    ("mesh", "round_axes", "expected"),
    [(shapes.icosphere(), [1, 1, 1], [0.5, 0.5]), (shapes.cylinder(), [1, 1, 0], [0.5, 0])],
)
def test_curvatures_of_a_sphere_and_a_cylinder_of_radius_two(mesh, round_axes, expected):
    points, normals = 2 * mesh.vertices, mesh.vertices * round_axes
    found = principal_curvatures(points, normals, KDTree(points).query(points, 9)[1])
    np.testing.assert_allclose(np.median(found, axis=0), expected, atol=0.03)
