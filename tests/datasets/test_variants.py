import numpy as np
import pytest
from numpy.testing import assert_allclose

from shapecorr.datasets import damage
from shapecorr.datasets.variants import Augmentation, variant
from shapecorr.geometry.triangles import face_areas
from shapecorr.shape import Shape
from tests import shapes

VERTICES, FACES = shapes.creature()
VERTICES = VERTICES / np.sqrt(face_areas(VERTICES, FACES).sum())


@pytest.mark.parametrize("cut", [damage.cut_by_plane, damage.cut_by_ball, damage.with_holes])
def test_a_cut_leaves_the_share_asked_for(cut):
    left = cut(VERTICES, FACES, 0.6, np.random.default_rng(0))
    assert face_areas(VERTICES, left).sum() == pytest.approx(0.6, abs=0.002)


@pytest.mark.parametrize(
    "chances",
    [Augmentation(), Augmentation(partial=1), Augmentation(cloud=1), Augmentation(noisy=1)],
    ids=["whole", "partial", "cloud", "noisy"],
)
def test_labels_follow_the_samples_through_damage(chances):
    mesh, new_index = shapes.shuffled((100 * VERTICES, FACES))
    labels = np.arange(len(VERTICES))
    example = variant(Shape(*mesh), new_index, labels, chances, np.random.default_rng(0))
    assert len(example.rows) > 0.95 * len(example.pyramid.points)
    assert_allclose(example.shares.sum(axis=1), 1, atol=1e-5)

    # Samples are centred and scaled anew, so the two agree up to that.
    places = np.einsum("rw,rwi->ri", example.shares, VERTICES[example.reference_vertices])
    points = example.pyramid.points[example.rows]
    places, points = places - places.mean(axis=0), points - points.mean(axis=0)
    errors = np.linalg.norm(points * places.std() / points.std() - places, axis=1)
    assert np.median(errors) < 0.01
