import json
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from shapecorr import load_model
from shapecorr.cli import app
from tests import shapes

VERTICES, FACES = shapes.creature(resolution=5)


@pytest.fixture(autouse=True)
def beside_the_poses(poses, monkeypatch):
    monkeypatch.chdir(poses.parent)


def run(arguments):
    return CliRunner().invoke(app, ["train", *shlex.split(arguments)], catch_exceptions=False)


def files():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def refusal(arguments):
    """Check that the command ends in one message and changes no file; the stages that it began."""
    before = files()
    result = run(arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert files() == before
    *progress, message = result.stderr.splitlines()
    assert message.startswith("error: ")
    return [line.partition(":")[0] for line in progress], message


def test_it_says_what_it_wrote_and_what_to_do_next():
    result = run("poses -o 'new folder/m.safetensors' --steps 2 --test pose[34]")
    assert result.exit_code == 0
    assert result.stdout.startswith("Wrote new folder/m.safetensors: monet, 2 steps on 3 shapes")
    assert result.stdout.splitlines()[-2:] == [
        "  shapecorr match poses/pose3.ply poses/pose0.ply --model 'new folder/m.safetensors'",
        "  shapecorr evaluate poses --model 'new folder/m.safetensors' --test 'pose[34]'",
    ]
    assert "training: 50%" in result.stderr
    assert [path.name for path in Path("new folder").iterdir()] == ["m.safetensors"]


def test_json_is_all_that_it_prints():
    facts = json.loads(run("poses --steps 1 --reference pose2 --json").stdout)
    assert facts["test_shapes"] == ["poses/pose4.ply"]
    assert facts["validation_error"] is None
    assert load_model(facts["model"]).reference.name == "pose2.ply"


def test_without_test_shapes_it_suggests_no_evaluation():
    shapes.write_poses("split/train", 3)
    shapes.write_ply("split/test/other.ply", VERTICES, FACES)
    result = run("split --shapes pose* --steps 1")
    assert result.exit_code == 0
    assert result.stdout.splitlines()[-1].startswith("  shapecorr match split/train/pose2.ply")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing", "missing: no such folder"),
        (".", "holds no meshes"),
        ("poses -o poses", "poses: is a folder"),
        ("poses -o poses/pose4.ply", "is also an input"),
        ("poses -o poses/pose0.ply/model", "cannot be written"),
        ("poses --arch novel", "Choose from: monet, gcnn"),
        ("poses --device novel", "device 'novel' is not available"),
        ("poses --seed -1", "seed must be"),
        ("poses --steps 0", "must be above zero"),
        ("poses --minutes nan", "must be above zero"),
        ("poses --steps 1 --minutes 1", "Give one of them"),
        ("poses --test pose*", "every shape is a test shape"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(arguments, message):
    stages, said = refusal(arguments)
    assert message in said
    assert stages == []


DAMAGE = {
    "is empty": lambda path: path.write_bytes(b""),
    "": lambda path: path.write_bytes(path.read_bytes()[:-100]),
    "PLY": lambda path: path.write_text("Not a mesh."),
    "uses vertex 252": lambda path: shapes.write_ply(path, VERTICES, FACES + 1),
    "has 162 vertices": lambda path: shapes.write_ply(path, *shapes.creature(resolution=4)),
    "other triangles": lambda path: shapes.write_ply(path, *shapes.shuffled((VERTICES, FACES))[0]),
}


@pytest.mark.parametrize("name", ["pose2.ply", "pose4.ply"], ids=["training shape", "test shape"])
@pytest.mark.parametrize("cause", DAMAGE)
def test_a_bad_mesh_is_named_before_any_features_are_computed(name, cause):
    DAMAGE[cause](Path("poses", name))
    stages, said = refusal("poses --steps 1")
    assert said.startswith(f"error: poses/{name}: ")
    assert cause in said
    assert set(stages) <= {"checking shapes"}


@pytest.mark.parametrize("arch", ["monet", "multiscale"])
def test_a_shape_with_no_extent_is_refused_before_training(arch):
    shapes.write_ply("poses/pose2.ply", 0 * VERTICES, FACES)
    stages, said = refusal(f"poses --arch {arch} --steps 2")
    assert "pose2.ply: has no extent" in said
    assert "training" not in stages
