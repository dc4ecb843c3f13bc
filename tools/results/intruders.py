"""Print what `fit` makes of intruders and fragments: python -m tools.results.intruders DATA

With the --work folder of `tools.results.study` and `tools.results.atlas`, it uses their atlases.
"""

import argparse
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

from shapecorr import Shape, atlas, fit, load
from shapecorr.formats.meshes.writing import write_mesh
from tools.results import ruins
from tools.results.specimens import capped
from tools.results.study import copied, split, without_a_third

# No limit was chosen with any of these. Each collection gets two.
STRANGERS = "cat_poses/*", "shrec07/busts/*", "faces/*", "shrec07/cups/*", "shrec07/hands/*"


def collections(data: Path) -> dict[str, list[Path]]:
    """By the name of the atlas's folder."""
    return {
        "hippo_atlas": sorted(data.glob("brain/hippo*.vtk")),
        "amygdala_atlas": sorted(data.glob("brain/amygdala*.vtk")),
        "calcanei_atlas": sorted(data.glob("calcanei/*.ply")),
        "femurs_atlas": split(data, "femurs")[0],
        "atlas": sorted(data.glob("molars/*.ply")),
    }


def intruders(data: Path, meshes: list[Path], number: int) -> Iterator[tuple[str, Shape]]:
    for pattern in (STRANGERS * 2)[number : number + 2]:
        path = min(each for each in data.glob(pattern) if each.suffix in (".obj", ".off", ".ply"))
        yield f"wrong {path.parent.name}", load(path)
    for at, kind in enumerate(ruins.HELD_OUT):
        yield f"ruined {kind.__name__}", ruins.ruined(load(meshes[at % len(meshes)]), kind, at)
    yield "broken open", Shape(*without_a_third(load(meshes[1]), 0))
    if meshes[0].parent.name != "molars":  # whose base a cap would close too
        yield "broken capped", Shape(*capped(*without_a_third(load(meshes[3]), 3)))


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.results.intruders", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("sets", nargs="*", help="such as calcanei; by default, all")
    parser.add_argument("--work", type=Path, help="a folder in which to keep the files")
    arguments = parser.parse_args()
    print("| Collection | Specimen | Verdict | Rebuilt |", "|---|---|---|--:|", sep="\n")
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        work = arguments.work or Path(scratch)
        for number, (folder, meshes) in enumerate(collections(arguments.data).items()):
            name = folder.removesuffix("_atlas").replace("atlas", "molars")
            if arguments.sets and name not in arguments.sets:
                continue
            if not (work / folder).exists():
                atlas(copied(meshes, work / name), output=work / folder)
            paths = []
            for title, shape in intruders(arguments.data, meshes, number):
                paths.append(work / f"{name}_intruders/{title}.ply")
                write_mesh(paths[-1], shape.vertices, shape.faces)
            everyone = [path.stem for path in paths]  # so that outliers get a row too
            found = fit(work / folder, paths, output=work / f"{name}_intruded", keep=everyone)
            for row in found.specimens:
                verdict = row.error or ("distinct" if row.distinct else row.verdict)
                rebuilt = f"{row.get('rebuilt', 0):.0f}%"
                print(f"| {name} | {row.target.stem} | {verdict} | {rebuilt} |", flush=True)


if __name__ == "__main__":
    main()
