"""Tiny data sets in the standard files, whose classes are easy to learn."""

import gzip
import io
import pickle
import struct
import tarfile
from collections import defaultdict

import numpy as np
from scipy.sparse import csr_matrix

# Two triangles joined at c and d. Only the features of a and f say anything, and g is isolated.
TABLES = {
    "features": "node,red,blue\na,1.5,0\nb,0,0\nc,0,0\nd,0,0\ne,0,0\nf,0,2\ng,1.5,0\n",
    "edges": "source,target,weight\na,b,1\nb,c,1\nc,a,1\nc,d,0.1\nd,e,1\ne,f,1\nf,d,1\n",
    "labels": "node,label,split\na,left,train\nf,right,train\nb,left,test\ne,right,test\n",
}


def write_tables(folder, **changed):
    for name, text in (TABLES | changed).items():
        (folder / f"{name}.csv").write_bytes(text.encode())
    return folder


def write_planetoid(folder, **changed):
    """Even nodes are one class and odd ones the other. Node 7 has no features, as in CiteSeer."""
    test = [9, 6, 8]
    classes = np.eye(2)[np.arange(10) % 2]
    features = np.repeat(classes, 2, axis=1) * np.arange(1, 11)[:, None]
    parts = {
        "graph": defaultdict(list, {node: [(node + 2) % 10] * 2 for node in range(10)}),
        "allx": csr_matrix(features[:6]),
        "ally": classes[:6],
        "y": classes[:4],
        "tx": csr_matrix(features[test]),
        "ty": classes[test],
    }
    for part, content in (parts | changed).items():
        (folder / f"ind.cora.{part}").write_bytes(pickle.dumps(content, protocol=2))
    (folder / "ind.cora.test.index").write_text("".join(f"{node}\n" for node in test))
    return folder


def idx(values):
    return (
        struct.pack(f">{1 + values.ndim}I", 0x800 + values.ndim, *values.shape) + values.tobytes()
    )


def write_mnist(folder):
    """A 0 is a faint square, and a 1 a bright bar. The test files are not compressed."""
    for split, count in (("train", 24), ("t10k", 4)):
        labels = np.arange(count, dtype=np.uint8) % 2
        images = np.random.default_rng(count).integers(10, size=(count, 28, 28), dtype=np.uint8)
        images[labels == 0, 4:24, 4:24] += 60
        images[labels == 1, 2:26, 11:17] += 240
        for name, values in (("images-idx3", images), ("labels-idx1", labels)):
            path = folder / f"{split}-{name}-ubyte"
            if split == "train":
                path.with_suffix(".gz").write_bytes(gzip.compress(idx(values), mtime=0))
            else:
                path.write_bytes(idx(values))
    return folder


def newsgroup_posts():
    """Each group has twelve words of its own."""
    random = np.random.default_rng(0)
    for split, count in (("train", 12), ("test", 3)):
        for group in ("cats", "dogs"):
            for number in range(count):
                words = " ".join(group + letter for letter in random.choice([*"abcdefghijkl"], 20))
                yield f"20news-bydate-{split}/{group}/{number}", f"From: \xe9\n\n{words}\n"


def write_newsgroups(folder):
    with tarfile.open(folder / "20news-bydate.tar.gz", "w:gz") as archive:
        for name, text in newsgroup_posts():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode("latin-1")))
    return folder
