"""Print the tables of docs/results.md: python -m tools.results DATA

DATA holds faust, faust_r, faust_robust, tosca_r, smal_r, cat_poses, shrec16_sample and femurs.
"""

import argparse
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import shapecorr
from tools.results import sets
from tools.results.defects import DEFECTS, cut
from tools.results.outcomes import HEADER, flag_rates, outcomes, row

Job = tuple[str, list[sets.Pair], dict[str, Any]]


def jobs(data: Path, smal_model: Path | None) -> Iterator[Job]:
    whole = dict(sets.whole_test_sets(data))
    people, animals = whole["faust_r 080-099"], whole["smal_r test"]
    for name, pairs in whole.items():
        yield name, pairs, {}
    if smal_model:
        yield "smal_r test, own model", animals, {"model": shapecorr.load_model(smal_model)}

    registrations = sets.forty(sets.registered(data / "faust", "tr_reg_0[89]?.ply"))
    yield "cut: FAUST", sets.damaged(registrations, cut), {}
    yield "cut: smal_r test", sets.damaged(animals[:20], cut), {}
    yield "cut: shrec16_sample", [sets.partial_cat(data)], {}
    for name, defect in DEFECTS.items():
        yield f"damaged people: {name}", sets.damaged(people[:5], defect), {}
        yield f"damaged animals: {name}", sets.damaged(animals[:3], defect), {}

    # The default fails too seldom to measure the verdict on, so these force unsuitable starts.
    yield "forced: rigid on michael", whole["tosca_r michael"], {"method": "rigid"}
    yield "forced: network on smal_r", animals[:20], {"method": "network"}
    yield "forced: extremities on cuts", sets.damaged(people[:20], cut), {"method": "extremities"}


def people_against_femurs(data: Path) -> str:
    people = sorted(data.glob("faust_r/off/*08[0-3].off"))
    pairs = list(zip(people, sorted(data.glob("femurs/*.ply"))[4:], strict=False))
    flagged = [not shapecorr.match(*pair[::way]).reliable for pair in pairs for way in (1, -1)]
    return f"Flagged: {sum(flagged)} of {len(flagged)} maps between a person and a femur."


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.results", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--smal-model", type=Path, help="a multiscale model trained on smal_r")
    parser.add_argument("--only", default="*", help="a pattern that names rows")
    arguments = parser.parse_args()

    print(HEADER)
    kinds: dict[str, list] = {"Natural": [], "Forced": []}
    for name, pairs, options in jobs(arguments.data, arguments.smal_model):
        if fnmatch(name, arguments.only):
            found = outcomes(pairs, **options)
            kinds["Forced" if name.startswith("forced") else "Natural"] += found
            print(row(name, found), flush=True)
    print("", *(f"{kind}. {flag_rates(found)}" for kind, found in kinds.items()), sep="\n")
    if arguments.only == "*":
        print(people_against_femurs(arguments.data))


if __name__ == "__main__":
    main()
