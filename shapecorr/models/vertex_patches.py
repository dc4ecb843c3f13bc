"""The four kinds of patch. Each is neighbours (n, k) and their pseudo-coordinates (n, k, d)."""

import math
from dataclasses import replace

import numpy as np
from scipy import sparse

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.anisotropic import curvature_directions, edge_conductances
from shapecorr.geometry.compiled import compiled
from shapecorr.geometry.heat_kernels import heat_kernels
from shapecorr.geometry.polar import edge_coordinates, log_maps, polar_patches
from shapecorr.geometry.repair.cleaning import Cleaned
from shapecorr.geometry.surface import Surface
from shapecorr.geometry.triangles import area_vectors, vertex_areas
from shapecorr.range_map import RangeMap

Patches = tuple[IntArray, FloatArray]

MOST_ENTRIES = 300_000  # of all discs together, before they are thinned
SPARE_HUBS = 1.1  # so that few discs hold too few
BEYOND = 9.0  # a distance that no kernel reaches, for a patch's empty places
ANISOTROPY, ANGLES = 100.0, 8
TIMES = (0.25, 0.5, 1.0)  # as shares of the longest
LONGEST_SPREAD = 0.5  # the heat's standard deviation by then, as a share of the patch's radius
WINDOW = 5  # pixels a side


def ring_patches(surface: Surface, count: int, potential: FloatArray) -> Patches:
    """Each vertex and up to `count` - 1 of those across an edge. Only stored models have these."""
    graph, chart = surface.graph, edge_coordinates(surface, potential)
    order = np.lexsort((graph.lengths, tails := graph.tails))
    slots = 1 + np.arange(len(order)) - graph.offsets[tails]
    edges, places = order[slots < count], (tails[slots < count], slots[slots < count])
    neighbors = np.arange(len(surface))[:, None].repeat(places[1].max() + 1, axis=1)
    rho, theta = np.zeros((2, *neighbors.shape))
    neighbors[places], rho[places] = graph.heads[edges], graph.lengths[edges]
    theta[places] = np.angle(chart[edges])
    rho /= rho.max(axis=1, keepdims=True).clip(1e-12)
    rho[:, 1:][neighbors[:, 1:] == neighbors[:, :1]] = BEYOND
    return neighbors, np.stack([rho, theta], axis=2)


def spread_polar_patches(
    surface: Surface, count: int, radius: float, potential: FloatArray, interleaved: bool
) -> Patches:
    """The distance as a share of the patch's radius, and the angle.

    A patch is up to `count` points spread over a disc of `radius`, or the nearest if it is small.
    They come from one even lattice, so that training need compute little else. If `interleaved`,
    each point draws on a lattice of its own, as in a dilated convolution. Then neighbours err
    apart from each other, and their votes can mend that.
    """
    within = round(np.pi * radius**2 * len(surface))
    if within * len(surface) > MOST_ENTRIES:  # each point borrows the patch of a sample beside it
        samples, cell = sampling = surface.sample(int((MOST_ENTRIES / 4) ** 0.5 / radius))
        coarse = surface.coarsened(sampling)
        neighbors, pseudo = spread_polar_patches(
            coarse, count, radius, potential[samples], interleaved
        )
        neighbors = samples[neighbors][cell]
        neighbors[:, 0] = np.arange(len(surface))
        return neighbors, pseudo[cell]
    discs = polar_patches(surface, max(count, within), potential)
    neighbors = discs.neighbors
    pseudo = np.stack([discs.rho / discs.rho[:, -1:].clip(1e-12), discs.theta], axis=2)
    if within <= count:
        return neighbors, pseudo
    if interleaved:
        lattice = _lattices(neighbors, math.ceil(within / count))
        passed_over = lattice[neighbors] != lattice[:, None]
    else:
        hubs = surface.sample(math.ceil(SPARE_HUBS * count * len(surface) / within)).samples
        passed_over = ~np.isin(neighbors, hubs)
        passed_over[:, 0] = False  # the centre
    neighbors, pseudo[passed_over, 0] = np.where(passed_over, neighbors[:, :1], neighbors), BEYOND
    ranks = np.argsort(passed_over, axis=1, kind="stable")[:, :count]
    return np.take_along_axis(neighbors, ranks, 1), np.take_along_axis(pseudo, ranks[..., None], 1)


@compiled
def _lattices(neighbors: IntArray, count: int) -> IntArray:
    """(n,). Each point in turn joins the lattice that keeps farthest from it so far."""
    lattice, crowding = np.full(len(neighbors), -1), np.empty(count)
    for point in range(len(neighbors)):
        crowding[:] = 0
        for rank, other in enumerate(neighbors[point]):
            if lattice[other] >= 0:
                crowding[lattice[other]] += 1 / (1 + rank)
        lattice[point] = crowding.argmin()
    return lattice


def heat_patches(
    surface: Surface,
    count: int,
    directions: FloatArray | None = None,
    angles: int = ANGLES,
    times: tuple[float, ...] = TIMES,
) -> Patches:
    """The share of the heat that reaches each of the `count` nearest, by time and then by angle.

    Times follow the size of the patch, so that it holds nearly all of the heat on any mesh.
    """
    directions = curvature_directions(surface) if directions is None else directions
    conductances = edge_conductances(surface, directions, angles, ANISOTROPY)
    domains, chart = log_maps(surface, 2 * count)
    longest = (LONGEST_SPREAD * np.abs(chart[:, :count][:, -1])) ** 2 / 2
    kernels = heat_kernels(surface, conductances, domains, longest, times)[:, :count]
    return domains[:, :count], kernels.reshape(*kernels.shape[:2], -1)


def triangulated(samples: Surface) -> Surface:
    """With a face wherever the cells of three samples touch: the dual of their Voronoi diagram.

    Those of a point cloud may overlap. The areas then count each layer, as the Laplacian does.
    """
    graph = samples.graph
    later = sparse.triu(sparse.csr_array(graph.matrix, dtype=bool), format="csr")
    edge, third = (later[graph.edges[:, 0]] * later[graph.edges[:, 1]]).nonzero()
    faces = np.column_stack([graph.edges[edge], third])
    outward = np.einsum("mi,mci->m", area_vectors(samples.points, faces), samples.normals[faces])
    faces = np.where(outward[:, None] < 0, faces[:, ::-1], faces)
    return replace(samples, faces=faces, areas=vertex_areas(samples.points, faces))


def pixel_patches(cleaned: Cleaned, radius: float) -> Patches:
    """A square window, dilated to about the area of a disc of `radius`: 1 where it sees surface."""
    view = cleaned.shape
    assert isinstance(view, RangeMap)
    kept = cleaned.own_point >= 0
    pixels = np.empty((len(cleaned.surface), 2), np.int64)
    pixels[cleaned.own_point[kept]] = view.pixels[kept]

    pixel_width = np.median(view.vertices[:, 2]) / view.camera.fx / cleaned.scale
    dilation = int(np.clip(round(np.sqrt(np.pi) * radius / pixel_width / WINDOW), 1, pixels.max()))
    offsets = dilation * np.indices((WINDOW, WINDOW)).reshape(2, -1).T
    point_at = np.full(pixels.max(axis=0) + offsets[-1] + 1, -1)
    point_at[*(pixels + offsets[-1] // 2).T] = np.arange(len(pixels))
    window = point_at[*np.moveaxis(pixels[:, None] + offsets, 2, 0)]
    present, centers = window >= 0, np.arange(len(pixels))[:, None]
    return np.where(present, window, centers), present[..., None].astype(np.float64)
