import json
import struct
import subprocess
import sys
import tracemalloc

import pytest

from shapecorr import InputError, load
from shapecorr.formats import limits
from shapecorr.formats.meshes import base, gltf_scene
from tests.formats.test_gltf import DOCUMENT, POSITIONS

PLY = (
    "ply\nformat {} 1.0\nelement vertex {}\nproperty float x\nproperty float y\nproperty float z\n"
    "element face {}\nproperty list uchar int vertex_indices\nend_header\n0 0 0\n1 0 0\n0 1 0\n"
)
BILLIONS = 4_000_000_000
# An accessor without a buffer view is all zeros, so this file is valid.
ZEROS = {key: value for key, value in POSITIONS.items() if key != "bufferView"}
HUGE_SCENE = DOCUMENT | {"accessors": [ZEROS | {"count": BILLIONS}, DOCUMENT["accessors"][1]]}
BOASTS = {
    "text.ply": PLY.format("ascii", BILLIONS, 1).encode(),
    "binary.ply": PLY.format("binary_little_endian", BILLIONS, 1).encode(),
    "faces.ply": PLY.format("binary_big_endian", 1, BILLIONS).encode(),
    "a.off": f"OFF\n{BILLIONS} 1 0\n0 0 0\n".encode(),
    "a.stl": bytes(80) + struct.pack("<I", BILLIONS) + bytes(50),
    "a.gltf": json.dumps(HUGE_SCENE).encode(),
}
UNDER_A_CAP = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9,) * 2)
import shapecorr
for path in sys.argv[1:]:
    try:
        shapecorr.load(path)
    except shapecorr.InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_a_claim_of_billions_is_refused_within_4_gb(tmp_path):
    for name, content in BOASTS.items():
        (tmp_path / name).write_bytes(content)
    with (tmp_path / "sparse.obj").open("wb") as file:
        file.truncate(limits.LARGEST_MESH_FILE + 1)
    command = [sys.executable, "-c", UNDER_A_CAP, *BOASTS, "sparse.obj"]
    *said, last = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()
    assert last.startswith("sparse.obj: takes 4.0 GiB, and the limit is 4 GiB")
    for name, message in zip(BOASTS, said, strict=True):
        assert message.startswith(f"{name}: ")
        assert str(BILLIONS) in message.replace(",", "")


@pytest.mark.parametrize(
    ("module", "limit", "value", "message"),
    [
        (limits, "MOST_VERTICES", 11, "claims 12 vertices"),
        (gltf_scene, "MOST_SCENE_PARTS", 2, "2 parts"),
    ],
)
def test_each_use_of_a_mesh_counts(tmp_path, monkeypatch, module, limit, value, message):
    thrice = DOCUMENT | {"scenes": [{"nodes": [0, 1, 2]}], "nodes": [{"mesh": 0}] * 3}
    (path := tmp_path / "a.gltf").write_text(json.dumps(thrice))
    monkeypatch.setattr(module, limit, value + 1)
    assert len(load(path).vertices) == 12
    monkeypatch.setattr(module, limit, value)
    with pytest.raises(InputError, match=message):
        load(path)


def test_nodes_nest_to_any_depth_but_json_does_not(tmp_path):
    chain = [{"children": [node + 1], "translation": [1, 0, 0]} for node in range(1200)]
    (path := tmp_path / "a.gltf").write_text(
        json.dumps(DOCUMENT | {"nodes": [*chain, {"mesh": 0}]})
    )
    assert load(path).vertices[0].tolist() == [1200, 0, 0]
    path.write_text('{"extras": ' + "[" * 100_000)
    with pytest.raises(InputError, match="nested too deeply"):
        load(path)


def glb_header(document, size):
    text = json.dumps(document).encode()
    head = struct.pack("<4s2II4s", b"glTF", 2, size, len(text), b"JSON") + text
    return head + struct.pack("<I4s", size - len(head) - 8, b"BIN\0")


SIZE = 84 + 50 * 20_000_000
HEADERS = {
    "a.ply": PLY.format("binary_little_endian", 60_000_000, 1).encode(),
    "a.off": b"OFF\n# a scan\n60000000 1 0\n" + b"0 0 0\n" * 20_000,
    "a.stl": bytes(80) + struct.pack("<I", 20_000_000),
    "a.glb": glb_header(DOCUMENT | {"accessors": [POSITIONS | {"count": 60_000_000}] * 2}, SIZE),
}


@pytest.mark.parametrize("name", HEADERS)
def test_a_file_over_the_limit_is_refused_from_its_header(tmp_path, name):
    with (tmp_path / name).open("wb") as file:
        file.write(HEADERS[name])
        file.truncate(SIZE)
    tracemalloc.start()
    with pytest.raises(InputError, match="claims 60,000,000 vertices"):
        load(tmp_path / name)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < SIZE / 50


@pytest.mark.parametrize(("name", "row"), [("a.obj", "\nv 0"), ("a.stl", "vertex 0\n")])
def test_text_without_counts_is_counted_before_it_is_parsed(tmp_path, monkeypatch, name, row):
    for module in base, limits:
        monkeypatch.setattr(module, "MOST_VERTICES", 4)
    (tmp_path / name).write_text(5 * row + "\0 is no text" * (name == "a.obj"))
    with pytest.raises(InputError, match="claims 5 vertices"):
        load(tmp_path / name)
