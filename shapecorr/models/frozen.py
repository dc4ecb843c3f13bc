"""A trained `MultiscaleNet` in NumPy. Importing PyTorch would take longer than a whole match."""

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.formats.tensors import Arrays
from shapecorr.geometry.compiled import compiled
from shapecorr.models.multiscale_inputs import Inputs, Patches


class FrozenNet:
    """Layers go by their names in the network's `state_dict`."""

    def __init__(self, weights: Arrays) -> None:
        self.weights = {name: np.array(a.T, np.float32, order="C") for name, a in weights.items()}

    def __call__(self, inputs: Inputs) -> FloatArray:
        """Label scores (n, labels)."""
        *upper, bottom = inputs.levels
        x, skipped = self._linear("embed.0", upper[0].features), []
        for depth, (level, coarser) in enumerate(zip(upper, inputs.levels[1:], strict=True)):
            skipped.append(x := self._patch_blocks(f"down.{depth}", x, level.patches))
            x = self._linear(f"widen.{depth}", x[: len(coarser.features)])
            x += self._linear(f"embed.{depth + 1}", coarser.features)

        pairs = self._linear("pairs.2", np.maximum(self._linear("pairs.0", inputs.pairs), 0))
        for block in self._numbered("bottom", "norm.weight"):
            x = self._patch_blocks(f"bottom.{block}.local", x, bottom.patches)
            x += self._attention(f"bottom.{block}", x, pairs)

        for depth, level in reversed(list(enumerate(upper))):
            assert level.from_coarser is not None
            x = skipped[depth] + _sums(self._linear(f"narrow.{depth}", x), level.from_coarser)
            x = self._patch_blocks(f"up.{depth}", x, level.patches)
        return self._linear("output", _gelu(self._linear("head.1", self._norm("head.0", x))))

    def _patch_blocks(self, name: str, x: FloatArray, patches: Patches) -> FloatArray:
        for block in self._numbered(f"{name}.norms", "weight"):
            sums = _sums(self._norm(f"{name}.norms.{block}", x), patches)
            matched = self._linear(f"{name}.templates.{block}", sums)
            x = x + self._linear(f"{name}.mixes.{block}", np.maximum(matched, 0, out=matched))
        return x

    def _attention(self, name: str, x: FloatArray, pairs: FloatArray) -> FloatArray:
        projected = self._linear(f"{name}.project", self._norm(f"{name}.norm", x))
        heads = (projected.shape[1] - 3 * x.shape[1]) // pairs.shape[2]
        width = x.shape[1] // heads
        by_head = projected.reshape(len(x), heads, -1).swapaxes(0, 1)
        query, key, value, steer = np.split(by_head, [width, 2 * width, 3 * width], axis=2)
        scores = (query @ key.mT).swapaxes(0, 1) / width**0.5 + steer.swapaxes(0, 1) @ pairs.mT
        # The floor keeps out subnormal numbers, which processors are slow at.
        attention = np.exp(np.maximum(scores - scores.max(axis=2, keepdims=True), -30))
        attention /= attention.sum(axis=2, keepdims=True)
        gathered = (attention.swapaxes(0, 1) @ value).swapaxes(0, 1)
        read = np.concatenate([gathered, attention @ pairs], axis=2)
        return self._linear(f"{name}.mix", read.reshape(len(x), -1))

    def _linear(self, name: str, x: FloatArray) -> FloatArray:
        result = x @ self.weights[f"{name}.weight"]
        result += self.weights[f"{name}.bias"]
        return result

    def _norm(self, name: str, x: FloatArray) -> FloatArray:
        x = x - np.einsum("nc->n", x)[:, None] / x.shape[1]
        x /= np.sqrt(np.einsum("nc,nc->n", x, x) / x.shape[1] + 1e-5)[:, None]
        return x * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def _numbered(self, prefix: str, suffix: str) -> list[int]:
        return [i for i in range(len(self.weights)) if f"{prefix}.{i}.{suffix}" in self.weights]


def _gelu(x: FloatArray) -> FloatArray:
    """The usual approximation, which is within 0.0005 and many times faster than erf."""
    return 0.5 * x * (1 + np.tanh(x * (0.7978846 + 0.0356774 * x * x)))


def _sums(features: FloatArray, patches: Patches) -> FloatArray:
    """(n, kernels * channels)."""
    sums = np.zeros((*patches.weights.shape[:2], features.shape[1]), np.float32)
    _add_neighbors(features, *patches, sums)
    return sums.reshape(len(sums), -1)


@compiled
def _add_neighbors(
    x: FloatArray, neighbors: IntArray, weights: FloatArray, sums: FloatArray
) -> None:
    for row in range(len(neighbors)):
        for k in range(0, neighbors.shape[1] - 3, 4):  # patches come in fours, which is faster
            a, b = neighbors[row, k], neighbors[row, k + 1]
            c, d = neighbors[row, k + 2], neighbors[row, k + 3]
            for kernel in range(weights.shape[1]):
                of_a, of_b = weights[row, kernel, k], weights[row, kernel, k + 1]
                of_c, of_d = weights[row, kernel, k + 2], weights[row, kernel, k + 3]
                for i in range(x.shape[1]):
                    one, other = of_a * x[a, i] + of_b * x[b, i], of_c * x[c, i] + of_d * x[d, i]
                    sums[row, kernel, i] += one + other
