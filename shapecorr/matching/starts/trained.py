"""The starts that suit each kind of model. Only this path imports PyTorch."""

import os
from collections.abc import Callable

import torch

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import InputError
from shapecorr.formats.output import PathLike
from shapecorr.inputs import check_choice
from shapecorr.matching.filters.product_manifold import FILTERS
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.starts.network import (
    NetworkStart,
    SampleLabeller,
)
from shapecorr.matching.starts.pair.start import PairStart
from shapecorr.matching.starts.vertex_labels import VertexLabeller
from shapecorr.matching.starts.views import ViewLabeller
from shapecorr.models.devices import choose_device
from shapecorr.models.model import Model, PairModel, SampleModel, VertexModel, load_model
from shapecorr.models.multiscale_inputs import Inputs
from shapecorr.models.pair.network import PairNetwork
from shapecorr.models.unet import UNet

VertexMap = Callable[[Prepared, Prepared], IntArray]


def start_of(
    given: PathLike | Model, filter_name: str | None, device: str, seed: int, match: VertexMap
) -> NetworkStart | PairStart:
    """The one place that tells the kinds of model file apart. `match` needs no user's model."""
    model = load_model(given) if isinstance(given, str | os.PathLike) else given
    chosen = choose_device(device)
    if filter_name is not None:
        check_choice("filter", filter_name, FILTERS)
        if not isinstance(model, VertexModel) or model.recipe.unit is not None:
            raise InputError(
                f"filter '{filter_name}' refines only a 'monet', 'gcnn' or 'acnn' model of whole "
                "meshes. Give one, or drop it."
            )
    if isinstance(model, PairModel):
        weights = {name: value.cpu().numpy() for name, value in model.network.state_dict().items()}
        return PairStart(PairNetwork(weights), seed)
    if isinstance(model, SampleModel):
        return NetworkStart(_sample_labeller(model, chosen, seed))
    if model.recipe.unit is not None:
        return NetworkStart(ViewLabeller(model, chosen, match))
    labeller = VertexLabeller(model, chosen, seed)
    labeller.filter_name = filter_name or labeller.filter_name
    return NetworkStart(labeller)


def _sample_labeller(model: SampleModel, device: torch.device, seed: int) -> SampleLabeller:
    network = model.network.to(device)
    if device.type == "cpu":
        weights = {name: value.numpy() for name, value in network.state_dict().items()}
        return SampleLabeller(UNet.in_numpy(weights), model.atlas, seed)

    @torch.no_grad()
    def scores(inputs: Inputs) -> FloatArray:
        return network(inputs).cpu().numpy()

    return SampleLabeller(scores, model.atlas, seed)
