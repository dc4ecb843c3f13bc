"""Whenever a run is killed or its disk fills, what it finished stays and nothing is broken."""

import contextlib
import random
import signal
from pathlib import Path

import pytest
from torch.testing import assert_close

import shapecorr
from shapecorr.formats.output import whole_file, write_whole
from shapecorr.training import loop
from tests import shapes
from tests.faults import kill_at_file_operation, suffers
from tests.training.quick import small_resamplings

resource = pytest.importorskip("resource")

QUICK = {"method": "rigid", "refine": False}
pytestmark = pytest.mark.usefixtures("prepared_once")


@pytest.fixture(autouse=True)
def poses(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SHAPECORR_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", -1)
    with small_resamplings():
        yield shapes.write_poses("poses", 4, resolution=3)


def kill_at_byte(size):
    def fault():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return fault


@contextlib.contextmanager
def full_disk(room):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def files(folder="out"):
    return {str(path): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_training_that_is_killed_again_and_again_ends_with_the_same_model():
    def train(output="out/model"):
        if not Path(output).exists() or Path(f"{output}.checkpoint").exists():
            shapecorr.train("poses", output=output, steps=8, resume=True, device="cpu")

    shapecorr.train("poses", output="warm", steps=1)
    assert not suffers(int, lambda: train("whole"))
    dice, kills = random.Random(0), 0
    assert suffers(kill_at_byte(100_000), train)
    while suffers(kill_at_file_operation(dice.randrange(6, 22), depth=3), train):
        kills += 1
        assert suffers(kill_at_byte(dice.randrange(9_000, 99_000)), train) or kills > 2
    assert kills > 2
    assert list(files()) == ["out/model"]
    models = (shapecorr.load_model(name).network.state_dict() for name in ("out/model", "whole"))
    assert_close(*models, rtol=0, atol=0)


def test_a_batch_that_is_killed_again_and_again_keeps_each_finished_map():
    def batch(output="out"):
        shapecorr.match_many("poses/pose0.ply", "poses", output=output, **QUICK)

    batch("whole")
    dice, finished, kills = random.Random(0), {}, 0
    assert suffers(kill_at_byte(3000), batch)
    while suffers(kill_at_file_operation(dice.randrange(3, 9) + 2 * kills, depth=3), batch):
        kills += 1
        now = {path: path.stat().st_ino for path in Path("out").glob("*.npz")}
        assert finished.items() <= now.items()
        assert all(len(shapecorr.load_map(path).vertex_map) == 92 for path in now)
        finished = now
    assert kills > 2 and finished
    assert sorted(files().values()) == sorted(files("whole").values())


@pytest.mark.parametrize("name", ["out/map.npz", "out/map.txt"])
def test_a_map_survives_a_failed_attempt_to_replace_it(name):
    found = shapecorr.match("poses/pose0.ply", "poses/pose1.ply", **QUICK)
    found.save(name)
    before = files()
    assert suffers(kill_at_byte(100), lambda: found.save(name))
    assert Path(name).read_bytes() == before[name]
    with pytest.raises(shapecorr.ShapecorrError, match="free space"), full_disk(100):
        found.save(name)
    assert files() == before


def test_a_full_disk_costs_training_neither_its_checkpoint_nor_a_broken_cache():
    def stop_at_step_3(stage, done, remark):
        if remark.startswith("step 3"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        shapecorr.train("poses", output="out/model", steps=4, progress=stop_at_step_3)
    before = files()
    shapecorr.cache(clear=True)
    with (
        pytest.warns(shapecorr.ShapecorrWarning, match="cannot hold"),
        pytest.raises(shapecorr.ShapecorrError, match="free space"),
        full_disk(10_000),
    ):
        shapecorr.train("poses", output="out/model", resume=True)
    assert (files(), files("cache")) == (before, {})
    assert shapecorr.train("poses", output="out/model", resume=True).steps == 4


def test_a_folder_whose_draft_another_writer_cleared_is_not_passed_off_as_whole():
    with pytest.raises(shapecorr.ShapecorrError, match="nothing else"), whole_file("out") as draft:
        write_whole(draft / "first", "a")
        with contextlib.suppress(KeyboardInterrupt), whole_file("out"):
            raise KeyboardInterrupt
        write_whole(draft / "second", "b")
    assert not Path("out").exists()
