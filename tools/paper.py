"""Reproduce the shape experiments of MoNet's paper: python -m tools.paper DATA OUT

DATA holds faust and tosca_r. OUT gets the models, figure1.png, figure4.png to figure9.png, and
table.md. Run it again to go on after an interruption; what is finished is kept.
"""

import argparse
import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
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

ON_MESHES = {"MoNet": "monet", "GCNN": "gcnn", "ACNN": "acnn"}
ON_VIEWS = {"MoNet": "monet", "CNN on SHOT": "cnn-shot", "CNN on depth": "cnn-depth"}
PUBLISHED = {"MoNet": "about 90% exact, 99% within 4 cm", "GCNN": "about 65% exact"}
PUBLISHED |= {"ACNN": "about 63% exact"}
FIGURES = {
    "figure1.png": "meshes/weights.png",
    "figure4.png": "meshes/curves.png",
    "figure5.png": "views/curves.png",
    "figure6.png": "meshes/errors.png",
    "figure7.png": "meshes/texture.png",
    "figure8.png": "views/errors.png",
    "figure9.png": "views/colors.png",
}


def trained(
    collection: Path, folder: Path, archs: dict[str, str], minutes: float, progress: Progress
) -> list[Path]:
    paths = [folder / f"{name}.safetensors" for name in archs]
    for path, arch in zip(paths, archs.values(), strict=True):
        if path.exists():
            continue
        # One step fills the cache of features, so that all get the same time to learn.
        with TemporaryDirectory() as scratch:
            once = Path(scratch, "model")
            shapecorr.train(collection, output=once, arch=arch, steps=1, progress=progress)
        shapecorr.train(
            collection, output=path, arch=arch, minutes=minutes, resume=True, progress=progress
        )
    return paths


def scored(collection: Path, folder: Path, **options: Any) -> list[dict[str, Any]]:
    if not (folder / "summary.json").exists():
        shapecorr.evaluate(collection, output=folder, **options)
    return json.loads((folder / "summary.json").read_text())["results"]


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


def table(meshes: list[dict[str, Any]], views: list[dict[str, Any]], out: Path) -> str:
    def minutes(folder: str, name: str) -> str:
        path = out / folder / f"{name}.safetensors"
        return f"{shapecorr.load_model(path).training['minutes']:.0f}" if path.exists() else ""

    def both(rows: list[dict[str, Any]], name: str) -> list[dict[str, Any]]:
        return sorted((row for row in rows if row["name"] == name), key=lambda row: row["refined"])

    lines = [
        "| Meshes | Minutes | Exact, raw | Exact, refined | Within 4 cm, refined | Published |",
        "|---|--:|--:|--:|--:|---|",
    ]
    for name in ON_MESHES:
        raw, refined = both(meshes, name)
        shares = [f"{x:.1f}%" for x in (raw["exact"], refined["exact"], refined["within"]["4"])]
        lines.append(f"| {' | '.join([name, minutes('meshes', name), *shares, PUBLISHED[name]])} |")
    lines += ["", "| Range maps | Minutes | Error, raw | Error, refined |", "|---|--:|--:|--:|"]
    for name in (*ON_VIEWS, "shapecorr"):
        errors = ["", *(f"{row['mean_error']:.2f}" for row in both(views, name))][-2:]
        lines.append(f"| {' | '.join([name, minutes('views', name), *errors])} |")
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.paper", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument("--minutes", type=float, default=6, help="of training for each network")
    arguments = parser.parse_args()
    faust, out = arguments.data / "faust", arguments.out
    if not (men := sorted(arguments.data.glob("tosca_r/off/michael*.off"))):
        parser.error(f"{arguments.data}: has no tosca_r/off/michael*.off")

    with reporting("Run it again to go on.") as progress:
        models = trained(faust, out / "meshes", ON_MESHES, arguments.minutes, progress)
        meshes = scored(faust, out / "meshes", model=models, unit="m", progress=progress)
        if not (rendered := out / "faust range maps").exists():
            shapecorr.rangemaps(faust, output=rendered, progress=progress)
        models = trained(rendered, out / "views", ON_VIEWS, arguments.minutes, progress)
        views = scored(rendered, out / "views", model=models, with_default=True, progress=progress)
        (out / "figure9_michael.png").write_bytes(michael(men[:6], models[0]))
    for name, origin in FIGURES.items():
        shutil.copyfile(out / origin, out / name)
    (out / "table.md").write_text(text := table(meshes, views, out))
    print(text)


if __name__ == "__main__":
    main()
