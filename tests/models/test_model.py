import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import save_file
from torch.testing import assert_close

from shapecorr.errors import InputError
from shapecorr.formats.tensors import read_tensors, write_tensors
from shapecorr.models.atlas import Atlas
from shapecorr.models.model import (
    FORMAT_VERSION,
    KIND,
    SampleModel,
    VertexModel,
    load_model,
    save_model,
)
from shapecorr.models.multiscale import MultiscaleNet
from shapecorr.models.vertex_inputs import Recipe
from shapecorr.models.vertex_network import VertexNet
from shapecorr.shape import Shape
from tests import shapes

REFERENCE = Shape(*shapes.creature(resolution=2), name="private/folder/reference.ply")
LABELS = len(REFERENCE.vertices)


def vertex_model():
    torch.manual_seed(0)
    network = VertexNet(LABELS, widths=(8, 8, 16), kernels=3)
    return VertexModel(network, REFERENCE, Recipe(neighbors=10), {"steps": 7})


def sample_model():
    torch.manual_seed(0)
    sizes = [(LABELS, 3), (LABELS, 3), LABELS, (LABELS, LABELS), (LABELS, 8), (0, 8)]
    atlas = Atlas(*(np.random.default_rng(0).random(size, np.float32) for size in sizes))
    network = MultiscaleNet(LABELS, widths=(8, 8, 16), bottom_blocks=1)
    return SampleModel(network, REFERENCE, atlas, {"steps": 7})


@pytest.fixture
def path(tmp_path):
    save_model(vertex_model(), tmp_path / "model.safetensors")
    return tmp_path / "model.safetensors"


@pytest.mark.parametrize("build", [vertex_model, sample_model])
def test_a_model_comes_back_whole(path, build):
    model = build()
    save_model(model, path)
    loaded = load_model(path)
    assert type(loaded) is type(model)
    assert loaded.reference.fingerprint == REFERENCE.fingerprint
    assert loaded.training == model.training
    assert loaded.network.configuration == model.network.configuration
    # Weights are stored in half precision.
    assert_close(loaded.network.state_dict(), model.network.state_dict(), rtol=1e-3, atol=1e-6)
    if isinstance(model, VertexModel):
        assert loaded.recipe == Recipe(neighbors=10)
    else:
        assert_array_equal(loaded.atlas.coordinates, model.atlas.coordinates)
        assert_allclose(loaded.atlas.distances, model.atlas.distances, atol=1e-3)
        assert loaded.atlas.twins.shape == (0, 8)


def test_a_model_does_not_tell_where_its_data_was_kept(path):
    assert load_model(path).reference.name == "reference.ply"
    assert b"private" not in path.read_bytes()


DAMAGE = {
    "empty": lambda data: b"",
    "text": lambda data: b"These are not the weights.",
    "cut in the header": lambda data: data[:100],
    "cut in the weights": lambda data: data[:-100],
    "a flipped bit": lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:],
    "an edited recipe": lambda data: data.replace(b"0.06", b"0.07", 1),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_model_is_refused(path, damage):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=r"model\.safetensors: is damaged"):
        load_model(path)


def test_other_files_are_refused(path):
    with pytest.raises(InputError, match="no such model file"):
        load_model(path.with_name("missing"))
    save_file({"weight": np.ones(3)}, path)
    with pytest.raises(InputError, match="is not a shapecorr model"):
        load_model(path)


@pytest.mark.parametrize(
    ("version", "changes", "message"),
    [
        (FORMAT_VERSION + 1, {}, "has format version 2, .* Upgrade shapecorr"),
        (
            FORMAT_VERSION,
            {"recipe": {"version": 99, "novel": 1}},
            "newer release. Upgrade",
        ),
        (FORMAT_VERSION, {"arch": "novel"}, "newer release. Upgrade"),
        (FORMAT_VERSION, {"configuration": {"labels": 10**12}}, "parts do not fit together"),
        (FORMAT_VERSION, {"configuration": None}, "parts do not fit together"),
    ],
)
def test_a_newer_or_inconsistent_model_is_refused(path, version, changes, message):
    description, arrays = read_tensors(path, KIND, FORMAT_VERSION)
    write_tensors(path, KIND, version, description | changes, arrays)
    with pytest.raises(InputError, match=message):
        load_model(path)
