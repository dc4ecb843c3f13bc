"""The starts that suit each kind of model. Only this path imports PyTorch."""

import os
from functools import cache

import torch

from shapecorr.arrays import FloatArray
from shapecorr.formats.output import PathLike
from shapecorr.matching.matcher import Matcher
from shapecorr.matching.starts.network import (
    Labeller,
    ModelStarts,
    NetworkStart,
    SampleLabeller,
    labelling_starts,
    takes_no_filter,
)
from shapecorr.matching.starts.pair.start import PairStart
from shapecorr.matching.starts.vertex_labels import VertexLabeller
from shapecorr.matching.starts.views import ViewLabeller
from shapecorr.models.devices import choose_device
from shapecorr.models.frozen import FrozenNet
from shapecorr.models.model import Model, PairModel, SampleModel, VertexModel, load_model
from shapecorr.models.multiscale_inputs import Inputs
from shapecorr.models.pair.network import PairNetwork


def starts_of(
    given: PathLike | Model, filter_name: str | None, device: str, seed: int
) -> ModelStarts:
    """The one place that tells the kinds of model file apart."""
    model = load_model(given) if isinstance(given, str | os.PathLike) else given
    chosen = choose_device(device)
    if not isinstance(model, PairModel):
        return labelling_starts(_labeller(model, chosen, seed), filter_name)
    if filter_name is not None:
        raise takes_no_filter(filter_name)
    weights = {name: value.cpu().numpy() for name, value in model.network.state_dict().items()}
    return [PairStart(PairNetwork(weights), seed=seed, name=NetworkStart.name)], []


def _labeller(model: SampleModel | VertexModel, device: torch.device, seed: int) -> Labeller:
    if isinstance(model, SampleModel):
        return _sample_labeller(model, device, seed)
    if model.recipe.unit is None:
        return VertexLabeller(model, device)
    default = cache(lambda: Matcher(device=str(device), seed=seed))
    return ViewLabeller(model, device, lambda *pair: default().match(*pair).vertex_map)


def _sample_labeller(model: SampleModel, device: torch.device, seed: int) -> SampleLabeller:
    network = model.network.to(device)
    if device.type == "cpu":
        weights = {name: value.numpy() for name, value in network.state_dict().items()}
        return SampleLabeller(FrozenNet(weights), model.atlas, seed)

    @torch.no_grad()
    def scores(inputs: Inputs) -> FloatArray:
        return network(inputs).cpu().numpy()

    return SampleLabeller(scores, model.atlas, seed)
