"""The start that suits a user's model. Only this path imports PyTorch."""

from collections.abc import Callable

import torch

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.starts.network import NetworkStart
from shapecorr.matching.starts.vertex_labels import LabelStart
from shapecorr.matching.starts.views import ViewStart
from shapecorr.models.devices import choose_device
from shapecorr.models.frozen import FrozenNet
from shapecorr.models.model import Model, VertexModel
from shapecorr.models.multiscale_inputs import Inputs


def model_start(
    model: Model, device: str, seed: int, vertex_map: Callable[[Prepared, Prepared], IntArray]
) -> NetworkStart | LabelStart:
    """`vertex_map` is as in `ViewStart`."""
    chosen = choose_device(device)
    if isinstance(model, VertexModel):
        if model.recipe.unit is None:
            return LabelStart(model, chosen)
        return ViewStart(model, chosen, vertex_map)
    network = model.network.to(chosen)
    if chosen.type == "cpu":
        weights = {name: value.numpy() for name, value in network.state_dict().items()}
        return NetworkStart(FrozenNet(weights), model.atlas, seed)

    @torch.no_grad()
    def scores(inputs: Inputs) -> FloatArray:
        return network(inputs).cpu().numpy()

    return NetworkStart(scores, model.atlas, seed)
