"""Print the figures of `atlas`, `fit` and `compare`: python -m tools.results.study DATA [ROW ...]

DATA holds brain/, calcanei/, femurs/ and molars/. The last three have a .csv of landmarks beside
each mesh. With --work, a second run keeps the atlases of the first.
"""

import argparse
import shutil
import subprocess
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from shapecorr import Shape, atlas, fit, load, load_shape_model
from shapecorr.formats.landmarks.files import read_landmarks
from shapecorr.formats.meshes.writing import write_mesh
from shapecorr.formats.scenes.attributes import read_mesh_attributes
from shapecorr.geometry.repair.manifold import boundary_loops, compacted
from shapecorr.geometry.triangles import face_areas, norms, vertex_areas
from shapecorr.groupwise.anchoring import between
from shapecorr.statistics.comparison import LEVEL, compare_shapes, hypothesis_of
from shapecorr.statistics.predictors import predictor
from shapecorr.statistics.procrustes import alignment, is_mirrored
from shapecorr.transfer.anchors import Projector
from shapecorr.workflows.compare import compare
from shapecorr.workflows.groupwise.atlas_folder import AtlasFolder
from tools.results import populations
from tools.results.masks import write_mask

Rows = Iterator[tuple[str, str]]

ADONIS = """d <- read.csv("design.csv"); y <- as.matrix(read.csv("rows.csv", header=FALSE))
a <- vegan::adonis2(dist(y) ~ size + group, d, permutations=9999, by="terms")
cat(unlist(a["group", c("R2", "F", "Pr(>F)")]))"""


def brain(data: Path, work: Path) -> Rows:
    for kind in "hippo", "amygdala":
        folder = copied(sorted(data.glob(f"brain/{kind}*.vtk")), work / kind)
        yield from _atlas(kind, folder, work / f"{kind}_atlas")


def calcanei(data: Path, work: Path) -> Rows:
    meshes = sorted(data.glob("calcanei/*.ply"))
    yield from _atlas("calcanei", data / "calcanei", output := work / "calcanei_atlas")
    misses = _carried_misses(meshes, output) / [[[_scale(load(mesh))] for mesh in meshes]]
    yield "calcanei: landmarks from each to each other, % of sqrt(area)", _mean(100 * misses)


def masks(data: Path, work: Path) -> Rows:
    """The same femurs as meshes and as label images, each kind in an atlas of its own."""
    meshes = split(data, "femurs")[0]
    for mesh in meshes:
        write_mask(work / f"masks/{mesh.stem}.nrrd", load(mesh), (0.8, 0.8, 2))
    yield from _atlas("femurs", copied(meshes, work / "femurs"), work / "femurs_atlas")
    yield from _atlas("masks", work / "masks", work / "masks_atlas")
    ours, theirs = (
        _carried_misses(meshes, work / f"{k}_atlas", False) for k in ("masks", "femurs")
    )
    yield (
        "landmarks through the masks, from those through the meshes, mm",
        _mean(norms(ours - theirs)),
    )
    yield "from the raters', through the masks", _mean(norms(ours))
    yield "from the raters', through the meshes", _mean(norms(theirs))


def lost_molars(data: Path, work: Path) -> Rows:
    yield from _lost_thirds("molars", data, work)


def lost_femurs(data: Path, work: Path) -> Rows:
    yield from _lost_thirds("femurs", data, work)


def splits(data: Path, work: Path) -> Rows:
    """Of the molars' atlas, by the code behind `compare`, which would draw a page each time."""
    folder, random = _molars(data, work), np.random.default_rng(0)
    points = [folder.points(name) for name in folder.members]
    sizes = np.array([folder.specimens[name].centroid_size for name in folder.members])
    size, found = predictor("size", [f"{each:.8f}" for each in np.log(sizes)]), []
    for seed in range(200):
        term = predictor("group", random.permutation(np.resize(["a", "b"], len(points))).tolist())
        hypothesis = hypothesis_of(term, [size] * (seed % 2), 499, seed)
        result = compare_shapes(folder.model, points, term, hypothesis, np.ones(len(points)))
        found.append((result.whole.p_value <= LEVEL, result.significant_share > 0))
    whole, anywhere = 100 * np.mean(found, axis=0)
    yield "200 random splits: % with a significant whole shape", f"{whole:.1f}"
    yield "the same: % with any significant vertex", f"{anywhere:.1f}"


def adonis(data: Path, work: Path) -> Rows:
    """With Euclidean distances, vegan's `adonis2` is Procrustes ANOVA. It needs Rscript."""
    folder = _molars(data, work)
    groups = dict(zip(folder.members, np.resize(["a", "a", "b", "c"], 99), strict=False))
    _write_table(table := work / "groups.csv", groups)
    ours = compare(
        folder.path, by="group", covariates="size", specimens=table, output=work / "anova"
    )
    model, rows = folder.model, []
    for points in map(folder.points, groups):
        rows.append(model.alignment(points)(points)[model.samples].ravel())
    np.savetxt(work / "rows.csv", rows, delimiter=",")
    lines = (f"{np.log(folder.specimens[n].centroid_size)},{g}" for n, g in groups.items())
    (work / "design.csv").write_text("\n".join(["size,group", *lines, ""]))
    theirs = subprocess.check_output(["Rscript", "-e", ADONIS], cwd=work, text=True)
    yield (
        "three groups after size: R2, F and p",
        f"{ours.effect_size:.6f} {ours.f:.6f} {ours.p_value:.3f}",
    )
    yield "the same by vegan's adonis2", theirs


def swelling(data: Path, work: Path) -> Rows:
    """Twenty femurs are generated from one, and ten get a swelling on the shaft."""
    base = load(min(data.glob("femurs/*.ply")))
    groups, site = populations.swollen(base, work / "swollen")
    _write_table(table := work / "swollen.csv", groups)
    output = work / "swollen_atlas"
    yield from _atlas("swollen", work / "swollen", output, specimens=table)
    result = compare(output, by="group", output=work / "swelling")
    maps = dict(read_mesh_attributes(work / "swelling/difference.ply"))
    mean, plain = load(output / "mean.ply"), load(output / "fitted/plain0.ply")
    gaps, scale = norms(plain.vertices - site) / _scale(plain), _scale(mean)
    peak, significant = maps["difference"].argmax(), maps["p_value"] <= LEVEL
    yield "a swelling of 3: p of the whole shape", f"{result.p_value:.2g}"
    yield "its height in the map, % of sqrt(area)", f"{100 * maps['difference'][peak] / scale:.2f}"
    yield "its peak from the true place", f"{100 * gaps[peak]:.2f}"
    yield "% of the surface that is significant", f"{result.significant_share:.1f}"
    near = gaps[significant] < 2.5 * populations.WIDTH
    yield "% of that which lies on the swelling", f"{100 * near.mean():.0f}"


ROWS = brain, calcanei, masks, lost_molars, lost_femurs, splits, adonis, swelling


def main() -> None:
    named = {row.__name__: row for row in ROWS}
    parser = argparse.ArgumentParser("python -m tools.results.study", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(named)}")
    parser.add_argument("--work", type=Path, help="a folder in which to keep the files")
    arguments = parser.parse_args()
    print("| Figure | Value |", "|---|--:|", sep="\n")
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        for name in arguments.rows or named:
            for figure, value in named[name](arguments.data, arguments.work or Path(scratch)):
                print(f"| {figure} | {value} |", flush=True)


def _atlas(name: str, folder: Path, output: Path, **options: Path) -> Rows:
    rows = atlas(folder, output=output, **options).specimens
    mean = load(output / "mean.ply")
    edges = norms(mean.vertices[mean.faces] - mean.vertices[np.roll(mean.faces, 1, axis=1)])
    folds = [row.folded for row in rows]
    yield f"{name}: verdicts", str(dict(Counter(row.verdict for row in rows)))
    yield f"{name}: distinct", ", ".join(row.target.stem for row in rows if row.distinct)
    yield f"{name}: the mean's holes", str(len(boundary_loops(mean.vertices, mean.faces)[2]))
    yield f"{name}: its edges' coefficient of variation", f"{edges.std() / edges.mean():.2f}"
    yield f"{name}: % of triangles folded; at most", f"{np.mean(folds):.3f}; {np.max(folds):.3f}"


def _carried_misses(meshes: list[Path], output: Path, lengths: bool = True) -> np.ndarray:
    """(s, s, p), or with vectors (s, s, p, 3): from one specimen to another. NaN to itself."""
    fitted = [load(output / f"fitted/{mesh.stem}.ply") for mesh in meshes]
    own = [read_landmarks(mesh.with_suffix(".csv"), load(mesh)).points for mesh in meshes]
    anchors = [Projector(mesh)(points) for mesh, points in zip(fitted, own, strict=True)]
    misses = np.array([[between(mesh.vertices, each) for mesh in fitted] for each in anchors]) - own
    misses[np.diag_indices(len(meshes))] = np.nan
    return norms(misses) if lengths else misses


def split(data: Path, kind: str) -> tuple[list[Path], list[Path]]:
    """Those in the atlas, and those held out."""
    meshes = sorted(data.glob(f"{kind}/*.ply"))
    members = meshes[::2] if kind == "molars" else [m for at, m in enumerate(meshes) if at % 3 != 1]
    return members, [mesh for mesh in meshes if mesh not in members]


def _molars(data: Path, work: Path) -> AtlasFolder:
    if not (output := work / "molars_atlas").exists():
        atlas(copied(split(data, "molars")[0], work / "molars_members"), output=output)
    return AtlasFolder(output)


def _lost_thirds(kind: str, data: Path, work: Path, tuning: bool = False) -> Rows:
    """A plane across the long axis, or for a molar any axis of its crown, cuts a third off.

    The settings were chosen on every third of the molars that are held out, which do not count.
    """
    members, held_out = split(data, kind)
    output = work / f"{kind}_atlas"
    yield from _atlas(kind, copied(members, work / f"{kind}_members"), output)
    if kind == "molars":
        cases = [(m, 2.4 * at) for at, m in enumerate(held_out) if (at % 3 == 0) == tuning]
    else:
        cases = [(mesh, angle) for mesh in held_out for angle in (0, np.pi)]
    wholes, folder = {}, work / f"broken_{kind}{'_tuning' * tuning}"
    for number, (mesh, angle) in enumerate(cases):
        wholes[f"{mesh.stem}_{number}"] = whole = load(mesh)
        write_mesh(folder / f"{mesh.stem}_{number}.ply", *without_a_third(whole, angle))
    result = fit(output, folder, output=(fitted := folder.with_name(f"{folder.name}_fit")))

    mean, figures = load_shape_model(output / "model.npz").mean, []
    for row in (row for row in result.specimens if row.error is None):
        whole, path = wholes[row.target.stem], fitted / f"completed/{row.target.stem}.ply"
        points, maps = load(path).vertices, dict(read_mesh_attributes(path))
        lost, project = maps["estimated"] > 0, Projector(whole)
        mirrored = is_mirrored(mean[~lost], points[~lost])
        alone = alignment(mean[~lost], points[~lost], mirrored)(mean[lost])
        gaps, gaps_alone = (norms(project(each).points - each) for each in (points[lost], alone))
        percent = 100 / _scale(whole)
        held = np.mean(gaps <= maps["error_bound"][lost])
        bound = maps["error_bound"][lost].mean() * percent
        figures.append((gaps.mean() * percent, gaps_alone.mean() * percent, 100 * held, bound))
    ours, alone, held, bound = np.mean(figures, axis=0)
    yield f"{kind}: fragments rebuilt", f"{len(figures)} of {len(cases)}"
    yield f"{kind}: the lost third from the true surface, % of sqrt(area)", f"{ours:.2f}"
    yield f"{kind}: the same with the mean alone", f"{alone:.2f}"
    yield f"{kind}: % within the 90% bound; its mean", f"{held:.0f}; {bound:.2f}"


def without_a_third(whole: Shape, angle: float) -> tuple[np.ndarray, np.ndarray]:
    areas = vertex_areas(whole.vertices, whole.faces)
    _, wide, long = np.linalg.eigh(np.cov(whole.vertices.T, aweights=areas))[1].T
    heights = whole.vertices @ (np.cos(angle) * long + np.sin(angle) * wide)
    cut = np.quantile(heights, 2 / 3, weights=areas, method="inverted_cdf")
    return compacted(whole.vertices, whole.faces[(heights[whole.faces] < cut).all(axis=1)])


def copied(files: list[Path], folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        shutil.copyfile(file, folder / file.name)
    return folder


def _write_table(path: Path, groups: dict[str, str]) -> None:
    path.write_text("\n".join(["name,group", *(f"{name},{g}" for name, g in groups.items())]))


def _scale(shape: Shape) -> float:
    return float(np.sqrt(face_areas(shape.vertices, shape.faces).sum()))


def _mean(values: np.ndarray) -> str:
    return f"{np.nanmean(values):.2f}"


if __name__ == "__main__":
    main()
