"""The starts that `match` tries."""

from typing import TYPE_CHECKING

from shapecorr.formats.output import PathLike
from shapecorr.inputs import check_choice, check_seed
from shapecorr.matching.filters.product_manifold import FILTERS
from shapecorr.matching.stages import Start
from shapecorr.matching.starts.copy import CopyStart
from shapecorr.matching.starts.extremities import ExtremityStart
from shapecorr.matching.starts.initial import InitialStart
from shapecorr.matching.starts.network import (
    ModelStarts,
    NetworkStart,
    SampleLabeller,
    labelling_starts,
)
from shapecorr.matching.starts.pair.start import PairStart
from shapecorr.matching.starts.pinned import PinStart
from shapecorr.matching.starts.rigid import BentStart, RigidStart
from shapecorr.models.pair.shipped import pair_network
from shapecorr.models.people import PEOPLE_MODEL, people_model

if TYPE_CHECKING:
    from shapecorr.models.model import Model

# A user's model works alone, except that their own map and pins must be able to overrule it.
WITH_A_MODEL = f"{InitialStart.name},{NetworkStart.name},{PinStart.name}"
# Names that earlier releases gave to starts whose work others now do.
FORMER_NAMES = {"partial": (RigidStart.name, PairStart.name)}


def default_starts(
    *,
    model: "PathLike | Model | None" = None,
    filter_name: str | None = None,
    device: str = "auto",
    seed: int = 0,
) -> list[Start]:
    """The cheapest and likeliest first. The options are those of `match`."""
    check_seed(seed)
    if filter_name is not None:
        check_choice("filter", filter_name, FILTERS)
    first, last = _starts_of(model, filter_name, device, seed)
    return [
        InitialStart(),
        CopyStart(),
        *first,
        RigidStart(),
        PinStart(),
        PairStart(pair_network(), seed=seed),
        ExtremityStart(),
        *last,
        BentStart(),
    ]


def _starts_of(
    model: "PathLike | Model | None", filter_name: str | None, device: str, seed: int
) -> ModelStarts:
    if model is None and device in ("auto", "cpu"):
        return labelling_starts(SampleLabeller(*people_model(), seed), filter_name)
    # Imported late: PyTorch takes seconds to load, and the default match does without it.
    from shapecorr.matching.starts.trained import starts_of

    return starts_of(PEOPLE_MODEL if model is None else model, filter_name, device, seed)
