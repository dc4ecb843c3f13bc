"""Images as graphs of superpixels, which differ from one image to the next."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.core.graph import Graph
from shapecorr.geometry.compiled import compiled

ROUNDS = 4
CANDIDATES = 6  # the seeds that a pixel may join
# Black differs from white as much as this many superpixel widths, so that borders follow strokes.
CONTRAST = 3.0


@dataclass(frozen=True)
class Superpixels:
    """Of b images with n superpixels each, as one graph in which each image is a component."""

    regions: Tensor  # (b, side, side), each pixel's superpixel within its image
    intensities: Tensor  # (b * n, 1)
    positions: Tensor  # (b * n, 2), barycentres as column and row, in superpixel widths
    graph: Graph  # joins those that touch, with weights exp(-distance^2), and has self-loops


def superpixels(images: Tensor, count: int) -> Superpixels:
    """Split (b, side, side) images in [0, 1] into exactly `count` regions each.

    This is SLIC (Achanta et al. 2012): k-means on position and intensity, among nearby seeds.
    """
    places, candidates = _seeds(images.shape[-1], count)
    flat = images.flatten(1).cpu().numpy() * np.float32(CONTRAST)
    regions, centers = _cluster(flat, places, candidates, count)
    regions = regions.reshape(images.shape)
    edges = torch.from_numpy(_touching(regions, count).T.copy())
    positions, intensities = torch.from_numpy(centers).flatten(0, 1).split([2, 1], dim=1)
    positions = positions.contiguous()
    x, y = (positions.index_select(0, edges[0]) - positions.index_select(0, edges[1])).T
    graph = Graph(edges, len(positions), edge_weight=torch.exp(-x * x - y * y))
    device = images.device
    return Superpixels(
        torch.from_numpy(regions),
        intensities.to(device) / CONTRAST,
        positions.to(device),
        graph.to(device),
    )


@cache
def _seeds(side: int, count: int) -> tuple[FloatArray, IntArray]:
    """Each pixel's place (p, 2), and its nearest seeds (p, CANDIDATES), which lie in even rows."""
    pixels = np.indices((side, side))[::-1].reshape(2, -1).T
    rows = round(count**0.5)
    row, along = np.divmod((np.arange(count) + 0.5) * rows / count, 1)
    # On whole pixels, so that each seed starts with at least one.
    seeds = np.floor(np.stack([along, (row + 0.5) / rows], axis=1) * side)
    candidates = KDTree(seeds).query(pixels, CANDIDATES)[1]
    return ((pixels + 0.5) * count**0.5 / side).astype(np.float32), candidates


@compiled
def _cluster(
    images: FloatArray, places: FloatArray, candidates: IntArray, count: int
) -> tuple[IntArray, FloatArray]:
    regions = np.empty(images.shape, np.int64)
    all_centers = np.zeros((len(images), count, 3), np.float32)
    sizes = np.zeros(count, np.int64)
    for index in range(len(images)):
        image, region, centers = images[index], regions[index], all_centers[index]
        for pixel in range(len(image)):
            region[pixel] = candidates[pixel, 0]
        _average(image, places, region, centers, sizes)
        for _ in range(ROUNDS):
            for pixel in range(len(image)):
                if sizes[region[pixel]] == 1:  # a superpixel keeps its last pixel
                    continue
                nearest, least = 0, np.float32(np.inf)
                for slot in range(CANDIDATES):
                    seed = candidates[pixel, slot]
                    x, y = centers[seed, 0] - places[pixel, 0], centers[seed, 1] - places[pixel, 1]
                    shade = centers[seed, 2] - image[pixel]
                    distance = x * x + y * y + shade * shade
                    if distance < least:
                        nearest, least = seed, distance
                sizes[region[pixel]] -= 1
                sizes[nearest] += 1
                region[pixel] = nearest
            _average(image, places, region, centers, sizes)
    return regions, all_centers


@compiled
def _average(
    image: FloatArray, places: FloatArray, region: IntArray, centers: FloatArray, sizes: IntArray
) -> None:
    centers[:], sizes[:] = 0, 0
    for pixel, seed in enumerate(region):
        centers[seed, 0] += places[pixel, 0]
        centers[seed, 1] += places[pixel, 1]
        centers[seed, 2] += image[pixel]
        sizes[seed] += 1
    for seed in range(len(centers)):
        for part in range(3):
            centers[seed, part] /= sizes[seed]


@compiled
def _touching(regions: IntArray, count: int) -> IntArray:
    """(e, 2) pairs of superpixels that share a side or a corner, or are the same."""
    side = regions.shape[1]
    edges = np.empty((9 * regions.size, 2), np.int64)
    last_image = np.full((count, count), -1, np.int32)
    found = 0
    for image in range(len(regions)):
        for row in range(side):
            for column in range(side):
                own = regions[image, row, column]
                for near_row in range(max(row - 1, 0), min(row + 2, side)):
                    for near_column in range(max(column - 1, 0), min(column + 2, side)):
                        other = regions[image, near_row, near_column]
                        if last_image[own, other] != image:
                            last_image[own, other] = image
                            edges[found, 0] = image * count + other
                            edges[found, 1] = image * count + own
                            found += 1
    return edges[:found]
