"""The weighting functions of a network's patch operator, as in Figure 1 of MoNet's paper."""

from collections.abc import Mapping

import numpy as np
import torch
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.tri import Triangulation
from scipy.spatial import Delaunay

from shapecorr.arrays import FloatArray
from shapecorr.core import PatchConv
from shapecorr.evaluation.tables import printable
from shapecorr.geometry.surface import Surface
from shapecorr.models.model import Model, VertexModel
from shapecorr.models.vertex_patches import heat_patches

DISC_POINTS = 300  # on which heat kernels are drawn; more than a patch has, for smooth curves


def has_weights(model: Model) -> bool:
    return isinstance(model, VertexModel) and model.recipe.patch != "pixels"


def weights_figure(models: Mapping[str, Model]) -> Figure:
    """For each named MoNet, GCNN or ACNN, the level set at half of each first-layer function."""
    figure = Figure(figsize=(3.2 * len(models), 3.6), layout="constrained")
    panels = figure.subplots(1, len(models), squeeze=False)[0]
    for axes, (name, model) in zip(panels, models.items(), strict=True):
        if not (isinstance(model, VertexModel) and has_weights(model)):
            raise ValueError(f"{name}: only monet, gcnn and acnn have weighting functions to draw")
        points, weights = _heat_on_a_plane() if model.recipe.patch == "heat" else _on_a_disc(model)
        axes.add_patch(boundary := Circle((0, 0), 1, fill=False, color="0.6"))
        mesh = Triangulation(*points.T)
        for index, each in enumerate(weights.T):
            color = colormaps["turbo"]((index + 0.5) / weights.shape[1])
            curves = axes.tricontour(mesh, each / each.max(), [0.5], colors=[color])
            curves.set_clip_path(boundary)
        axes.set(xlim=(-1.02, 1.02), ylim=(-1.02, 1.02), aspect="equal")
        axes.set_title(printable(name), parse_math=False)
        axes.set_axis_off()
    return figure


@torch.no_grad()
def _on_a_disc(model: VertexModel) -> tuple[FloatArray, FloatArray]:
    layer = model.network.layers[0]
    assert isinstance(layer, PatchConv)
    rho, theta = np.mgrid[0.005:1:60j, -np.pi : np.pi : 181j][..., 1:].reshape(2, -1)
    pseudo = torch.tensor(np.column_stack([rho, theta])).to(layer.templates.weight)
    points = np.column_stack([rho * np.cos(theta), rho * np.sin(theta)])
    return points, layer.patches.weighting(pseudo).cpu().numpy()


def _heat_on_a_plane() -> tuple[FloatArray, FloatArray]:
    rows, columns = np.mgrid[-14:15, -14:15].reshape(2, -1)
    points = np.column_stack([columns + rows % 2 / 2, rows * 3**0.5 / 2])
    points = points[np.argsort(np.linalg.norm(points, axis=1))[: 2 * DISC_POINTS]]
    faces = Delaunay(points).simplices.astype(np.int64)
    plane = Surface.of_mesh(np.pad(points, ((0, 0), (0, 1))), faces)
    neighbors, kernels = heat_patches(plane, DISC_POINTS, np.eye(3)[[0] * len(faces)])
    disc = points[neighbors[0]]
    return disc / np.linalg.norm(disc[-1]), kernels[0]
