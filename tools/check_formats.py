"""Check the mesh readers against a folder of files whose counts are known.

The folder's counts.tsv has the tab-separated columns `file`, `vertices` and `triangles`.
"""

import argparse
import csv
import sys
from pathlib import Path

from shapecorr.errors import InputError
from shapecorr.formats.meshes.files import load


def disagreement(path: Path, vertices: int, triangles: int) -> str | None:
    try:
        shape = load(path)
    except InputError as error:
        return str(error)
    if (len(shape.vertices), len(shape.faces)) != (vertices, triangles):
        return f"{shape}: expected {vertices} vertices, {triangles} triangles"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds counts.tsv and the files that it lists")
    folder = parser.parse_args().folder
    if not (folder / "counts.tsv").is_file():
        parser.error(f"{folder} holds no counts.tsv")
    with (folder / "counts.tsv").open(encoding="utf-8-sig", newline="") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))

    agreed = 0
    for row in rows:
        if problem := disagreement(
            folder / row["file"], int(row["vertices"]), int(row["triangles"])
        ):
            print(problem)
        else:
            agreed += 1
    print(f"{agreed} of {len(rows)} files agree")
    return 0 if agreed == len(rows) else 1


if __name__ == "__main__":
    sys.exit(main())
