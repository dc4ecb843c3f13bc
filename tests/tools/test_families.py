"""The generator of training families."""

import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from tools.families.__main__ import SHARES, random_family, schedule
from tools.families.armature import Armature
from tools.families.family import Individual, coordinates
from tools.families.fusing import fused
from tools.families.lofts import SQUARE, lathe, lump, mirrored, tube
from tools.families.solids import Solids

SCULPTED = ["quadruped", "creature", "winged", "object", "blob", "vessel", "furniture", "aircraft"]


def test_the_schedule_keeps_kinds_in_proportion() -> None:
    assert Counter(kind for kind, _ in schedule(list(SHARES), sum(SHARES.values()))) == SHARES


def test_a_rerun_keeps_files_and_adds_the_missing(tmp_path: Path) -> None:
    kept = tmp_path / "sheet_3_00000.npz"
    kept.write_bytes(b"kept")
    options = [str(tmp_path), "--count", "2", "--seed", "3", "--kinds", "sheet"]
    root = Path(__file__).parents[2]
    subprocess.run([sys.executable, "-m", "tools.families", *options], cwd=root, check=True)

    assert kept.read_bytes() == b"kept"
    assert len(list(tmp_path.iterdir())) == 2
    mesh, twins = random_family("sheet", 3, 1).individuals[0]
    with np.load(tmp_path / "sheet_3_00001.npz") as stored:
        assert mesh.moved(stored["vertices_0"]).size == pytest.approx(1, abs=1e-4)
        np.testing.assert_array_equal(stored["faces_0"], mesh.faces)
        np.testing.assert_allclose(stored["template_0"], twins, atol=1e-6)


def test_a_family_depends_on_its_seed_alone() -> None:
    first, other, again = (random_family("quadruped", seed, 0).individuals for seed in (1, 2, 1))
    for one, same in zip(first, again, strict=True):
        np.testing.assert_array_equal(one.mesh.vertices, same.mesh.vertices)
        np.testing.assert_array_equal(one.twins, same.twins)
    assert not np.array_equal(first[0].mesh.vertices, other[0].mesh.vertices)


@pytest.mark.parametrize("kind", SCULPTED)
def test_individuals_are_one_piece_wound_outward(kind: str) -> None:
    for mesh, twins in random_family(kind, 0, 0).individuals:
        assert len(mesh.largest_component().vertices) == len(mesh.vertices) == len(twins)
        assert np.vecdot(mesh.vertices[mesh.faces[:, 0]], mesh.vector_areas).sum() > 0
        assert np.isfinite(twins).all(axis=1).mean() > 0.95


def test_limbs_that_touch_fuse_and_lose_the_buried_surface() -> None:
    def tongs(gap: float) -> Solids:
        body = Armature()
        body.chain("bridge", -1, (-0.3, 0, 0), [(0.6, 0, 0)], [0.1] * 2, side=(0, 1, 0))
        with body.both_sides():
            steps = [(0, 0, 0.5), (gap - 0.3, 0, 0.4), (0, 0, 0.8)]
            body.chain("arm", 0, (0.3, 0, 0), steps, [0.1] * 4)
        return Solids.of(body)

    apart = tongs(0.3)
    template = apart.surface(0.03, 0.2)
    closed = template.moved(apart.carried(template.vertices, apart.weights(template), tongs(0.07)))
    mesh, twins = fused(Individual(closed, coordinates(template)), np.random.default_rng(0))

    assert mesh.size**2 < 0.95 * closed.size**2
    assert len(mesh.vertices) - len(mesh.faces) // 2 == 0, "a ring has Euler characteristic 0"
    clear = np.isfinite(twins[:, 0]) & (np.abs(mesh.vertices[:, 0]) > 0.03)
    np.testing.assert_array_equal(twins[clear, 0] > 0, mesh.vertices[clear, 0] > 0)


@pytest.mark.parametrize(
    ("shell", "volume"),
    [
        (lump(32), 4 / 3 * np.pi),
        (lump(32, SQUARE), 8),
        (lathe([(0, 0), (1, 0), (0, 3)], 64), np.pi),
        (mirrored(tube([(1, 0, 0), (1, 1, 0), (1, 2, 0)], 0.5, 64)), np.pi / 2),
    ],
    ids=["ball", "cube", "cone", "cylinder"],
)
def test_lofts_enclose_their_volume(shell, volume) -> None:
    enclosed = np.vecdot(shell.vertices[shell.faces[:, 0]], shell.vector_areas).sum() / 3
    assert enclosed == pytest.approx(volume, rel=0.02)
