"""Planetoid, MNIST and 20 Newsgroups; and damage to these and to a user's tables."""

import gzip
import random
import struct
from functools import partial

import numpy as np
import pytest

from shapecorr import ShapecorrError
from shapecorr.formats.graph_data import newsgroups
from shapecorr.formats.graph_data.graph_tables import read_graph_tables
from shapecorr.formats.graph_data.idx import read_mnist
from shapecorr.formats.graph_data.newsgroups import read_newsgroups
from shapecorr.formats.graph_data.planetoid import read_planetoid
from tests.graphs import samples

KINDS = {
    "planetoid": (samples.write_planetoid, partial(read_planetoid, name="cora")),
    "mnist": (samples.write_mnist, lambda at: [read_mnist(at, s) for s in ("train", "t10k")]),
    "newsgroups": (samples.write_newsgroups, read_newsgroups),
    "tables": (samples.write_tables, read_graph_tables),
}


def test_planetoid_puts_test_rows_where_the_unsorted_index_says(tmp_path):
    graph = read_planetoid(samples.write_planetoid(tmp_path), "cora")
    assert graph.features.max(axis=1).toarray().ravel().tolist() == [1, 2, 3, 4, 5, 6, 7, 0, 9, 10]
    assert graph.labels.tolist() == [0, 1, 0, 1, 0, 1, 0, -1, 0, 1]
    splits = [split.tolist() for split in (graph.train, graph.validation, graph.test)]
    assert splits == [[0, 1, 2, 3], [4, 5], [9, 6, 8]]


def test_a_pickle_cannot_run_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    with pytest.raises(ShapecorrError, match=r"ind\.cora\.allx.*open, which is not data"):
        read_planetoid(samples.write_planetoid(tmp_path, allx=Trap()), "cora")
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        ({"graph": {0: [1], 1: [77]}}, "graph.*names node 77"),
        ({"graph": dict.fromkeys(range(4000), [0] * 4000)}, "graph.*over 10,000,000 edges"),
        ({"ally": np.eye(2)}, "ally.*size differs"),
        ({"ty": np.full((3, 2), np.nan)}, "ty.*not finite"),
        ({"y": np.array([None])}, r"cora\.y: is damaged"),
    ],
)
def test_planetoid_files_that_make_no_sense_are_named(tmp_path, changed, cause):
    with pytest.raises(ShapecorrError, match=cause):
        read_planetoid(samples.write_planetoid(tmp_path, **changed), "cora")


def test_a_pickle_cannot_claim_billions_of_objects(tmp_path):
    (samples.write_planetoid(tmp_path) / "ind.cora.graph").write_bytes(
        b"\x80\x02}r\xff\xff\xff\x7f."
    )
    with pytest.raises(ShapecorrError, match="more objects than it has"):
        read_planetoid(tmp_path, "cora")


@pytest.mark.parametrize("split", ["train", "t10k"])
def test_mnist_is_read_row_by_row(tmp_path, split):
    images, labels = read_mnist(samples.write_mnist(tmp_path), split)
    assert labels[:4].tolist() == [0, 1, 0, 1]
    assert np.argwhere(images[1] > 200)[[0, -1]].tolist() == [[2, 11], [25, 16]]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("images-idx3", struct.pack(">4I", 0x803, 2**32 - 1, 28, 28), "declares over"),
        ("images-idx3", samples.idx(np.zeros((4, 9, 9), np.uint8)), "no 28 x 28 images"),
        ("labels-idx1", samples.idx(np.zeros(3, np.uint8)), "one digit for each image"),
        ("labels-idx1", samples.idx(np.zeros(4, np.uint8)) + b"more", "length differs"),
    ],
    ids=["huge", "other size", "too few", "too long"],
)
def test_mnist_files_that_make_no_sense_are_named(tmp_path, name, content, cause):
    (samples.write_mnist(tmp_path) / f"t10k-{name}-ubyte").write_bytes(content)
    with pytest.raises(ShapecorrError, match=f"{name}.*{cause}"):
        read_mnist(tmp_path, "t10k")


def test_newsgroups_are_the_same_packed_or_unpacked(tmp_path):
    packed = read_newsgroups(samples.write_newsgroups(tmp_path))
    for name, text in samples.newsgroup_posts():
        path = tmp_path / "unpacked" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode("latin-1"))
    assert read_newsgroups(tmp_path / "unpacked") == packed
    assert [len(split) for split in packed] == [24, 6]
    assert packed[1][-1][:2] == ("dogs", "2") and packed[1][-1].text.startswith("From: \xe9")


def test_an_archive_cannot_expand_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(newsgroups, "MOST_BYTES", 1 << 20)
    (tmp_path / newsgroups.ARCHIVE).write_bytes(gzip.compress(bytes(2 << 20)))
    with pytest.raises(ShapecorrError, match="over 1 MiB"):
        read_newsgroups(tmp_path)


@pytest.mark.parametrize("kind", KINDS)
def test_a_missing_or_empty_file_is_named(tmp_path, kind):
    write, read = KINDS[kind]
    for path in sorted(write(tmp_path).iterdir()):
        content = path.read_bytes()
        for spoil in (partial(path.write_bytes, b""), path.unlink):
            spoil()
            with pytest.raises(ShapecorrError, match=path.name):
                read(tmp_path)
        path.write_bytes(content)


@pytest.mark.parametrize("kind", KINDS)
def test_random_damage_is_read_or_refused_with_a_message(tmp_path, kind):
    write, read = KINDS[kind]
    paths, dice, refused = sorted(write(tmp_path).iterdir()), random.Random(0), 0
    for _ in range(100):
        path = dice.choice(paths)
        content = path.read_bytes()
        start = dice.randrange(min(len(content), dice.choice([20, 1000])))
        stop = start + dice.choice([0, 1, 1, 4, len(content)])
        path.write_bytes(content[:start] + dice.randbytes(dice.randrange(3)) + content[stop:])
        try:
            read(tmp_path)
        except ShapecorrError as error:
            assert str(tmp_path) in str(error)
            refused += 1
        path.write_bytes(content)
    assert refused > 50
