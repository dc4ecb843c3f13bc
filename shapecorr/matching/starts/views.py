"""The start from a network that was trained on range maps, and so labels only views."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
import torch

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import InputError
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.geometry.triangles import area_vectors
from shapecorr.matching.fit.presets import polish
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.sample_map import Overlap
from shapecorr.matching.stages import Hints, Proposal
from shapecorr.matching.starts.network import map_by_places
from shapecorr.matching.starts.vertex_labels import Labelled, VertexLabeller, nearest_points
from shapecorr.models.model import VertexModel
from shapecorr.models.vertex_inputs import as_inputs, stored_features
from shapecorr.range_map import RangeMap

ONE_SIDED = 0.3  # the share of a view's area that faces one way, net; a half sphere has 0.5
NORMAL_WEIGHT = 0.02
NEAR_BEST = 0.08


class ViewLabeller(VertexLabeller):
    """`vertex_map` matches a whole shape to the reference, which the network cannot."""

    def __init__(
        self,
        model: VertexModel,
        device: torch.device,
        vertex_map: Callable[[Prepared, Prepared], IntArray],
    ) -> None:
        super().__init__(model, device)
        self._vertex_map = vertex_map
        surface = self.reference.surface
        self._oriented = np.hstack([surface.points, NORMAL_WEIGHT * surface.normals])
        self._places: WeakKeyDictionary[Prepared, FloatArray] = WeakKeyDictionary()

    def knows(self, shape: Prepared) -> bool:
        return True

    def propose(self, source: Prepared, target: Prepared, hints: Hints) -> Proposal:
        """In place of any filter, a view's labels are made to agree with each other."""
        if not (_is_view(source) or _is_view(target)):
            raise InputError(
                f"{source.cleaned.shape.name} and {target.cleaned.shape.name}: neither is a range "
                "map, which this model was trained on. Give a depth image, or drop --model."
            )
        if hints.refine:
            rough = map_by_places(source, target, self.places(source), self.places(target))
            return Proposal([rough], [polish])
        raw = replace(
            self._map(source, target, None),
            scale=self._size(source) / self._size(target),
            overlap=Overlap(_is_view(source), _is_view(target)),
        )
        return Proposal([raw])

    def places(self, shape: Prepared) -> FloatArray:
        """(n, 6), the position and normal of each sample's twin on the reference."""
        if shape not in self._places:
            self._places[shape] = self._agreed(shape) if _is_view(shape) else self._matched(shape)
        return self._places[shape]

    def _agreed(self, view: Prepared) -> FloatArray:
        mesh = self.labelled(view).mesh
        inputs = as_inputs(stored_features(mesh.shape, self.recipe), self.device)
        rows = torch.from_numpy(nearest_points(view, mesh)).to(self.device)
        beliefs = (
            torch.cat([*self.network.beliefs(inputs, rows)]).clamp(min=-30).exp().cpu().numpy()
        )
        beliefs = self.consensus.beliefs(view, beliefs, self._size(view))
        # The mean around the best label is finer than the labels are.
        beliefs *= self.consensus.distances[beliefs.argmax(axis=1)] < NEAR_BEST
        places = beliefs @ self._oriented[self.label_sampling.samples]
        return places / beliefs.sum(axis=1, keepdims=True)

    def _matched(self, whole: Prepared) -> FloatArray:
        labelled = self.labelled(whole)
        return self._oriented[labelled.labels[nearest_points(whole, labelled.mesh)]]

    def _size(self, shape: Prepared) -> float:
        """The shape's sqrt(area) on the reference."""
        return shape.cleaned.scale / self.reference.scale if _is_view(shape) else 1.0

    @cached_property
    def _whole(self) -> Prepared:
        return Prepared(clean(self.reference.shape))

    def _label(self, shape: Prepared) -> Labelled:
        given = shape.cleaned.shape
        if _is_view(shape) or len(given.faces) == 0:
            return super()._label(shape)
        twins: IntArray = np.arange(len(given.vertices))
        if given.fingerprint != self.reference.shape.fingerprint:
            twins = self._vertex_map(shape, self._whole)
        mesh = clean(given, split=False)
        labels, confidence = np.zeros(len(mesh.surface), np.int64), np.zeros(len(mesh.surface))
        known = (mesh.own_point >= 0) & (twins >= 0)
        labels[mesh.own_point[known]] = self.reference.point_of_vertex[twins[known]].clip(0)
        confidence[mesh.own_point[known]] = 1
        return Labelled(mesh, labels, confidence)


def _is_view(shape: Prepared) -> bool:
    surface = shape.cleaned.surface
    facing = area_vectors(surface.points, surface.faces).sum(axis=0)
    return isinstance(shape.cleaned.shape, RangeMap) or bool(np.linalg.norm(facing) > ONE_SIDED)
