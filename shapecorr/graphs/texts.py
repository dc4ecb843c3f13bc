"""20 Newsgroups as signals on a graph of words (Defferrard et al. 2016)."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import torch
from torch import nn

from shapecorr.arrays import IntArray
from shapecorr.core.graph import Graph
from shapecorr.errors import InputError
from shapecorr.formats.graph_data.newsgroups import Post, read_newsgroups
from shapecorr.graphs.bag_of_words import Vocabulary, own_words, unit_rows
from shapecorr.graphs.layout import Layout
from shapecorr.graphs.neighbor_graphs import (
    approximate_neighbor_graph,
    nearest_neighbor_graph,
    random_graph,
    sparse_neighbor_graph,
)
from shapecorr.graphs.signal_experiment import SignalExperiment
from shapecorr.graphs.signal_networks import SharedGraphNetwork, fully_connected
from shapecorr.graphs.signal_training import Examples, Pace
from shapecorr.graphs.text_baselines import naive_bayes, squared_hinge
from shapecorr.graphs.word_embeddings import word_embeddings

NEIGHBORS = 16
TERMS = 5, 5
DROPOUT = 0.5
FEWEST_WORDS = 5  # a post with fewer is left out of every split, as by the authors
VALIDATION_SHARE = 0.05  # the last of each group's training posts

# All of these were chosen on the validation posts.
SIGNAL_LENGTH = 10.0  # for the graph network, whose biases would drown a signal of length one
LINEAR_PACE = Pace(epochs=10, batch=100, rate=1e-2)
PACES = {
    "chebnet": Pace(epochs=2, batch=16, rate=2e-4),
    "dense": Pace(epochs=3, batch=100, rate=1e-3),
    "softmax": LINEAR_PACE,
    "svm": replace(LINEAR_PACE, loss=squared_hinge),
    "bayes": LINEAR_PACE,
}


class Document(NamedTuple):
    group: str
    words: IntArray


def text_experiment(
    folder: Path, arch: str, layers: str | None, graph: str, device: torch.device
) -> SignalExperiment:
    convolves = arch == "chebnet"
    layout = Layout.parse(layers or ("GC32" if convolves else "FC2500"), convolves=convolves)
    known, unseen = read_newsgroups(folder)
    groups = sorted({post.group for post in known + unseen})
    posts = *_hold_out(known), unseen
    vocabulary = Vocabulary.of([own_words(post.text) for post in posts[0]])
    splits = [_documents(each, vocabulary) for each in posts]
    if not all(splits) or len(vocabulary.numbers) <= NEIGHBORS:
        raise InputError(f"{folder}: holds too little text. Download 20 Newsgroups again.")
    length = SIGNAL_LENGTH if convolves else 1
    train, validation, test = (
        Examples(
            torch.from_numpy((vocabulary.bags([each.words for each in split]) * length).toarray()),
            torch.tensor([groups.index(each.group) for each in split]),
        )
        for split in splits
    )

    def build() -> nn.Module:
        if arch == "bayes":
            return naive_bayes(train, len(groups))
        if not convolves:
            hidden = layout.hidden if arch == "dense" else ()
            return fully_connected((len(vocabulary.numbers), *hidden), len(groups), DROPOUT)
        edges = _word_graph(graph, [each.words for each in splits[0]], vocabulary).to(device)
        return SharedGraphNetwork(
            arch, layout, edges, None, terms=TERMS, classes=len(groups), dropout=DROPOUT
        )

    return SignalExperiment(train, validation, test, build, PACES[arch], device)


def _hold_out(posts: Sequence[Post]) -> tuple[list[Post], list[Post]]:
    """Names are serial numbers, so the last posts are the nearest in time to the test posts."""
    train, validation = [], []
    for _, members in groupby(posts, key=lambda post: post.group):
        in_order = sorted(members, key=lambda post: (len(post.name), post.name))
        cut = int(len(in_order) * (1 - VALIDATION_SHARE))
        train += in_order[:cut]
        validation += in_order[cut:]
    return train, validation


def _documents(posts: Sequence[Post], vocabulary: Vocabulary) -> list[Document]:
    documents = (Document(post.group, vocabulary.encode(own_words(post.text))) for post in posts)
    return [document for document in documents if len(document.words) >= FEWEST_WORDS]


def _word_graph(kind: str, documents: Sequence[IntArray], vocabulary: Vocabulary) -> Graph:
    words = len(vocabulary.numbers)
    if kind == "random":
        return random_graph(words, NEIGHBORS)
    if kind == "bag-of-words":  # a word is the list of the documents that use it
        return sparse_neighbor_graph(unit_rows(vocabulary.bags(documents).T.tocsr()), NEIGHBORS)
    join = approximate_neighbor_graph if kind == "approximate" else nearest_neighbor_graph
    return join(word_embeddings(documents, words), NEIGHBORS)
