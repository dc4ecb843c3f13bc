"""Draw assets/pictures/texture.png: python -m tools.pictures.texture"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

import shapecorr
from shapecorr.formats.scenes.textured import read_layout
from shapecorr.visualization.still import Picture, render, side_by_side

ASSETS = Path(__file__).parents[2] / "assets"
SIZE = 520


def textured(path: Path) -> Picture:
    shape = shapecorr.load(path)
    uvs = read_layout(path, len(shape.faces)).uvs
    image = np.asarray(Image.open(path.with_suffix(".png")))
    return render(shape.vertices, shape.faces, uvs=uvs, texture=image, size=SIZE)


def main() -> None:
    target = shapecorr.load(ASSETS / "body_b.ply")
    with TemporaryDirectory() as folder:
        output = Path(folder, "out.obj")
        shapecorr.transfer_texture(ASSETS / "body_a.ply", target, output=output)
        pictures = [
            textured(output.with_stem("out_source")),
            render(target.vertices, target.faces, size=SIZE),
            textured(output),
        ]
    sheet = side_by_side(pictures, ["A", "B", "B with A's texture"])
    Image.fromarray(sheet).save(ASSETS / "pictures" / "texture.png", optimize=True)


if __name__ == "__main__":
    main()
