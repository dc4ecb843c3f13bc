"""The labeller that suits each kind of model. Only this path imports PyTorch."""

import os
from functools import cache

import torch

from shapecorr.arrays import FloatArray
from shapecorr.formats.output import PathLike
from shapecorr.matching.matcher import Matcher
from shapecorr.matching.starts.network import Labeller, SampleLabeller
from shapecorr.matching.starts.vertex_labels import VertexLabeller
from shapecorr.matching.starts.views import ViewLabeller
from shapecorr.models.devices import choose_device
from shapecorr.models.frozen import FrozenNet
from shapecorr.models.model import Model, SampleModel, load_model
from shapecorr.models.multiscale_inputs import Inputs


def labeller_of(given: PathLike | Model, device: str, seed: int) -> Labeller:
    model = load_model(given) if isinstance(given, str | os.PathLike) else given
    chosen = choose_device(device)
    if isinstance(model, SampleModel):  # the one place that tells the kinds of model file apart
        return _sample_labeller(model, chosen, seed)
    if model.recipe.unit is None:
        return VertexLabeller(model, chosen)
    default = cache(lambda: Matcher(device=device, seed=seed))
    return ViewLabeller(model, chosen, lambda *pair: default().match(*pair).vertex_map)


def _sample_labeller(model: SampleModel, device: torch.device, seed: int) -> SampleLabeller:
    network = model.network.to(device)
    if device.type == "cpu":
        weights = {name: value.numpy() for name, value in network.state_dict().items()}
        return SampleLabeller(FrozenNet(weights), model.atlas, seed)

    @torch.no_grad()
    def scores(inputs: Inputs) -> FloatArray:
        return network(inputs).cpu().numpy()

    return SampleLabeller(scores, model.atlas, seed)
