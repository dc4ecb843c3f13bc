"""The starts that `match` tries."""

from typing import TYPE_CHECKING

from shapecorr.errors import InputError
from shapecorr.formats.output import PathLike
from shapecorr.inputs import check_choice, check_seed
from shapecorr.matching.refiners.filters import FILTERS
from shapecorr.matching.stages import Start
from shapecorr.matching.starts.extremities import ExtremityStart
from shapecorr.matching.starts.initial import InitialStart
from shapecorr.matching.starts.network import Labeller, NetworkStart, SampleLabeller
from shapecorr.matching.starts.partial import PartialStart
from shapecorr.matching.starts.pinned import PinStart
from shapecorr.matching.starts.rigid import BentStart, RigidStart
from shapecorr.models.people import PEOPLE_MODEL, people_model

if TYPE_CHECKING:
    from shapecorr.models.model import Model

# A user's model works alone, except that their own map and pins must be able to overrule it.
WITH_A_MODEL = f"{InitialStart.name},{NetworkStart.name},{PinStart.name}"


def default_starts(
    *,
    model: "PathLike | Model | None" = None,
    filter_name: str | None = None,
    device: str = "auto",
    seed: int = 0,
) -> list[Start]:
    """The cheapest and likeliest first. The options are those of `match`."""
    labeller = _labeller(model, device, seed)
    if filter_name is not None:
        check_choice("filter", filter_name, FILTERS)
        if labeller.filter_name is None:
            raise InputError(
                f"filter '{filter_name}' refines only a 'monet', 'gcnn' or 'acnn' model of whole "
                "meshes. Give one, or drop it."
            )
        labeller.filter_name = filter_name
    return [
        InitialStart(),
        NetworkStart(labeller, familiar=True),
        RigidStart(),
        PinStart(),
        ExtremityStart(),
        PartialStart(),
        BentStart(),
        NetworkStart(labeller, familiar=False),
    ]


def _labeller(model: "PathLike | Model | None", device: str, seed: int) -> Labeller:
    check_seed(seed)
    if model is None and device in ("auto", "cpu"):
        return SampleLabeller(*people_model(), seed)
    # Imported late: PyTorch takes seconds to load, and the default match does without it.
    from shapecorr.matching.starts.trained import labeller_of

    return labeller_of(PEOPLE_MODEL if model is None else model, device, seed)
