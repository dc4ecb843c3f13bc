from dataclasses import asdict, replace

import numpy as np
import pytest

from shapecorr import InputError, Shape, load_map
from shapecorr.correspondence import of_vertex_map, placed
from tests.shapes import cube, plane

SOURCE, TARGET = Shape(*plane(2), name="a.ply"), Shape(*cube(), name="b.ply")
VERTEX_MAP = [7, -1, 0, 3]


@pytest.fixture
def mapping():
    bare = placed(of_vertex_map(np.array(VERTEX_MAP)), SOURCE, TARGET, "map")
    verdict = {"reliable": True, "reason": "it fits", "mirrored": True, "partial": "target"}
    return replace(bare, confidence=np.array([1, 0, 0.5, 0.25]), method="rigid", **verdict)


@pytest.fixture
def stored(mapping, tmp_path):
    mapping.save(tmp_path / "map.npz")
    return tmp_path / "map.npz"


@pytest.mark.parametrize("name", ["map.npz", "MAP.NPZ"])
def test_npz_keeps_everything(mapping, tmp_path, name):
    mapping.save(tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    np.testing.assert_equal(asdict(load_map(tmp_path / name)), asdict(mapping))


def test_npz_opens_in_plain_numpy(stored):
    with np.load(stored, allow_pickle=False) as entries:
        assert dict(entries)["format_version"] == 2
        assert entries["vertex_map"].tolist() == VERTEX_MAP


def test_text_keeps_the_vertex_map_and_claims_nothing_else(mapping, tmp_path):
    mapping.save(tmp_path / "map.txt")
    loaded = load_map(tmp_path / "map.txt")
    assert loaded.vertex_map.tolist() == VERTEX_MAP
    assert np.isnan(loaded.points).all() and np.isnan(loaded.confidence).all()
    assert not loaded.reliable


def test_summary(mapping):
    assert mapping.summary().items() >= {"vertices": 4, "matched": 3, "mirrored": True}.items()


def test_placing_gives_a_text_map_its_points(mapping):
    matched = [0, 2, 3]
    corners = TARGET.vertices[TARGET.faces[mapping.faces]]
    rebuilt = np.einsum("nc,nci->ni", mapping.barycentric, corners)
    np.testing.assert_array_equal(mapping.points[matched], TARGET.vertices[[7, 0, 3]])
    np.testing.assert_array_equal(rebuilt[matched], mapping.points[matched])
    assert mapping.faces[1] == -1 and np.isnan(mapping.points[1]).all()


def test_placing_on_a_point_cloud_gives_no_faces():
    found = placed(of_vertex_map(np.array(VERTEX_MAP)), SOURCE, Shape(TARGET.vertices), "map")
    assert (found.faces == -1).all()
    np.testing.assert_array_equal(found.points[0], TARGET.vertices[7])


def test_a_map_fits_only_its_own_shapes(mapping):
    assert placed(mapping, SOURCE, TARGET, "map") is mapping
    for other, target in [
        (mapping, Shape(TARGET.vertices + 1e-9, TARGET.faces)),
        (replace(mapping, vertex_map=np.array([8, 0, 0, 0])), TARGET),
        (of_vertex_map(np.array([8, 0, 0, 0])), TARGET),
        (of_vertex_map(np.array([0, 0, 0])), TARGET),
    ]:
        with pytest.raises(InputError, match="map: was made for other shapes"):
            placed(other, SOURCE, target, "map")


def test_unusable_paths_and_text(mapping, tmp_path):
    with pytest.raises(InputError, match=r"a map is a \.txt or \.npz"):
        mapping.save(tmp_path / "map.ply")
    with pytest.raises(InputError, match="no such map file"):
        load_map(tmp_path / "absent.npz")
    (tmp_path / "map.txt").write_text("0\n-2\n")
    with pytest.raises(InputError, match="names vertex -2"):
        load_map(tmp_path / "map.txt")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 3}, "Upgrade shapecorr"),
        ({"vertex_map": np.zeros(4)}, "is damaged"),
        ({"vertex_map": np.full(4, -2)}, "is damaged"),
        ({"points": np.zeros((3, 3))}, "is damaged"),
        ({"reason": np.array([{"needs": "a pickle"}])}, "is damaged"),
    ],
)
def test_foreign_entries(stored, change, cause):
    with np.load(stored) as entries:
        changed = dict(entries) | change
    np.savez(stored, **changed)
    with pytest.raises(InputError, match=cause):
        load_map(stored)


def test_damage_is_refused_or_harmless(mapping, stored):
    whole, random = stored.read_bytes(), np.random.default_rng(0)
    for position in random.integers(len(whole), size=200):
        flipped = bytearray(whole)
        flipped[position] ^= 1 << random.integers(8)
        for content in whole[:position], flipped:
            stored.write_bytes(content)
            try:
                np.testing.assert_equal(asdict(load_map(stored)), asdict(mapping))
            except InputError as error:
                assert "map.npz: is damaged" in str(error)
