"""What earlier releases wrote. `tools.stored_samples` adds a folder; none is ever changed."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shapecorr
from shapecorr.correspondence import placed
from shapecorr.workflows.train import ARCHITECTURES

HERE = Path(__file__).parent
MODELS, MAPS = sorted(HERE.glob("*/*.safetensors")), sorted(HERE.glob("*/map.npz"))


def name(path):
    return path.relative_to(HERE).as_posix()


def test_every_architecture_has_a_sample():
    assert {model.stem.partition("_")[2] for model in MODELS} == set(ARCHITECTURES)


@pytest.mark.parametrize("model", MODELS, ids=name)
def test_a_stored_model_gives_the_map_that_it_gave(model):
    source = model.with_name("mesh.ply" if model.name.startswith("mesh") else "view.png")
    found = shapecorr.match(source, model.with_name("reference.ply"), model=model, refine=False)
    expected = np.loadtxt(model.with_suffix(".txt"), int)
    assert len(set(expected)) > 10
    assert np.mean(found.vertex_map == expected) > 0.95  # processors round differently


@pytest.mark.parametrize("path", MAPS, ids=name)
def test_a_stored_map_opens_whole_and_still_knows_its_shapes(path):
    source, target = (shapecorr.load(path.with_name(n)) for n in ("mesh.ply", "reference.ply"))
    stored = placed(shapecorr.load_map(path), source, target, path.name)
    with np.load(path) as entries:
        for entry in set(entries) - {"format_version"}:
            assert_array_equal(getattr(stored, entry), entries[entry])
    corners = target.vertices[target.faces[stored.faces]]
    assert_allclose(np.einsum("nc,nci->ni", stored.barycentric, corners), stored.points)
    assert_array_equal(shapecorr.load_map(path.with_suffix(".txt")).vertex_map, stored.vertex_map)
