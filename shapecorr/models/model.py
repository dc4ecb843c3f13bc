"""A trained network with all that matching needs."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from shapecorr.errors import InputError
from shapecorr.formats.output import PathLike
from shapecorr.formats.tensors import Arrays, write_tensors
from shapecorr.models.atlas import Atlas
from shapecorr.models.model_file import FORMAT_VERSION, KIND, read_model_file, section
from shapecorr.models.multiscale import MultiscaleNet
from shapecorr.models.multiscale_inputs import RECIPE_VERSION
from shapecorr.models.pair import tokens
from shapecorr.models.pair.module import PairModule
from shapecorr.models.vertex_inputs import Recipe
from shapecorr.models.vertex_network import VERTEX_ARCHITECTURES, VertexNet
from shapecorr.shape import Shape


@dataclass
class VertexModel:
    """Labels each vertex of a cleaned mesh with a vertex of the cleaned reference.

    With an `atlas`, it also labels even samples of any surface with points of that.
    """

    network: VertexNet
    reference: Shape
    recipe: Recipe
    training: dict[str, Any] = field(default_factory=dict)  # how it was trained, for people to read
    atlas: Atlas | None = None


@dataclass
class SampleModel:
    """Labels evenly spread samples of any surface with points of an atlas of the reference."""

    network: MultiscaleNet
    reference: Shape
    atlas: Atlas
    training: dict[str, Any] = field(default_factory=dict)


@dataclass
class PairModel:
    """Matches any two shapes to each other, so it has no reference."""

    network: PairModule
    training: dict[str, Any] = field(default_factory=dict)


Model = VertexModel | SampleModel | PairModel


def save_model(model: Model, path: PathLike) -> None:
    weights = model.network.state_dict()
    arrays = {f"network.{name}": value.cpu().half().numpy() for name, value in weights.items()}
    description: dict[str, Any] = {
        "configuration": model.network.configuration,
        "training": model.training,
    }
    if not isinstance(model, PairModel):
        arrays["reference.vertices"] = model.reference.vertices
        arrays["reference.faces"] = model.reference.faces.astype(np.int32)
        description["reference"] = Path(model.reference.name).name
        if model.atlas is not None:
            arrays |= {f"atlas.{name}": array for name, array in asdict(model.atlas).items()}
            arrays["atlas.distances"] = model.atlas.distances.astype(np.float16)
    if isinstance(model, VertexModel):
        arch, recipe = model.network.arch, model.recipe._asdict()
    elif isinstance(model, PairModel):
        arch, recipe = "pair", {"version": tokens.RECIPE_VERSION}
    else:
        arch, recipe = "multiscale", {"version": RECIPE_VERSION}
    write_tensors(
        path, KIND, FORMAT_VERSION, description | {"arch": arch, "recipe": recipe}, arrays
    )


def load_model(path: PathLike) -> Model:
    """Read a file that `train` wrote. Loading runs no code from it.

    Raises:
        InputError: the file is missing, damaged, or from a newer release.
    """
    description, arrays = read_model_file(path)
    newest_recipes = dict.fromkeys(VERTEX_ARCHITECTURES, Recipe().version)
    newest_recipes |= {"multiscale": RECIPE_VERSION, "pair": tokens.RECIPE_VERSION}
    try:
        if description["recipe"]["version"] > newest_recipes.get(description["arch"], 0):
            raise InputError(f"{path}: was trained by a newer release. Upgrade shapecorr.")
        return _assemble(description, arrays)
    except (KeyError, TypeError, ValueError, RuntimeError):
        raise InputError(f"{path}: its parts do not fit together. Train it again.") from None


def _assemble(description: dict[str, Any], arrays: Arrays) -> Model:
    def reference() -> Shape:
        return Shape(**section(arrays, "reference"), name=description["reference"])

    def atlas() -> Atlas:
        return Atlas.of_stored(section(arrays, "atlas"))

    configuration, training = description["configuration"], description["training"]
    model: Model
    # Built without memory, a network can grow no larger than the weights that the file holds.
    with torch.device("meta"):
        if description["arch"] in VERTEX_ARCHITECTURES:
            recipe = Recipe(**description["recipe"])
            network = VertexNet(**configuration, arch=description["arch"])
            resamples = configuration.get("sample_labels")
            model = VertexModel(
                network, reference(), recipe, training, atlas() if resamples else None
            )
        elif description["arch"] == "pair":
            model = PairModel(PairModule(**configuration), training)
        else:
            model = SampleModel(MultiscaleNet(**configuration), reference(), atlas(), training)
    stored = section(arrays, "network")
    weights = {name: torch.from_numpy(array).float() for name, array in stored.items()}
    model.network.load_state_dict(weights, assign=True)
    model.network.eval()
    return model
