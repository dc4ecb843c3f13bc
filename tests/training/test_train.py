from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy.spatial import KDTree
from torch.testing import assert_close

import shapecorr
from shapecorr import InputError, load_model
from shapecorr.models.multiscale import MultiscaleNet
from shapecorr.models.vertex_inputs import as_inputs, stored_features
from shapecorr.models.vertex_network import VertexNet
from shapecorr.training import loop, multiscale_task, vertex_design
from shapecorr.training.multiscale_task import MultiscaleTask
from shapecorr.training.task import Turn
from shapecorr.training.vertex_design import Design
from shapecorr.training.vertex_task import VertexTask
from shapecorr.workflows import train as workflow
from tests import shapes
from tests.training.quick import small_resamplings

pytestmark = pytest.mark.usefixtures("no_doubles_on_the_device")

CPU = torch.device("cpu")
NAN_LOSS = torch.tensor(np.nan, requires_grad=True)


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """Time passes only when a test says so, however busy the machine is."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(loop, "time", clock)
    monkeypatch.setattr(workflow, "time", clock)
    return clock


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(multiscale_task, "USES", 1)
    monkeypatch.setattr(multiscale_task, "FIRST_WINDOW", 1)
    monkeypatch.setattr(MultiscaleTask, "schedule", MultiscaleTask.schedule._replace(batch=1))


@pytest.fixture
def narrow_networks(monkeypatch):
    """Training is the same at any width, and a narrow network takes less time."""
    monkeypatch.setitem(VertexNet.__init__.__kwdefaults__, "widths", (32, 32, 32, 48))
    small = {"widths": (16, 24, 32), "blocks_down": (1, 1), "blocks_up": (1, 1), "bottom_blocks": 1}
    for name, value in small.items():
        monkeypatch.setitem(MultiscaleNet.__init__.__kwdefaults__, name, value)


@pytest.fixture
def train(poses, clock, narrow_networks):
    """Train into `name`, each step taking `seconds`; interrupt after `stop` steps of this call."""

    def train(name="model", *, seconds=0, stop=None, **options):
        train.shares = []

        def progress(stage, done, remark):
            if stage == "training":
                train.shares.append(done)
                if len(train.shares) == stop:
                    raise KeyboardInterrupt
                clock.now += seconds

        output = poses.parent / name
        return shapecorr.train(poses, output=output, device="cpu", progress=progress, **options)

    return train


def weights(trained):
    return load_model(trained.model).network.state_dict()


@pytest.mark.parametrize(("arch", "steps"), [("monet", 90), ("gcnn", 90), ("acnn", 150)])
def test_a_vertex_network_learns_to_label_a_new_pose(poses, train, arch, steps, monkeypatch):
    # Making resamplings of 20 shapes would take most of the time, and has tests of its own.
    monkeypatch.setattr(vertex_design, "Design", partial(Design, resampled=False))
    shapes.write_poses(poses, 20, resolution=5)
    trained = train(arch=arch, steps=steps)
    model = load_model(trained.model)
    mesh, new_index = shapes.shuffled(shapes.moved(shapes.creature(pose=19, resolution=5)))
    features = stored_features(shapecorr.Shape(*mesh), model.recipe)
    labels, _ = model.network.label(as_inputs(features, CPU))
    assert np.mean(labels[new_index] == np.arange(len(labels))) > 0.5
    assert trained.validation_error < 10
    assert model.training["validation_error"] == trained.validation_error


@pytest.mark.parametrize("arch", ["monet", "gcnn", "acnn"])
def test_a_collection_of_unlike_meshes_is_learned_from_resamplings_alone(tmp_path, arch):
    for pose, resolution in enumerate([5, 6, 7]):
        shapes.write_ply(tmp_path / f"{pose}.ply", *shapes.creature(pose, resolution))
        spheres = (shapes.icosphere(each).vertices for each in (resolution, 5))
        np.savetxt(tmp_path / f"{pose}.vts", KDTree(next(spheres)).query(*spheres)[1] + 1, "%d")
    collection = workflow.open_collection(tmp_path)
    torch.manual_seed(0)
    with small_resamplings():
        task = VertexTask(arch, replace(collection, validation=collection.train), 0, CPU)
    network, untrained = task.model.network, task.validate()
    assert (network.labels, len(network.layers)) == (0, 3)
    optimizer = loop.Muon(network, task.schedule.plain, 0, torch.float32)
    for step in range(12):
        task.loss(network, Turn(step, 0, 1)).backward()
        optimizer.step(task.schedule.rate)
    assert task.validate() < 0.7 * untrained


def test_the_sampled_softmax_estimates_the_whole_one(poses):
    task = VertexTask("monet", workflow.open_collection(poses), 0, CPU)
    example, network, losses = task._example(poses / "pose1.ply"), task.model.network, []
    for wrong_labels in (60, 252):
        task.design = task.design._replace(rows=30, wrong_labels=wrong_labels)
        losses.append(task._vertex_loss(network, example, np.random.default_rng(0)).item())
    assert losses[0] == pytest.approx(losses[1], abs=0.1)  # unweighted, it would be lower by 1
    assert losses[1] == pytest.approx(np.log(252), abs=0.3)


def test_multiscale_learns_from_meshes_of_their_own_order(tmp_path):
    for pose in range(2):
        mesh, new_index = shapes.shuffled(shapes.creature(pose), seed=pose)
        shapes.write_ply(tmp_path / f"{pose}.ply", *mesh)
        np.savetxt(tmp_path / f"{pose}.vts", new_index + 1, "%d")
    np.savetxt(tmp_path / "mirror.txt", np.arange(len(new_index)), "%d")
    collection = workflow.open_collection(tmp_path)
    torch.manual_seed(0)
    task = MultiscaleTask(collection, 0, CPU)
    optimizer = loop.Muon(task.model.network, task.schedule.plain, 0, torch.float32)
    task.held_out, losses = [task._variant(0)], []
    untrained = task.validate()
    for _ in range(12):
        losses.append(task.loss(task.model.network, Turn(0, 0, 1)))
        losses[-1].backward()
        optimizer.step(task.schedule.rate)
    assert losses[-1] < losses[0] - 1
    assert task.validate() < 0.8 * untrained


@pytest.mark.parametrize("arch", ["monet", "multiscale"])
def test_a_resumed_run_ends_as_an_uninterrupted_one_does(tmp_path, train, arch):
    whole = train("whole", arch=arch, steps=4)
    with pytest.raises(KeyboardInterrupt):
        train(arch=arch, steps=4, seconds=loop.CHECKPOINT_SECONDS + 1, stop=3)
    assert not (tmp_path / "model").exists()

    resumed = train(arch=arch, resume=True)
    assert train.shares == [0.75, 1]
    assert_close(weights(resumed), weights(whole), rtol=0, atol=0)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "poses", "whole"]


@pytest.mark.parametrize("arch", ["monet", "multiscale"])
def test_the_seed_alone_decides_the_model(train, arch):
    first = weights(train(arch=arch, steps=1, seed=5))
    torch.manual_seed(123)
    state = torch.get_rng_state()
    assert_close(weights(train(arch=arch, steps=1, seed=5)), first, rtol=0, atol=0)
    other = weights(train(arch=arch, steps=1, seed=6))
    assert not torch.equal(other["output.weight"], first["output.weight"])
    assert torch.equal(torch.get_rng_state(), state)


def test_minutes_fit_the_whole_schedule_to_the_budget(train):
    trained = train(minutes=1, seconds=15)
    assert train.shares == [0, 0.25, 0.5, 0.75, 1]
    assert trained.minutes == 1


def test_reading_the_shapes_counts_against_the_budget(poses, clock):
    def progress(stage, done, remark):
        clock.now += 10 if stage in ("computing features", "training") else 0

    trained = shapecorr.train(poses, output=poses.parent / "model", minutes=1, progress=progress)
    assert (trained.minutes, trained.steps) == (1, 3)


def test_a_resumed_run_spends_only_the_rest_of_its_budget(train, clock):
    with pytest.raises(KeyboardInterrupt):
        train(minutes=4, seconds=40, stop=4)
    clock.now += 86_400
    assert train(resume=True, seconds=40).minutes == 4
    assert train.shares == pytest.approx(np.arange(2, 7) / 6)


def test_a_resumed_run_can_be_cut_short(train):
    with pytest.raises(KeyboardInterrupt):
        train(steps=100, seconds=40, stop=5)
    assert train(resume=True, steps=2).steps == 5
    assert train.shares == [1]


def test_a_checkpoint_is_neither_overwritten_nor_used_for_another_run(tmp_path, train):
    with pytest.raises(KeyboardInterrupt):
        train(steps=3, stop=2)
    checkpoint = tmp_path / "model.checkpoint"
    saved = checkpoint.read_bytes()
    for options, message in [
        ({}, "holds an unfinished run. Add --resume"),
        ({"resume": True, "seed": 1}, "another seed"),
        ({"resume": True, "arch": "multiscale"}, "another arch"),
        ({"resume": True, "test": ["pose3"]}, "another collection"),
    ]:
        with pytest.raises(InputError, match=message):
            train(**options)
    assert checkpoint.read_bytes() == saved

    checkpoint.write_bytes(saved[:-100])
    with pytest.raises(InputError, match=r"model\.checkpoint: is damaged"):
        train(resume=True)


def test_resume_starts_a_new_run_but_leaves_a_finished_one(train):
    assert train(steps=1, resume=True).steps == 1
    with pytest.raises(InputError, match="is finished"):
        train(steps=1, resume=True)


def test_a_diverged_run_writes_no_model(tmp_path, train, monkeypatch):
    monkeypatch.setattr(workflow.VertexTask, "loss", lambda *_: NAN_LOSS)
    with pytest.raises(shapecorr.ShapecorrError, match="diverged"):
        train(steps=2)
    assert not (tmp_path / "model").exists()
