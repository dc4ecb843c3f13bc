"""The start from a network that was trained on range maps, and so labels only views."""

from collections.abc import Callable
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
import torch

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import InputError
from shapecorr.geometry.cleaning import clean
from shapecorr.geometry.triangles import area_vectors
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.refinement.consensus import agreed_places
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.starts.network import map_by_places
from shapecorr.matching.starts.vertex_labels import Labelled, LabelStart, nearest_points
from shapecorr.models.model import VertexModel
from shapecorr.models.vertex_inputs import as_inputs, stored_features
from shapecorr.range_map import RangeMap

ONE_SIDED = 0.3  # the share of a view's area that faces one way, net; a half sphere has 0.5
NORMAL_WEIGHT = 0.02


class ViewStart(LabelStart):
    """`vertex_map` matches a whole shape to the reference, which the network cannot."""

    def __init__(
        self,
        model: VertexModel,
        device: torch.device,
        vertex_map: Callable[[Prepared, Prepared], IntArray],
    ) -> None:
        super().__init__(model, device)
        self._whole, self._vertex_map = Prepared(clean(model.reference)), vertex_map
        kept = self.reference.own_point >= 0
        self._cell_of_label = np.empty(len(self.reference.surface), np.int64)
        self._cell_of_label[self.reference.own_point[kept]] = self._whole.sampling.cell[
            self._whole.cleaned.point_of_vertex[kept]
        ]
        self._places: WeakKeyDictionary[Prepared, FloatArray] = WeakKeyDictionary()

    def knows(self, shape: Prepared) -> bool:
        return True

    def __call__(self, source: Prepared, target: Prepared, filter_name: str | None) -> SampleMap:
        """In place of any filter, a view's labels are made to agree with each other."""
        if not (_is_view(source) or _is_view(target)):
            raise InputError(
                f"{source.cleaned.shape.name} and {target.cleaned.shape.name}: neither is a range "
                "map, which this model was trained on. Give a depth image, or drop --model."
            )
        if filter_name:
            return map_by_places(source, target, self.places(source), self.places(target))
        raw = super().__call__(source, target, None)
        sizes = (each.cleaned.scale / self._whole.cleaned.scale for each in (source, target))
        lacks = _is_view(source), _is_view(target)
        ours, theirs = (size if view else 1.0 for size, view in zip(sizes, lacks, strict=True))
        return replace(raw, scale=ours / theirs, source_lacks=lacks[0], target_lacks=lacks[1])

    def places(self, shape: Prepared) -> FloatArray:
        """(n, 6), the position and normal of each sample's twin on the reference."""
        if shape not in self._places:
            if _is_view(shape):
                scale = shape.cleaned.scale / self._whole.cleaned.scale
                twins = agreed_places(shape, self._whole, self._beliefs(shape), scale)
            else:
                labelled = self.labelled(shape)
                twins = self._cell_of_label[labelled.labels[nearest_points(shape, labelled.mesh)]]
            self._places[shape] = self._whole.oriented(NORMAL_WEIGHT)[twins]
        return self._places[shape]

    def _beliefs(self, view: Prepared) -> FloatArray:
        """(n, n), the network's probability that each sample is each sample of the reference."""
        mesh = self.labelled(view).mesh
        inputs = as_inputs(stored_features(mesh, self.recipe), self.device)
        rows, cells = (
            torch.from_numpy(each).to(self.device)
            for each in (nearest_points(view, mesh), self._cell_of_label)
        )
        blocks = [
            block.new_zeros(len(block), len(rows)).index_add_(1, cells, block.clamp(min=-30).exp())
            for block in self.network.beliefs(inputs, rows)
        ]
        return torch.cat(blocks).cpu().numpy()

    def _label(self, shape: Prepared) -> Labelled:
        given = shape.cleaned.shape
        if _is_view(shape) or len(given.faces) == 0:
            return super()._label(shape)
        twins = np.arange(len(given.vertices))
        if given.fingerprint != self.reference.shape.fingerprint:
            twins = self._vertex_map(shape, self._whole)
        mesh = clean(given, split=False)
        labels, sureness = np.zeros(len(mesh.surface), np.int64), np.zeros(len(mesh.surface))
        known = (mesh.own_point >= 0) & (twins >= 0)
        labels[mesh.own_point[known]] = self.reference.point_of_vertex[twins[known]].clip(0)
        sureness[mesh.own_point[known]] = 1
        return Labelled(mesh, labels, sureness)


def _is_view(shape: Prepared) -> bool:
    surface = shape.cleaned.surface
    facing = area_vectors(surface.points, surface.faces).sum(axis=0)
    return isinstance(shape.cleaned.shape, RangeMap) or bool(np.linalg.norm(facing) > ONE_SIDED)
