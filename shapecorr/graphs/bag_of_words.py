"""Newsgroup posts as signals on their commonest words."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, diags_array

from shapecorr.arrays import FloatArray, IntArray

WORDS = 10_000
WORD = re.compile(r"[a-z]{2,}")
QUOTATION = re.compile(r"^\s*[>|]|^In article|(writes|wrote|says|said):\s*$")
SIGNATURE_RULE = re.compile(r"\n *-{2,} *\n")


def own_words(post: str) -> list[str]:
    """Without the header, quotations and signature, which give the group away by other means."""
    body = post.partition("\n\n")[2]
    parts = SIGNATURE_RULE.split(body)
    lines = "\n".join(parts[:-1] or parts).split("\n")
    return WORD.findall(" ".join(line for line in lines if not QUOTATION.search(line)).lower())


@dataclass(frozen=True)
class Vocabulary:
    numbers: dict[str, int]
    rarity: FloatArray  # (w,), inverse document frequency

    @classmethod
    def of(cls, documents: Sequence[list[str]]) -> Self:
        """The words that most documents use."""
        uses = Counter(word for document in documents for word in dict.fromkeys(document))
        commonest = uses.most_common(WORDS)
        return cls(
            {word: number for number, (word, _) in enumerate(commonest)},
            np.log((1 + len(documents)) / np.array([count for _, count in commonest])),
        )

    def encode(self, document: list[str]) -> IntArray:
        return np.array([self.numbers[word] for word in document if word in self.numbers], np.int64)

    def bags(self, documents: Sequence[IntArray]) -> csr_array:
        """(s, w): log(1 + count) x rarity, in rows of unit length."""
        rows = np.repeat(np.arange(len(documents)), [len(document) for document in documents])
        shape = len(documents), len(self.numbers)
        counts = csr_array((np.ones(len(rows)), (rows, np.concatenate(documents))), shape)
        return unit_rows(counts.log1p() @ diags_array(self.rarity))


def unit_rows(matrix: csr_array) -> csr_array:
    """A row of zeros stays as it is."""
    lengths = np.sqrt(matrix.power(2).sum(axis=1))
    return (diags_array(1 / np.where(lengths > 0, lengths, 1)) @ matrix).astype(np.float32)
