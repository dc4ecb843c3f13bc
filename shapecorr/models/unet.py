"""The network for people: a U-Net of fixed-kernel patch convolutions on a pyramid of samples."""

from collections.abc import Iterator, Mapping

import numpy as np

from shapecorr.models.multiscale_inputs import Inputs, Patches
from shapecorr.models.operations import NUMPY, Array, Operations

HEADS = 4


class UNet:
    """Over the weights of a `MultiscaleNet`, in either library's arrays.

    Going down keeps the leading samples, and going up interpolates. At the bottom, all samples
    attend to each other.
    """

    def __init__(self, weights: Mapping[str, Array], ops: Operations = NUMPY) -> None:
        self.weights, self.ops = weights, ops

    @classmethod
    def in_numpy(cls, weights: Mapping[str, Array]) -> "UNet":
        """Products are quickest with each matrix stored by columns."""
        return cls({name: np.asfortranarray(each, np.float32) for name, each in weights.items()})

    def __call__(self, inputs: Inputs, rows: Array | slice = slice(None)) -> Array:
        """Label scores (r, labels) for the samples `rows`."""
        ops, (*upper, bottom) = self.ops, inputs.levels
        x, skipped = self._linear("embed.0", upper[0].features), []
        for depth, (level, coarser) in enumerate(zip(upper, inputs.levels[1:], strict=True)):
            skipped.append(x := self._convolutions(f"down.{depth}", x, level.patches))
            x = self._linear(f"widen.{depth}", x[: len(coarser.features)])
            x = x + self._linear(f"embed.{depth + 1}", coarser.features)

        pairs = self._linear("pairs.2", ops.relu(self._linear("pairs.0", inputs.pairs)))
        for block in self._numbered("bottom", "norm.weight"):
            x = self._convolutions(f"bottom.{block}.local", x, bottom.patches)
            x = x + self._attention(f"bottom.{block}", x, pairs)

        for depth, level in reversed(list(enumerate(upper))):
            x = skipped[depth] + ops.patches(self._linear(f"narrow.{depth}", x), level.from_coarser)
            x = self._convolutions(f"up.{depth}", x, level.patches)
        x = ops.gelu(self._linear("head.1", self._norm("head.0", x[rows])))
        return self._linear("output", x)

    def _convolutions(self, name: str, x: Array, patches: Patches) -> Array:
        """Residual blocks of layer norm, patch convolution, ReLU and a linear layer."""
        for block in self._numbered(f"{name}.norms", "weight"):
            sums = self.ops.patches(self._norm(f"{name}.norms.{block}", x), patches)
            matched = self.ops.relu(self._linear(f"{name}.templates.{block}", sums))
            x = x + self._linear(f"{name}.mixes.{block}", matched)
        return x

    def _attention(self, name: str, x: Array, pairs: Array) -> Array:
        """It is steered by how two samples lie to each other, and reads that too."""
        projected = self._linear(f"{name}.project", self._norm(f"{name}.norm", x))
        by_head, width = projected.reshape(len(x), HEADS, -1), x.shape[1] // HEADS
        query, key, value = (
            by_head[..., i * width : (i + 1) * width].swapaxes(0, 1) for i in range(3)
        )
        scores = (query @ key.mT).swapaxes(0, 1) / width**0.5 + by_head[..., 3 * width :] @ pairs.mT
        attention = self.ops.softmax(scores)
        gathered = (attention.swapaxes(0, 1) @ value).swapaxes(0, 1)
        read = self.ops.concatenate([gathered, attention @ pairs], 2)
        return self._linear(f"{name}.mix", read.reshape(len(x), -1))

    def _linear(self, name: str, x: Array) -> Array:
        return self.ops.linear(x, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def _norm(self, name: str, x: Array) -> Array:
        weights = self.weights
        return self.ops.standardize(x) * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def _numbered(self, prefix: str, suffix: str) -> Iterator[int]:
        return (i for i in range(len(self.weights)) if f"{prefix}.{i}.{suffix}" in self.weights)
