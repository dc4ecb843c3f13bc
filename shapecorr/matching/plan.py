"""The plan: which starts are tried, in what order, and when the search may stop.

Its rows run from the top. Each that applies proposes rough maps, `fit/presets.py` says how they
are fitted, and the verdict gives each a cost: the log odds that it is wrong. When a row stops the
search, or none is left, the map of the lowest cost wins. Pins then mend it where it misses them.
It ends on the files' own vertices with surface flow, or by closest points if the pair is rigid.
"""

from functools import partial
from typing import TYPE_CHECKING

from shapecorr.arrays import IntArray
from shapecorr.formats.output import PathLike
from shapecorr.inputs import check_seed
from shapecorr.matching.fit.presets import coarse_to_fine, hold_in_place, near_rigid, polish
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.quality.selection import winner_among
from shapecorr.matching.quality.verdict import LogisticVerdict
from shapecorr.matching.result import as_correspondence
from shapecorr.matching.search import GOOD, MOST, PLAUSIBLE, Search, Step, always, has_good_map, run
from shapecorr.matching.stages import Hints, Proposal
from shapecorr.matching.starts import rigid
from shapecorr.matching.starts.copy import exact_copy
from shapecorr.matching.starts.extremities import paired_tips
from shapecorr.matching.starts.initial import initial_map
from shapecorr.matching.starts.inside_out import inside_out
from shapecorr.matching.starts.network import NetworkStart, SampleLabeller
from shapecorr.matching.starts.pair.start import PairStart
from shapecorr.matching.starts.pinned import PinStart
from shapecorr.matching.starts.scans import overlapping_scans
from shapecorr.matching.starts.shared_frame import shared_frame
from shapecorr.matching.symmetries import is_bilateral
from shapecorr.models.pair.shipped import pair_network
from shapecorr.models.people import PEOPLE_MODEL, people_model

if TYPE_CHECKING:
    from shapecorr.models.model import Model

GOOD_SPECIMEN = -0.4  # a cost at which a pose that fits closely ends the search

# The pair network finds rigid pairs within 0.045 of a similarity, and animals beyond this.
BENT = 0.055
MIRROR_LEAD = 0.05  # in the network's trust; less is chance

# A user's model works alone, except that their own map and pins must be able to overrule it.
WITH_A_MODEL = "initial,network,pins"


def default_plan(people: NetworkStart, pair: PairStart) -> list[Step]:
    """The cheapest and likeliest starts come first."""

    def are_people(search: Search) -> bool:
        return people.knows(search.source, search.target)

    def not_people(search: Search) -> bool:
        return not are_people(search)

    def is_bent(search: Search) -> bool:
        """Whether the pair network is at once sure of a map, and that is far from rigid."""
        sure = pair.first_try(*search[:3]).sure
        return bool(sure) and max(sure, key=lambda each: each.trust).bending > BENT

    def not_bent(search: Search) -> bool:
        return not is_bent(search)

    def may_align(search: Search) -> bool:
        return not is_aligned(search) and not_bent(search)

    def may_overlap(search: Search) -> bool:
        """Whether both shapes are cut open, or one is a scan."""
        ends = search.source, search.target
        are_open = all(end.boundary.any() for end in ends) or any(end.is_one_sided for end in ends)
        return are_open and not are_scans(search) and not_bent(search)

    def rigid_suffices(search: Search) -> bool:
        """A pair network that is not sure at once will not beat a good map."""
        is_unsure = not pair.first_try(*search[:3]).sure
        return fits_closely(search) or (is_unsure and has_good_map(search))

    def other_side(search: Search) -> bool:
        """Whether the network trusts a map onto most of the mirror image more than a plain one."""
        source, target, hints, found = search
        plain = pair.first_try(source, target, hints)
        has_mirrored_pose = any(each.mapping.target.mirrored for each in found)
        if hints.mirror != "auto" or has_initial(search) or (plain.sure and not has_mirrored_pose):
            return False
        mirrored = pair.first_try(source, target.mirror_image, hints).likeliest
        least = max(plain.likeliest.trust, 0.5) + MIRROR_LEAD
        is_likelier = mirrored.trust > least and min(mirrored.shares) > MOST
        return (has_mirrored_pose or is_likelier) and not is_bilateral(source, target)

    def mirrored_pair(source: Prepared, target: Prepared, hints: Hints) -> list[Proposal]:
        return pair(source, target.mirror_image, hints)[:1]

    turned_poses = inside_out(rigid.best_poses)
    return [
        #    name           rough maps          applies      fitted by       stops the search
        Step("initial",     initial_map,        has_initial, polish,         has_good_map),
        Step("initial",     initial_map,        has_initial, coarse_to_fine, always),
        Step("copy",        exact_copy,         is_unguided, None,           always),
        Step("rigid",       overlapping_scans,  are_scans,   None,           fits_exactly),
        Step("network",     people,             are_people,  polish,         has_good_map),
        Step("rigid",       rigid.warped_frame, is_aligned,  near_rigid,     never),
        Step("rigid",       rigid.own_frame,    is_loose,    coarse_to_fine, never),
        Step("rigid",       overlapping_scans,  may_overlap, None,           fits_exactly),
        Step("rigid",       shared_frame,       may_align,   near_rigid,     never),
        Step("rigid",       rigid.best_poses,   not_bent,    near_rigid,     rigid_suffices),
        Step("pins",        PinStart(),         has_pins,    coarse_to_fine, suffices),
        Step("pair",        mirrored_pair,      other_side,  hold_in_place,  never),
        Step("pair",        pair,               always,      hold_in_place,  suffices),
        Step("rigid",       rigid.best_poses,   is_bent,     near_rigid,     has_good_map),
        Step("rigid",       turned_poses,       always,      near_rigid,     has_good_map),
        Step("pair",        inside_out(pair),   always,      hold_in_place,  has_good_map),
        Step("extremities", paired_tips,        always,      coarse_to_fine, has_good_map),
        Step("network",     people,             not_people,  polish,         always),
        Step("rigid",       rigid.bent_poses,   only_rigid,  coarse_to_fine, always),
    ]  # fmt: skip


def has_initial(search: Search) -> bool:
    return search.hints.initial is not None


def has_pins(search: Search) -> bool:
    return search.hints.pins is not None


def is_unguided(search: Search) -> bool:
    return not (has_initial(search) or has_pins(search))


def is_aligned(search: Search) -> bool:
    return search.hints.aligned


def is_loose(search: Search) -> bool:
    """Whether the shapes are said to be aligned, but do not fit closely so."""
    return is_aligned(search) and not fits_closely(search)


def never(search: Search) -> bool:
    """The files' frames may mislead, so a search that knows nothing of them always follows."""
    return False


def are_scans(search: Search) -> bool:
    return search.source.is_one_sided and search.target.is_one_sided


def fits_exactly(search: Search) -> bool:
    return search.found[-1].proposal.kind == "copy"


def only_rigid(search: Search) -> bool:
    """Whether the user has asked for no other start."""
    return all(each.start == "rigid" for each in search.found)


def fits_closely(search: Search) -> bool:
    """Whether the best pose is clearly rigid, and its map fairly good.

    A pose between two parts does not count, since their overlap may be only what happens to fit.
    Nor does a mirrored pose of a bilateral body, which has a plain map too.
    """
    proposal = search.found[-1].proposal
    rough, is_close = proposal.maps[0], proposal.evidence["misfit"] < 0
    if rough.overlap.both_lack or not (is_close and search.has_map(under=GOOD_SPECIMEN)):
        return False
    return rough.target is search.target or not is_bilateral(search.source, search.target)


def suffices(search: Search) -> bool:
    """A part needs only a plausible map, since the later starts are made for whole shapes."""
    best = min(search.found, key=lambda each: each.assessment.cost)
    return best.assessment.cost < (PLAUSIBLE if best.mapping.overlap.is_partial else GOOD)


def default_starts(
    *,
    model: "PathLike | Model | None" = None,
    filter_name: str | None = None,
    device: str = "auto",
    seed: int = 0,
) -> list[Step]:
    """The steps that `match` tries, in order. The options are those of `match`."""
    check_seed(seed)
    pair = PairStart(pair_network(), seed)
    plan = default_plan(NetworkStart(SampleLabeller(*people_model(), seed)), pair)
    if model is None and filter_name is None and device in ("auto", "cpu"):
        return plan
    # Imported late: PyTorch takes seconds to load, and the default match does without it.
    from shapecorr.matching.starts.trained import start_of

    given = PEOPLE_MODEL if model is None else model
    own = start_of(given, filter_name, device, seed, partial(_vertex_map, plan))
    if isinstance(own, PairStart):
        step = Step("network", own, always, hold_in_place, suffices)
    elif model is None:
        return default_plan(own, pair)
    else:  # the paper's models name their own refiners
        fit = polish if isinstance(own.labeller, SampleLabeller) else None
        step = Step("network", own, always, fit)
    place = [each.name for each in plan].index(step.name)
    return [*plan[:place], step, *(each for each in plan[place:] if each.name != step.name)]


def _vertex_map(plan: list[Step], source: Prepared, target: Prepared) -> IntArray:
    verdict = LogisticVerdict.load()
    best = winner_among(run(plan, Search(source, target, Hints()), verdict), verdict, Hints())
    return as_correspondence(best, verdict, None).vertex_map
