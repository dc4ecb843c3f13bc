import numpy as np
from scipy.spatial.transform import Rotation

from shapecorr import Shape
from shapecorr.transfer.distortion import DistortionCheck
from shapecorr.visualization.frames_picture import Bones, Frame, frames_picture
from tests import shapes

X, Y = np.mgrid[:6, :2].reshape(2, -1)
STRIP = Shape(
    np.column_stack([X, Y, 0 * X]),
    [np.add(each, 2 * k) for k in range(5) for each in ([0, 2, 3], [0, 3, 1])],
)


def test_a_similarity_distorts_nothing():
    moved = 5 * Rotation.from_rotvec([3, 0, 0.5]).apply(STRIP.vertices.copy()) + 7
    assert not DistortionCheck(STRIP)(moved).either.any()


def test_the_last_square_is_stretched_or_folded():
    check, last = DistortionCheck(STRIP), np.outer(X == 5, [1, 0, 0])
    pulled, doubled = check(STRIP.vertices + 2 * last), check(STRIP.vertices - 2 * last)
    assert (np.flatnonzero(pulled.stretched).tolist(), pulled.folded.any()) == ([8, 9], False)
    assert (np.flatnonzero(doubled.folded).tolist(), doubled.stretched.any()) == ([6, 9], False)
    assert check.share(pulled.either) == 0.2


def test_frames_share_a_scale_and_a_joint_is_drawn_where_it_lies():
    ball, faces = shapes.icosphere(2)
    bones = Bones(np.array([[0, 0.5, 0.0]]), np.empty((0, 2), int), np.array([True]))
    frames = [Frame("", ball, bones=bones), Frame("", ball / 2)]
    picture = frames_picture(frames, faces, np.eye(3), 300).astype(int)
    assert picture.shape[1] == 450
    red = np.argwhere(picture[..., 0] > picture[..., 1] + 100).mean(axis=0)
    assert np.abs(red - [150 - 69, 150]).max() < 2
