"""The parts of MoNet's pipeline, on a shape's own vertices and in its own units.

Each function cleans the shape as `match` does. Copies of a vertex along a seam get one value. A
vertex that cleaning sets aside, or thins out of a dense cloud, takes that of the nearest one left.
One that is NaN or far from the rest is left out.
"""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shapecorr.arrays import FloatArray
from shapecorr.errors import InputError, warn
from shapecorr.geometry import polar
from shapecorr.geometry.eigenbasis import cotangent_eigenbasis
from shapecorr.geometry.geodesics import distances_from
from shapecorr.geometry.graph import with_shortcuts
from shapecorr.geometry.polar import PolarPatches
from shapecorr.geometry.repair.cleaning import Cleaned, clean
from shapecorr.geometry.shot import FEWEST_NEIGHBORS, MOST_SUPPORT_POINTS, surface_shot
from shapecorr.inputs import ShapeLike, as_shape

if TYPE_CHECKING:
    from torch import Tensor

# As `train --arch monet` has them.
SHOT_RADIUS = 0.06  # of sqrt(area)
POTENTIAL_SAMPLES = 64


@dataclass(frozen=True, eq=False)
class Eigenbasis:
    """The first k eigenfunctions of the Laplace-Beltrami operator, on n vertices.

    Attributes:
        functions: (n, k), the constant first, orthonormal under `areas`; 0 where left out.
        eigenvalues: (k,), ascending, in 1 / unit^2.
        areas: (n,), the part of the surface that each vertex stands for.
    """

    functions: FloatArray
    eigenvalues: FloatArray
    areas: FloatArray

    def coefficients(self, values: ArrayLike) -> FloatArray:
        """(k,) or (k, d), of (n,) or (n, d) values. `functions @ coefficients` goes back.

        Masked values count as zero.
        """
        used = self.areas > 0
        return (self.functions.T * self.areas)[:, used] @ np.ma.filled(values, 0)[used]


class MoNetInputs(NamedTuple):
    """The arguments of `MoNetConv(544, ..., dimensions=2, angular=[1])`, in order.

    Attributes:
        features: (n, 544), the square roots of SHOT descriptors, at a root mean square of one.
        neighbors: (n, k), as in `PolarPatches`.
        pseudo: (n, k, 2), the distance as a share of the patch's radius, and the angle.
    """

    features: "Tensor"
    neighbors: "Tensor"
    pseudo: "Tensor"


def shot(shape: ShapeLike, *, radius: float | None = None, bins: int = 17) -> FloatArray:
    """SHOT descriptors (Tombari, Salti and Di Stefano 2010).

    Args:
        shape: as in `match`.
        radius: of the ball that is described; by default 6% of sqrt(area).
        bins: of each of the 32 histograms. 17 gives MoNet's 544 dimensions, and 11 PCL's 352.

    Returns:
        (n, 32 * bins) float32. A row has length one, or is zero if its vertex is left out or its
        ball holds fewer than five others.
    """
    _check_count("bins", bins, 2, 256)
    if radius is not None and not (isinstance(radius, Real) and 0 < radius < np.inf):
        raise InputError(f"radius must be a positive length in the shape's units, not {radius!r}.")
    cleaned = _cleaned(shape)
    return _shot(cleaned, SHOT_RADIUS if radius is None else radius / cleaned.scale, bins)


def polar_patches(shape: ShapeLike, *, neighbors: int = 24) -> PolarPatches:
    """Geodesic polar coordinates around every vertex (Schmidt, Grimm and Wyvill 2006).

    Angles start from the direction in which the mean geodesic distance to the shape grows, so
    they depend on neither frame nor vertex order. A vertex that is left out has only itself.

    Args:
        shape: as in `match`.
        neighbors: the size of a patch, with its centre.
    """
    return _patches(_cleaned(shape), neighbors)


def geodesic_distances(shape: ShapeLike, sources: ArrayLike) -> FloatArray:
    """Distances along the surface, from one vertex (n,) or from each of several (s, n).

    Paths run on a subdivided mesh and may cut across its triangles; on a sphere they are 0.5%
    too long on average. Separate parts are joined where they are nearest. A vertex that is left
    out is at infinity.

    Args:
        shape: as in `match`.
        sources: vertex numbers, from 0.
    """
    cleaned, chosen = clean(as_shape(shape, "shape")), np.ma.filled(sources, -1)
    surface, points = cleaned.surface, cleaned.point_of_vertex
    if chosen.dtype.kind not in "iu" or ((chosen < 0) | (chosen >= len(points))).any():
        raise InputError(
            f"{cleaned.shape.name}: sources must be whole numbers from 0 to {len(points) - 1}."
        )
    graph, starts = with_shortcuts(surface.graph, surface.points), points[chosen.ravel()]
    distances = cleaned.scale * distances_from(graph, starts.clip(0))[:, points]
    distances[starts < 0] = distances[:, points < 0] = np.inf
    return distances.reshape(*chosen.shape, len(points))


def eigenbasis(shape: ShapeLike, *, count: int = 30) -> Eigenbasis:
    """The first eigenfunctions of the cotangent Laplacian, or on a cloud of a graph Laplacian.

    The same shape and `count` always give the same functions, signs included. On randomly
    scattered points, eigenvalues come out about 15% lower than on the mesh.

    Args:
        shape: as in `match`.
        count: how many.
    """
    cleaned = _cleaned(shape)
    surface, points, scale = cleaned.surface, cleaned.point_of_vertex, cleaned.scale
    _check_count(f"{cleaned.shape.name}: count", count, 1, len(surface) - 1)
    functions, eigenvalues = cotangent_eigenbasis(surface, count)
    owners = cleaned.own_point if len(surface.faces) else points
    shares = surface.areas / np.bincount(owners[owners >= 0], minlength=len(surface)).clip(1)
    areas = np.where(owners >= 0, shares[owners], 0) * scale**2
    return Eigenbasis(_at_vertices(cleaned, functions) / scale, eigenvalues / scale**2, areas)


def monet_inputs(shape: ShapeLike, *, neighbors: int = 24) -> MoNetInputs:
    """From a shape to the tensors that a `MoNetConv` takes: `layer(*monet_inputs(shape))`.

    They do not depend on the shape's frame or size.

    Args:
        shape, neighbors: as in `polar_patches`.
    """
    import torch  # takes seconds, and the other features do without it

    cleaned = _cleaned(shape)
    patches = _patches(cleaned, neighbors)
    rho = patches.rho / patches.rho[:, -1:].clip(1e-12 * cleaned.scale)
    # Square roots keep a histogram's few full bins from drowning the rest.
    features = np.sqrt(_shot(cleaned, SHOT_RADIUS, 17))
    features /= np.sqrt((features**2).mean(axis=1, keepdims=True)).clip(1e-12)
    pseudo = np.stack([rho, patches.theta], axis=2, dtype=np.float32)
    return MoNetInputs(*map(torch.from_numpy, (features, patches.neighbors, pseudo)))


def _cleaned(shape: ShapeLike) -> Cleaned:
    return clean(as_shape(shape, "shape"), split=False)


def _at_vertices(cleaned: Cleaned, at_points: NDArray[Any]) -> NDArray[Any]:
    rows = at_points[cleaned.point_of_vertex]
    rows[cleaned.point_of_vertex < 0] = 0
    return rows


def _shot(cleaned: Cleaned, radius: float, bins: int) -> FloatArray:
    most = MOST_SUPPORT_POINTS * max(1, SHOT_RADIUS / radius) ** 2
    descriptors = surface_shot(cleaned.surface, radius, bins, most)
    if (empty := np.mean(~descriptors.any(axis=1))) > 0.5:
        warn(
            f"{cleaned.shape.name}: {empty:.0%} of its SHOT descriptors are zero, for lack of "
            f"{FEWEST_NEIGHBORS} vertices within {radius * cleaned.scale:.3g}. Subdivide it."
        )
    return _at_vertices(cleaned, descriptors)


def _patches(cleaned: Cleaned, count: int) -> PolarPatches:
    surface = cleaned.surface
    _check_count(f"{cleaned.shape.name}: neighbors", count, 3, len(surface))
    found = polar.polar_patches(surface, count, surface.mean_distance(POTENTIAL_SAMPLES))
    neighbors = _at_vertices(cleaned, cleaned.vertex_of_point[found.neighbors])
    itself, left_out = np.arange(len(neighbors)), cleaned.point_of_vertex < 0
    neighbors[:, 0], neighbors[left_out] = itself, itself[left_out, None]
    rho, theta = (_at_vertices(cleaned, each) for each in (found.rho, found.theta))
    return PolarPatches(neighbors, cleaned.scale * rho, theta)


def _check_count(name: str, value: int, least: int, most: int) -> None:
    if not (isinstance(value, Integral) and least <= value <= most):
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")
