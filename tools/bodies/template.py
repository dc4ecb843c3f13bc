"""The anny body model, with its mouth and eye sockets sealed. Only this file knows anny."""

import anny
import numpy as np
import torch
from anny.face_segmentation import get_face_segmentation_mask
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from tools.bodies.mesh import Mesh, half_edges
from tools.bodies.skeleton import MIRROR, Figure

CAVITIES = ["mouth_cavity", "eye_cavity.L", "eye_cavity.R"]
# anny has z up and faces -y.
TO_Y_UP = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
# anny's default age of 0.5 is about twelve years; its calibration puts 18 years at 0.77.
NEUTRAL_ADULT = {"age": 0.78, "height": 0.4}


class Template:
    """Makes figures that all share one mesh.

    Attributes:
        reference: a neutral adult in a relaxed A-pose, exactly symmetric in x.
        mirror: (n,) each vertex's twin on the other side.
        local_changes: the names of anny's local blend shapes.
    """

    def __init__(self) -> None:
        options = {"local_changes": "default", "phenotypes": "all", "skinning_method": "lbs"}
        model = anny.Anny(topology="notoes", extrapolate_phenotypes=True, **options)
        vertices, faces = model.template_vertices.numpy(), model.faces.numpy()

        # Body parts are marked in a texture, and only the default topology has its coordinates.
        textured = anny.Anny(phenotype_blendshapes="original", **options)
        centers = textured.template_vertices[textured.faces].mean(dim=1).numpy()
        _, twins = KDTree(centers).query(vertices[faces].mean(axis=1))
        hidden = get_face_segmentation_mask(textured, CAVITIES).numpy()[twins]

        self._sealing, self._faces = seal(faces, hidden)
        self._weights = self._sealing @ sparse.csr_array(model.dense_vertex_bone_weights.numpy())
        self._model = model.float()
        self.local_changes: list[str] = model.local_change_labels

        neutral = self.figure(NEUTRAL_ADULT, {}).skin
        self.mirror: IntArray = KDTree(neutral.vertices).query(neutral.vertices @ MIRROR)[1]
        twinned = neutral.vertices[self.mirror] @ MIRROR
        self.reference = neutral.moved((neutral.vertices + twinned) / 2)

    def figure(self, phenotype: dict[str, float], changes: dict[str, float]) -> Figure:
        """The body at rest; phenotypes left out are 0.5, and local changes 0."""
        amounts = torch.tensor([[changes.get(name, 0.0) for name in self.local_changes]])
        with torch.inference_mode():
            output = self._model(phenotype_kwargs=phenotype, local_changes_kwargs=amounts)
        vertices: FloatArray = self._sealing @ output["rest_vertices"][0].numpy()
        return Figure(
            skin=Mesh(vertices @ TO_Y_UP, self._faces),
            joints=output["rest_bone_heads"][0].numpy() @ TO_Y_UP,
            bones=self._model.bone_labels,
            parents=np.array(self._model.bone_parents),
            weights=self._weights,
        )


def seal(faces: IntArray, hidden: BoolArray) -> tuple[sparse.csr_array, IntArray]:
    """Replace each patch of hidden faces by a fan around the mean of its rim.

    Returns the matrix that takes values on the old vertices to the new ones, and the new faces.
    """
    count, kept = faces.max() + 1, np.unique(faces[~hidden])
    outer_sides = np.ravel_multi_index(half_edges(faces[~hidden]), (count, count))
    tails, heads = half_edges(faces[hidden])
    on_rim = np.isin(heads * count + tails, outer_sides)
    tails, heads = tails[on_rim], heads[on_rim]

    rims = sparse.csr_array((np.ones(len(tails)), (tails, heads)), shape=(count, count))
    _, rim = np.unique(connected_components(rims)[1][tails], return_inverse=True)
    means = sparse.csr_array((1 / np.bincount(rim)[rim], (rim, tails)), (rim.max() + 1, count))
    sealing = sparse.vstack([sparse.eye_array(count, format="csr")[kept], means], format="csr")
    fans = np.column_stack([*np.searchsorted(kept, [tails, heads]), len(kept) + rim])
    return sealing, np.vstack([np.searchsorted(kept, faces[~hidden]), fans])
