"""Two shapes in, a soft match out: attention within each, then rounds of votes between them.

Attention is a patch operator whose patch is the whole shape and whose weights depend on content.
Each head also averages the directions to what it attends to, and the cross products of those
tell left from right. The tokens of both shapes are stacked, the source's first.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from shapecorr.models.operations import NUMPY, Array, Operations
from shapecorr.models.pair.tokens import RELATIONS, Tokens
from shapecorr.models.pair.votes import VOTES, coupling, votes

HEADS, ENCODER_BLOCKS = 4, 4
DIRECTIONS = 8  # pairs of tangent vectors that a block compares

Pair = tuple[Tokens, Tokens]


class Encoded(NamedTuple):
    """All that does not depend on the hints."""

    pair: Pair
    biases: tuple[Array, Array]  # (HEADS, n, n), of the rounds' attention
    features: Array  # (n + m, c)


class Belief(NamedTuple):
    forward: Array  # (n, m + 1), log probabilities of each match, and lastly of none
    backward: Array  # (m, n + 1)
    trust: Array = None  # (n + m,), the log odds that the belief before this one was right there


class PairNetwork:
    """Over the weights of a `PairModule`, in either library's arrays."""

    def __init__(self, weights: Mapping[str, Array], ops: Operations = NUMPY) -> None:
        self.weights, self.ops = weights, ops

    def encode(self, pair: Pair) -> Encoded:
        ops = self.ops
        x = ops.single(self._mlp("embed", ops.concatenate([each.scalars for each in pair])))
        for block in range(ENCODER_BLOCKS):
            name = f"encoder.{block}"
            x = self._block(name, x, pair, self._biases(name, pair))
        return Encoded(pair, self._biases("round", pair), x)

    def opening(self, encoded: Encoded, prior: Array = 0) -> Belief:
        """From each token's own features. `prior` (n, m) is added to the log odds of each match."""
        return self._belief(self.ops.standardize(encoded.features), encoded.pair, prior)

    def rounds(self, encoded: Encoded, belief: Belief, pinned: Array) -> Iterator[Belief]:
        """Without end. `pinned` (n, m) is as `hints.pin_conflict` gives it."""
        ops, pair, count = self.ops, encoded.pair, len(belief.forward)
        state = ops.standardize(encoded.features)
        hints = ops.constant(ops.concatenate([pinned[None], 0 * pinned[None] + 1]))  # and a bias
        while True:
            forward, backward = (ops.exp(ops.single(ops.constant(b[:, :-1]))) for b in belief[:2])
            consistency = votes(coupling(forward, backward, *pair), *pair, ops)
            consistency = ops.concatenate([consistency, hints])

            values = self._linear("values", state)
            transposed = ops.constant(backward.T.reshape(-1)).reshape(
                forward.shape
            )  # in memory too
            messages = [
                self._messages(
                    forward, (consistency * ops.constant(forward)).sum(2), values[count:]
                ),
                self._messages(backward, (consistency * transposed).sum(1), values[:count]),
            ]
            update = self._mlp("listen", ops.concatenate([state, ops.concatenate(messages)], 1))
            state = self._block("round", encoded.features + update, pair, encoded.biases)
            state = ops.standardize(state)

            belief = self._belief(state, pair, self._weighed(consistency))
            belief = belief._replace(trust=ops.single(self._mlp("trust", state))[:, 0])
            yield belief

    def _messages(self, match: Array, support: Array, values: Array) -> Array:
        """What each token learns from where it is matched, and from the votes (v, n) for that."""
        totals = match.sum(1)[:, None], 3 * (match * match).sum(1)[:, None] ** 0.5
        return self.ops.concatenate([match @ values, support.T, *totals], 1)

    def _weighed(self, consistency: Array) -> Array:
        weights, flat = self.weights, consistency.reshape(VOTES + 2, -1)
        hidden = self.ops.relu(weights["tally.0.weight"] @ flat)
        scores = weights["tally.1.weight"] @ hidden + weights["tally.2.weight"] @ flat
        return 2 * self.ops.single(scores).reshape(consistency.shape[1:])

    def _belief(self, state: Array, pair: Pair, support: Array) -> Belief:
        ops, count = self.ops, len(pair[0].masses)
        keys, none = self._linear("keys", state), 4 * ops.single(self._linear("none", state))
        scores = 0.25 * ops.single(keys[:count] @ keys[count:].T) + support
        return Belief(
            ops.log_softmax(ops.concatenate([scores, none[:count]], 1)),
            ops.log_softmax(ops.concatenate([scores.T, none[count:]], 1)),
        )

    def _biases(self, name: str, pair: Pair) -> tuple[Array, Array]:
        weights = self.weights[f"{name}.bias.weight"]
        ours, theirs = (
            (weights @ each.relations.reshape(RELATIONS, -1)).reshape(HEADS, *each.distances.shape)
            for each in pair
        )
        return ours, theirs

    def _block(self, name: str, x: Array, pair: Pair, biases: tuple[Array, Array]) -> Array:
        ops, count, state = self.ops, len(pair[0].masses), self.ops.standardize(x)
        projected = self._linear(f"{name}.attend", state)
        mixed, offsets = (
            ops.concatenate(both)
            for both in zip(
                self._attention(projected[:count], pair[0], biases[0]),
                self._attention(projected[count:], pair[1], biases[1]),
                strict=True,
            )
        )
        heights = offsets[:, 6:].reshape(len(x), -1)
        angles = self._angles(name, state, offsets[:, :6].reshape(len(x), 2, -1), pair)
        x = x + self._linear(f"{name}.merge", ops.concatenate([mixed, heights, angles], 1))
        return x + self._mlp(f"{name}.feed", ops.standardize(x))

    def _attention(self, projected: Array, tokens: Tokens, bias: Array) -> tuple[Array, Array]:
        """The mean of the values (n, c), and of the offsets (n, 8, HEADS), under each head."""
        count = len(projected)
        queries, keys, values = projected.reshape(count, 3, HEADS, -1).swapaxes(0, 2).swapaxes(0, 1)
        weights = self.ops.softmax((0.2 * queries) @ keys.mT + bias)
        mixed = (weights @ values).swapaxes(0, 1).reshape(count, -1)
        return mixed, (weights.swapaxes(0, 1) @ tokens.offsets).mT

    def _angles(self, name: str, state: Array, attended: Array, pair: Pair) -> Array:
        """Dot and cross products among tangent vectors, which no choice of basis changes."""
        ops, weights = self.ops, self.weights
        own = ops.concatenate([each.vectors for each in pair])
        vectors = ops.concatenate([2 * attended, own], 2)
        vectors = vectors * (1 + self._linear(f"{name}.gate", state))[:, None]
        vectors = ops.single(vectors @ weights[f"{name}.vectors.weight"].T)
        axes = ops.concatenate([each.axes for each in pair]) @ weights[f"{name}.axes.weight"].T
        ax, ay = vectors[:, 0, :DIRECTIONS], vectors[:, 1, :DIRECTIONS]
        bx, by = vectors[:, 0, DIRECTIONS:], vectors[:, 1, DIRECTIONS:]
        cx, cy, dx, dy = ax * bx - ay * by, ax * by + ay * bx, axes[:, 0], axes[:, 1]
        products = ax * bx + ay * by, ax * by - ay * bx, cx * dx + cy * dy, cx * dy - cy * dx
        return ops.asinh(6 * ops.concatenate([*products, ax * ax + ay * ay], 1))

    def _mlp(self, name: str, x: Array) -> Array:
        return self._linear(f"{name}.1", self.ops.silu(self._linear(f"{name}.0", x)))

    def _linear(self, name: str, x: Array) -> Array:
        return self.ops.linear(x, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])
