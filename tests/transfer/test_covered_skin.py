from dataclasses import replace

import numpy as np
import pytest

from shapecorr import InputError, Shape, register
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.geometry.triangles import vertex_normals
from shapecorr.transfer.registration.precision import follows_color
from shapecorr.workflows.scan_mask import painted_out
from tests import shapes
from tests.heads import MASK
from tests.scene_commands import same_vertices

BALL = Shape(*shapes.icosphere(12))
CAP = BALL.vertices[:, 1] > 0.8


def test_dark_hair_is_left_out_and_the_forehead_keeps_its_shape():
    height = ((MASK.vertices[:, 1] - 80) / 4).clip(0, 1)[:, None]
    vertices = MASK.vertices + 12 * height * vertex_normals(MASK.vertices, MASK.faces)
    scan = Shape(vertices, MASK.faces, colors=[0.8, 0.6, 0.5] * (1 - 0.8 * height))
    fit = register(MASK, scan, map=replace(same_vertices(MASK, scan), method="pair"))
    assert 0.7 * np.sum(height == 1) < fit.left_out <= np.sum(height > 0)
    assert np.linalg.norm(fit.positions - MASK.vertices, axis=1)[height[:, 0] == 1].mean() < 3


def test_what_is_painted_out_is_not_followed():
    scan = Shape(BALL.vertices * np.where(CAP, 1.2, 1)[:, None], BALL.faces)
    fit = register(BALL, scan, map=same_vertices(BALL, scan), mask=~CAP)
    assert np.linalg.norm(fit.positions, axis=1) == pytest.approx(1, abs=0.03)
    assert fit.left_out == CAP.sum() and np.isnan(fit.distances[BALL.vertices[:, 1] > 0.9]).all()


def write_painted(path, vertices, white):
    rows = [
        f"v {x} {y} {z} {c} {c} {c}" for (x, y, z), c in zip(vertices, 1.0 * white, strict=True)
    ]
    path.write_text("\n".join([*rows, "f 1 2 3"]))
    return path


def test_a_mask_is_a_painted_copy_in_any_order_or_a_table(tmp_path):
    copy = write_painted(tmp_path / "copy.OBJ", BALL.vertices[::-1], ~CAP[::-1])
    np.savetxt(table := tmp_path / "mask.txt", 255 * ~CAP)
    assert (painted_out(copy, BALL) == CAP).all() and (painted_out(table, BALL) == CAP).all()


def test_bad_masks(tmp_path):
    for mask, cause in [
        (write_painted(tmp_path / "far.obj", 10 * BALL.vertices, ~CAP), "does not lie on"),
        (shapes.write_ply(tmp_path / "plain.ply", BALL.vertices, BALL.faces), "has no colours"),
        (0 * CAP, "is black all over"),
        (CAP[1:], "must have a number for each"),
    ]:
        with pytest.raises(InputError, match=cause):
            painted_out(mask, BALL)
    with pytest.raises(InputError, match="a mask is for one scan"):
        register(BALL, tmp_path, mask=CAP)


def test_only_colours_that_agree_in_detail_make_a_map_precise():
    x, y, z = BALL.vertices.T
    ends = clean(BALL), BALL, same_vertices(BALL, BALL)
    ours, slid = (
        np.outer(2 + y + np.sin(12 * x + turn) * np.sin(12 * z), [1] * 3) for turn in (0, 2)
    )
    assert follows_color(*ends, ours, ours / 2)
    assert not follows_color(*ends, ours, slid) and not follows_color(*ends, 0 * ours, 0 * ours)


def test_a_mask_of_labels_leaves_out_only_its_zeros():
    labels = np.where(CAP, 0, 1 + 9 * (np.arange(len(CAP)) % 2))
    assert (painted_out(labels, BALL) == CAP).all()
