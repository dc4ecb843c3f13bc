import numpy as np
import pytest
from safetensors.numpy import save_file

from shapecorr.errors import InputError
from shapecorr.formats.tensors import read_tensors, write_tensors

DESCRIPTION = {"name": "Zoë", "widths": [48, 80]}
ARRAYS = {
    "transposed": np.arange(6, dtype=np.float32).reshape(2, 3).T,
    "empty": np.empty((0, 3), np.int64),
    "scalar": np.array(2.5, np.float16),
}


@pytest.fixture
def path(tmp_path):
    write_tensors(tmp_path / "net.safetensors", "model", 2, DESCRIPTION, ARRAYS)
    return tmp_path / "net.safetensors"


@pytest.mark.parametrize("newest_version", [2, 3])
def test_round_trip(path, newest_version):
    description, arrays = read_tensors(path, "model", newest_version)
    assert description == DESCRIPTION
    assert arrays.keys() == ARRAYS.keys()
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(arrays[name], array, strict=True)


def test_a_newer_format_asks_for_an_upgrade(path):
    with pytest.raises(InputError, match=r"version 2, .* up to 1\. Upgrade"):
        read_tensors(path, "model", 1)


def test_other_files_are_told_apart(path):
    with pytest.raises(InputError, match="is not a shapecorr checkpoint"):
        read_tensors(path, "checkpoint", 2)
    save_file({"weight": np.zeros(3)}, path)
    with pytest.raises(InputError, match="is not a shapecorr model"):
        read_tensors(path, "model", 2)
    with pytest.raises(InputError, match="no such model file"):
        read_tensors(path.with_name("absent"), "model", 2)
    with pytest.raises(InputError, match="cannot be read"):
        read_tensors(path.with_name("x" * 300), "model", 2)


def test_cuts_and_changed_contents_are_noticed(path):
    whole = path.read_bytes()
    changed = [whole[:-1] + bytes([whole[-1] ^ 1]), whole.replace(b"[48, 80]", b"[48, 81]")]
    for content in [*changed, *(whole[:end] for end in range(0, len(whole), 7))]:
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"net\.safetensors: is damaged"):
            read_tensors(path, "model", 2)
