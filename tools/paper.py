"""Reproduce the shape experiments of MoNet's paper: python -m tools.paper DATA OUT

DATA holds faust, faust_r and tosca_r. Every network gets the same number of steps and the same
seeds. OUT gets the models, a table for meshes and one for range maps, and the paper's Figures 1
and 4 to 9. Run it again to go on after an interruption; what is finished is kept.
"""

import argparse
import json
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import shapecorr
from shapecorr.cli.console import reporting
from shapecorr.geometry.ray_casting import sights
from shapecorr.geometry.triangles import face_areas
from shapecorr.progress import Progress
from shapecorr.range_map import RangeMap
from shapecorr.visualization import map_picture
from shapecorr.visualization.still import png_bytes, side_by_side

Summary = dict[str, Any]  # of one model, raw or refined, as `evaluate` reports it
Column = tuple[list[Summary], bool, Callable[[Summary], float]]  # and whether to take the refined

ON_MESHES = {"MoNet": "monet", "GCNN": "gcnn", "ACNN": "acnn"}
ON_VIEWS = {"MoNet": "monet", "CNN on SHOT": "cnn-shot", "CNN on depth": "cnn-depth"}
# A FAUST shape's last two digits are its person and its pose.
TEST_PEOPLE, KNOWN_POSES, NEW_POSES = "tr_reg_0[89]", "[!38]", "[38]"
FIGURES = {
    "meshes": {1: "weights", 4: "curves", 6: "errors", 7: "texture"},
    "views": {5: "curves", 8: "errors", 9: "colors"},
}


class Comparison:
    """Several networks on one collection, with a folder for each seed."""

    def __init__(self, folder: Path, archs: dict[str, str], seeds: int, progress: Progress) -> None:
        self.folder, self.archs, self.seeds, self.progress = folder, archs, range(seeds), progress

    def model(self, name: str, seed: int) -> Path:
        return self.folder / f"seed {seed}" / f"{name}.safetensors"

    def train(self, collection: Path, steps: int) -> None:
        for seed in self.seeds:
            for name, arch in self.archs.items():
                options: dict[str, Any] = {"arch": arch, "steps": steps, "seed": seed}
                if not (path := self.model(name, seed)).exists():
                    shapecorr.train(
                        collection, output=path, resume=True, progress=self.progress, **options
                    )
                elif shapecorr.load_model(path).training["steps"] != steps:
                    raise shapecorr.InputError(f"{path}: had other steps. Name a new folder.")

    def score(self, title: str, collection: Path, drawn: bool, **options: Any) -> list[Summary]:
        """Of every model, on the same pairs. If `drawn`, the first seed gives the figures."""
        summaries = []
        for seed in self.seeds:
            models = [self.model(name, seed) for name in self.archs]
            folder, figures = models[0].with_name(title), drawn and seed == 0
            if not (folder / "summary.json").exists():
                options |= {"output": folder, "model": models, "figures": figures}
                shapecorr.evaluate(collection, progress=self.progress, **options)
            summaries += json.loads((folder / "summary.json").read_text())["results"]
            for number, name in FIGURES[self.folder.name].items() if figures else ():
                shutil.copyfile(folder / f"{name}.png", self.folder.parent / f"figure{number}.png")
        return summaries

    def report(self, columns: dict[str, Column]) -> None:
        """Each figure's mean over the seeds, with its standard deviation."""

        def cell(name: str, column: Column) -> str:
            summaries, refined, figure = column
            runs = [figure(s) for s in summaries if (s["name"], s["refined"]) == (name, refined)]
            spread = f" ± {np.std(runs, ddof=1):.2f}" if len(runs) > 1 else ""
            return f"{np.mean(runs):.2f}{spread}"

        rows = [["Network", *columns], ["---", *["--:"] * len(columns)]]
        rows += [[name, *(cell(name, each) for each in columns.values())] for name in self.archs]
        print(table := "".join(f"| {' | '.join(row)} |\n" for row in rows))
        self.folder.with_suffix(".md").write_text(table, encoding="utf-8")


def compare_on_meshes(arguments: argparse.Namespace, progress: Progress) -> None:
    faust, remeshed = arguments.data / "faust", arguments.data / "faust_r"
    networks = Comparison(arguments.out / "meshes", ON_MESHES, arguments.seeds, progress)
    networks.train(faust, arguments.steps)
    test = some_of([f"tr_reg_{number:03}" for number in range(80, 100)], arguments.test_shapes)
    own = networks.score("faust", faust, True, test=test, unit="m")
    other = networks.score("faust_r", remeshed, False, test=test, protocol="ordered-40")
    networks.report(
        {
            "Exact %, raw": (own, False, lambda summary: summary["exact"]),
            "Exact %, refined": (own, True, lambda summary: summary["exact"]),
            "Within 4 cm %, refined": (own, True, lambda summary: summary["within"]["4"]),
            **errors("Remeshed", other),
        }
    )


def compare_on_views(arguments: argparse.Namespace, progress: Progress) -> None:
    """Two poses are kept out of training. In FAUST's own split, only the people are new."""
    faust, views = arguments.data / "faust", arguments.out / "faust range maps"
    if not views.exists():
        test = [f"{TEST_PEOPLE}?"]
        shapes = [f"tr_reg_0?{KNOWN_POSES}", *test]
        shapecorr.rangemaps(faust, output=views, shapes=shapes, test=test, progress=progress)
    networks = Comparison(arguments.out / "views", ON_VIEWS, arguments.seeds, progress)
    networks.train(views, arguments.steps)
    columns = {}
    for title, poses in (("Known poses", KNOWN_POSES), ("New poses", NEW_POSES)):
        names = sorted(path.stem for path in views.glob(f"test/{TEST_PEOPLE}{poses}_view*.png"))
        test = some_of(names, arguments.test_views)
        columns |= errors(title, networks.score(title, views, poses == NEW_POSES, test=test))
    networks.report(columns)
    men = sorted(arguments.data.glob("tosca_r/off/michael*.off"))[:6]
    (arguments.out / "figure9_michael.png").write_bytes(michael(men, networks.model("MoNet", 0)))


def errors(title: str, summaries: list[Summary]) -> dict[str, Column]:
    return {
        f"{title}, {stage}": (summaries, stage == "refined", lambda summary: summary["mean_error"])
        for stage in ("raw", "refined")
    }


def some_of(names: Sequence[str], count: int | None) -> list[str]:
    return sorted(np.random.default_rng(0).permutation(names)[:count].tolist())


def michael(men: list[Path], model_file: Path) -> bytes:
    """Views of another data set's man, at the size of the reference, in the reference's colours."""
    model = shapecorr.load_model(model_file)
    reference = model.reference
    pictures = [map_picture(reference, reference, np.arange(len(reference.vertices)))]
    for index, path in enumerate(men):
        man = shapecorr.load(path)
        areas = [face_areas(each.vertices, each.faces).sum() for each in (reference, man)]
        vertices = man.vertices * np.sqrt(areas[0] / areas[1])
        sight = list(sights(vertices, man.faces, (100, 180), 10, "z"))[3 * index % 10]
        view = RangeMap.of_image(sight.image, sight.camera, name=path.stem)
        found = shapecorr.match(view, reference, model=model)
        pictures.append(map_picture(view, reference, found.vertex_map))
    return png_bytes(side_by_side(pictures))


def main() -> None:
    parts = {"meshes": compare_on_meshes, "views": compare_on_views}
    parser = argparse.ArgumentParser("python -m tools.paper", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument("--only", choices=parts, help="default: both")
    parser.add_argument("--steps", type=int, default=3000, help="of each network; default: 3000")
    parser.add_argument("--seeds", type=int, default=3, help="how many; default: 3")
    parser.add_argument("--test-shapes", type=int, help="score a seeded few; default: all 20")
    parser.add_argument("--test-views", type=int, help="likewise, of known and of new poses")
    arguments = parser.parse_args()
    for name in ("faust", "faust_r", "tosca_r"):
        if not (arguments.data / name).is_dir():
            parser.error(f"{arguments.data}: has no folder {name}")
    with reporting("Run it again to go on.") as progress:
        for name in [arguments.only] if arguments.only else parts:
            parts[name](arguments, progress)


if __name__ == "__main__":
    main()
