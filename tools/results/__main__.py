"""Print the tables of docs/results.md: python -m tools.results DATA

DATA holds faust, faust_r, faust_robust, tosca_r, smal_r, cat_poses, shrec16, partial_smal, topkids,
femurs and molars.
"""

import argparse
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

from tools.results.outcomes import HEADER, VERDICT_HEADER, Outcome, outcome, row, verdict_row
from tools.results.rows import rows
from tools.results.trials import in_processes


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.results", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--only", nargs="+", default=["*"], help="patterns that name rows")
    parser.add_argument("--method", default="auto", help="as in 'match'")
    parser.add_argument("--model", type=Path, help="as in 'match'")
    parser.add_argument("--workers", type=int, default=1, help="times are right only with one")
    arguments = parser.parse_args()

    chosen = [
        each for each in rows(arguments.data) if any(fnmatch(each[0], p) for p in arguments.only)
    ]
    job = partial(outcome, method=arguments.method, model=arguments.model)
    results = in_processes(job, [t for _, trials in chosen for t in trials], arguments.workers)
    print(HEADER)
    families: dict[str, list[Outcome]] = {}
    for name, trials in chosen:
        print(row(name, found := [next(results) for _ in trials]), flush=True)
        families.setdefault(name.partition(":")[0], []).extend(found)
    families["all related"] = [each for some in families.values() for each in some if each.related]
    print("", VERDICT_HEADER, sep="\n")
    print(*(verdict_row(*each) for each in families.items() if each[1]), sep="\n")


if __name__ == "__main__":
    main()
