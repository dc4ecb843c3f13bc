"""The solids of an armature: their blended surface, and how it follows a change in them."""

from typing import NamedTuple, Self

import numpy as np
from numba import njit
from scipy import sparse
from skimage.measure import marching_cubes

from shapecorr.arrays import FloatArray, IntArray
from tools.bodies.mesh import Mesh, unit
from tools.families.armature import Armature, Profile

# A bone's hold on the skin falls by e within this share of the nearest solid's radius.
HOLD = 0.16
WEAKEST_HOLD = 0.02
MARGIN = 2


class Solids(NamedTuple):
    starts: FloatArray  # (b, 3)
    frames: FloatArray  # (b, 3, 3), with rows to the side, across and along
    lengths: FloatArray  # (b,)
    radii: FloatArray  # (b, 2, 3), at both ends and in the frame; the last is the cap's
    profiles: IntArray  # (b,)

    @classmethod
    def of(cls, *kin: Armature) -> Self:
        """The solids of one armature, or the mean of several that have the same bones."""
        starts, ends, sides, radii = (
            np.mean([[getattr(bone, name) for bone in body.bones] for body in kin], axis=0)
            for name in ("start", "end", "side", "radii")
        )
        along = unit(ends - starts)
        across = unit(np.cross(along, sides))
        frames = np.stack([np.cross(across, along), across, along], axis=1)
        radii = np.dstack([radii, np.sqrt(radii.prod(axis=2))])
        profiles = np.array([bone.profile for bone in kin[0].bones])
        return cls(starts, frames, np.linalg.norm(ends - starts, axis=1), radii, profiles)

    @property
    def ends(self) -> FloatArray:
        return self.starts + self.lengths[:, None] * self.frames[:, 2]

    @property
    def girths(self) -> FloatArray:
        return self.radii[:, :, 2].mean(axis=1)

    def thickened(self, least: float) -> Self:
        return self._replace(radii=self.radii.clip(min=least))

    def surface(self, cell: float, blend: float) -> Mesh:
        """The union, with fillets as wide as a share of the radius of the solid that joins."""
        reach = (1 + blend) * self.radii.max(axis=(1, 2))[:, None] + MARGIN * cell
        # Whole cells from the origin, so that the grid is symmetric if the solids are.
        lows = np.floor((np.minimum(self.starts, self.ends) - reach) / cell).astype(int)
        highs = np.ceil((np.maximum(self.starts, self.ends) + reach) / cell).astype(int) + 1
        field = _field(self, lows, highs, lows.min(axis=0), highs.max(axis=0), cell, blend)
        vertices, faces, _, _ = marching_cubes(field, 0)
        mesh = Mesh((vertices + lows.min(axis=0)) * cell, faces.astype(np.int64))
        return mesh.largest_component().smoothed(2)

    def weights(self, skin: Mesh) -> sparse.csr_array:
        """(n, b): how much each vertex follows each bone."""
        distances = _distances(self, skin.vertices)
        gaps = distances - distances.min(axis=1, keepdims=True)
        widths = HOLD * self.radii.min(axis=2).mean(axis=1)[distances.argmin(axis=1), None]
        holds = np.exp(-(gaps / widths).clip(max=30).astype(np.float32))
        holds = skin.diffuse(holds / holds.sum(axis=1, keepdims=True), (1,) * 3)
        holds = (holds - WEAKEST_HOLD).clip(min=0)
        return sparse.csr_array(holds / holds.sum(axis=1, keepdims=True))

    def carried(self, points: FloatArray, weights: sparse.csr_array, target: Self) -> FloatArray:
        """Each point at the same share of its bones' lengths and radii in other solids."""
        return _carried(self, target, points, weights.indptr, weights.indices, weights.data)


@njit(cache=True, inline="always")
def _local(solids: Solids, bone: int, x: float, y: float, z: float) -> tuple[float, float, float]:
    frames, starts = solids.frames, solids.starts
    x, y, z = x - starts[bone, 0], y - starts[bone, 1], z - starts[bone, 2]
    return (
        frames[bone, 0, 0] * x + frames[bone, 0, 1] * y + frames[bone, 0, 2] * z,
        frames[bone, 1, 0] * x + frames[bone, 1, 1] * y + frames[bone, 1, 2] * z,
        frames[bone, 2, 0] * x + frames[bone, 2, 1] * y + frames[bone, 2, 2] * z,
    )


@njit(cache=True, inline="always")
def _radii(solids: Solids, bone: int, share: float) -> tuple[float, float, float]:
    radii = solids.radii
    return (
        (1 - share) * radii[bone, 0, 0] + share * radii[bone, 1, 0],
        (1 - share) * radii[bone, 0, 1] + share * radii[bone, 1, 1],
        (1 - share) * radii[bone, 0, 2] + share * radii[bone, 1, 2],
    )


@njit(cache=True, inline="always", error_model="numpy")
def _distance(solids: Solids, bone: int, x: float, y: float, z: float) -> float:
    """Signed, and right to first order near the surface."""
    x, y, z = _local(solids, bone, x, y, z)
    length, profile = solids.lengths[bone], solids.profiles[bone]
    share = min(max(z / length, 0.0), 1.0)
    a, b, c = _radii(solids, bone, share)
    past_end = max(-z, z - length)
    if profile == Profile.BOX:
        return max(abs(x) - a, abs(y) - b, past_end)
    x, y, z = x / a, y / b, (z - share * length) / c if profile == Profile.ROUND else 0.0
    level = np.sqrt(x * x + y * y + z * z) + 1e-9
    slope = np.sqrt((x / a) ** 2 + (y / b) ** 2 + (z / c) ** 2) + 1e-9 / c
    distance = level * (level - 1) / slope
    return distance if profile == Profile.ROUND else max(distance, past_end)


@njit(cache=True, fastmath=True, error_model="numpy")
def _field(
    solids: Solids,
    lows: IntArray,
    highs: IntArray,
    low: IntArray,
    high: IntArray,
    cell: float,
    blend: float,
) -> FloatArray:
    field = np.full((high[0] - low[0], high[1] - low[1], high[2] - low[2]), 1e3, np.float32)
    for bone in range(len(lows)):
        fillet = blend * min(solids.radii[bone, 0, 2], solids.radii[bone, 1, 2])
        for i in range(lows[bone, 0], highs[bone, 0]):
            for j in range(lows[bone, 1], highs[bone, 1]):
                for k in range(lows[bone, 2], highs[bone, 2]):
                    where = i - low[0], j - low[1], k - low[2]
                    old, new = field[where], _distance(solids, bone, i * cell, j * cell, k * cell)
                    overlap = max(fillet - abs(new - old), 0.0)
                    field[where] = min(old, new) - overlap * overlap / (4 * fillet)
    return field


@njit(cache=True, fastmath=True, error_model="numpy")
def _distances(solids: Solids, points: FloatArray) -> FloatArray:
    distances = np.empty((len(points), len(solids.starts)))
    for index in range(len(points)):
        x, y, z = points[index, 0], points[index, 1], points[index, 2]
        for bone in range(len(solids.starts)):
            distances[index, bone] = _distance(solids, bone, x, y, z)
    return distances


@njit(cache=True, error_model="numpy")
def _carried(
    source: Solids,
    target: Solids,
    points: FloatArray,
    rows: IntArray,
    bones: IntArray,
    weights: FloatArray,
) -> FloatArray:
    carried = np.zeros(points.shape)
    for index in range(len(points)):
        for entry in range(rows[index], rows[index + 1]):
            bone = bones[entry]
            x, y, z = _local(source, bone, points[index, 0], points[index, 1], points[index, 2])
            share = min(max(z / source.lengths[bone], 0.0), 1.0)
            old, new = _radii(source, bone, share), _radii(target, bone, share)
            x, y = x * new[0] / old[0], y * new[1] / old[1]
            z = (z - share * source.lengths[bone]) * new[2] / old[2] + share * target.lengths[bone]
            for axis in range(3):
                offset = x * target.frames[bone, 0, axis] + y * target.frames[bone, 1, axis]
                offset += z * target.frames[bone, 2, axis]
                carried[index, axis] += weights[entry] * (target.starts[bone, axis] + offset)
    return carried
