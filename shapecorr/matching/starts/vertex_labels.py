"""The paper's start: label the points of both shapes, and compose through the reference."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import torch
from scipy.spatial import KDTree

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.closest_points import closest_points_near
from shapecorr.geometry.geodesics import nearest_source
from shapecorr.geometry.repair.cleaning import Cleaned, clean
from shapecorr.geometry.surface import Surface
from shapecorr.geometry.triangles import valence_counts
from shapecorr.matching.filters.consensus import Consensus
from shapecorr.matching.filters.product_manifold import FILTERS, filtered
from shapecorr.matching.fit.presets import polish, polish_or_pull
from shapecorr.matching.nearest import nearest_both_ways
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.stages import Hints, Proposal
from shapecorr.matching.starts.network import SampleLabeller
from shapecorr.models.model import VertexModel
from shapecorr.models.vertex_inputs import (
    VIEW_LABELS,
    as_inputs,
    label_sampling,
    refuse_depth_image,
    sample_features,
    stored_features,
)

NORMAL_WEIGHT = 0.01  # keeps limbs that touch apart
CHOICES = 16  # of each point's labels
OTHER_TRIANGULATION = (
    "this model knows only the triangulation that it was trained on, and these shapes have "
    "another. Train it again with this release, or match without a model."
)


class Labelled(NamedTuple):
    mesh: Cleaned  # with its own triangles, none of them split
    labels: IntArray  # (n,), for each of its points one of the cleaned reference
    confidence: FloatArray  # (n,), the log probability of each


class ResampledLabeller(SampleLabeller):
    """For any triangulation, and for point clouds. The network errs anew on each resampling."""

    samplings = 8  # on validation shapes, a tenth less error than with four

    def __init__(self, model: VertexModel, device: torch.device, seed: int) -> None:
        def scores(samples: Surface) -> FloatArray:
            features = sample_features(samples, model.recipe)
            return model.network.sample_scores(as_inputs(features, device))

        assert model.atlas is not None
        super().__init__(scores, model.atlas, seed)
        self.count = model.recipe.samples

    def _answer(self, shape: Prepared, first: int, mirrored: bool) -> FloatArray:
        refuse_depth_image(shape.cleaned.shape)
        surface, own = shape.cleaned.surface, shape.sampling.samples
        samples = surface.coarsened(sampling := surface.sample(self.count, own[first]))
        scores = self.network(samples.mirrored() if shape.mirrored else samples)
        return self.atlas.locate(scores)[sampling.cell[own]]


class VertexLabeller:
    """Two meshes with the reference's own triangulation get an exact map, which is final."""

    filter_name = FILTERS[0]

    def __init__(self, model: VertexModel, device: torch.device, seed: int = 0) -> None:
        self.network, self.recipe, self.device = model.network.to(device), model.recipe, device
        self.reference = clean(model.reference, split=False)
        self.label_sampling = label_sampling(self.reference.surface, self.recipe)
        self.resampled = model.atlas and ResampledLabeller(model, device, seed)
        self._labelled: WeakKeyDictionary[Prepared, Labelled] = WeakKeyDictionary()
        self._consistent: WeakKeyDictionary[Prepared, Labelled] = WeakKeyDictionary()

    def propose(self, source: Prepared, target: Prepared, hints: Hints) -> Proposal:
        exact = self.names_vertices(source) and self.names_vertices(target)
        if self.resampled and not exact:
            return replace(self.resampled.propose(source, target, hints), refiners=[polish_or_pull])
        mapping = self._map(source, target, self.filter_name if hints.refine else None)
        caveat = "" if exact else OTHER_TRIANGULATION
        return Proposal([mapping], [polish] if hints.pins else [], caveat=caveat)

    def _map(self, source: Prepared, target: Prepared, filter_name: str | None) -> SampleMap:
        ours, theirs = map(self.consistent if filter_name else self.labelled, (source, target))
        point_map = self.composed(ours, theirs)
        if filter_name:
            point_map = filtered(ours.mesh.surface, theirs.mesh.surface, point_map, filter_name)

        images, own = theirs.mesh.vertex_of_point[point_map], ours.mesh.point_of_vertex

        moved = target.inward(
            theirs.mesh.outward(_carried(source, ours.mesh, theirs.mesh, point_map))
        )
        oriented = np.hstack([moved, NORMAL_WEIGHT * source.normals_after(moved)])
        forward, backward = nearest_both_ways(oriented, target.oriented(NORMAL_WEIGHT))
        vertex_map = np.where(own >= 0, images[own], -1)
        return SampleMap(source, target, forward, backward, vertex_map=vertex_map)

    def knows(self, shape: Prepared) -> bool:
        return self.names_vertices(shape) or bool(self.resampled and self.resampled.knows(shape))

    def names_vertices(self, shape: Prepared) -> bool:
        """Whether the shape has the triangulation that the network has learned."""
        given, reference = shape.cleaned.shape, self.reference
        if not self.network.labels or len(given.faces) != len(reference.shape.faces):
            return False
        if shape.mirrored and self.resampled:
            return False
        faces = clean(given, split=False).surface.faces
        return valence_counts(faces) == valence_counts(reference.surface.faces)

    def labelled(self, shape: Prepared) -> Labelled:
        if shape not in self._labelled:
            self._labelled[shape] = self._label(shape)
        return self._labelled[shape]

    def _label(self, shape: Prepared) -> Labelled:
        mesh = clean(shape.cleaned.shape, split=False)
        inputs = as_inputs(stored_features(mesh.shape, self.recipe), self.device)
        labels, confidence = self.network.label(inputs)
        return Labelled(mesh, self.label_sampling.samples[labels], confidence)

    def consistent(self, shape: Prepared) -> Labelled:
        """The sparse filters reach only a few edges, and would keep a hand on the wrong side."""
        if shape not in self._consistent:
            mesh = clean(shape.cleaned.shape, split=False)
            inputs = as_inputs(stored_features(mesh.shape, self.recipe), self.device)
            cells = shape.sampling.cell[shape.cleaned.point_of_vertex[mesh.vertex_of_point]]
            found = self.consensus.labels(shape, cells, *self.network.likeliest(inputs, CHOICES))
            self._consistent[shape] = Labelled(mesh, *found)
        return self._consistent[shape]

    @cached_property
    def consensus(self) -> Consensus:
        return Consensus(self.reference.surface, VIEW_LABELS)

    def composed(self, source: Labelled, target: Labelled) -> IntArray:
        """For each point of the source, the target's point whose label is nearest to its own."""
        # Where several points claim one label the likeliest has it, so vertex order never decides.
        by_confidence = np.argsort(-target.confidence)
        claimed, first = np.unique(target.labels[by_confidence], return_index=True)
        nearest = nearest_source(self.reference.surface.graph, claimed)
        return by_confidence[first][nearest[source.labels]]


def nearest_points(shape: Prepared, mesh: Cleaned) -> IntArray:
    """(n,), the point of the shape's own mesh that is nearest to each sample."""
    return KDTree(mesh.surface.points).query(mesh.inward(shape.cleaned.outward(shape.points)))[1]


def _carried(shape: Prepared, source: Cleaned, target: Cleaned, point_map: IntArray) -> FloatArray:
    """(n, 3), where a map between the meshes' points takes the samples, which lie between those."""
    surface, samples = source.surface, source.inward(shape.cleaned.outward(shape.points))
    near = nearest_points(shape, source)
    faces, weights = closest_points_near(surface.points, surface.faces, samples, near)
    return np.einsum("nc,nci->ni", weights, target.surface.points[point_map[surface.faces[faces]]])
