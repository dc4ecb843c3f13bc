"""The smooth surface of a binary mask, by marching cubes (Lorensen and Cline 1987)."""

import math

import numpy as np
from scipy import ndimage, sparse

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.errors import InputError
from shapecorr.formats.meshes.medical.vtk import as_numpy, as_vtk, filtered, triangles_of, vtk

MOST_VOXELS = 1 << 26  # in the structure's bounding box; a larger one is subsampled
SMALLEST_ISLAND = 0.01  # of the mask's volume
BLUR = 0.8  # voxels: a tunnel of one voxel closes, and a plate of one voxel survives
MARGIN = 4  # voxels
NORMAL_BLURS, DESCENT_STEPS, TAUBIN_STEPS = 6, 60, 10  # more leave a bone no closer to the truth
VOLUME_STEPS = 2


def mask_surface(mask: BoolArray, axes: FloatArray) -> tuple[FloatArray, IntArray]:
    """The closed, outward surface of a mask that is indexed by z, y and x.

    Cavities are filled and specks dropped. The surface encloses the volume of what remains.

    Args:
        axes: (3, 3), whose columns are a voxel's edges along x, y and z. It may mirror.
    """
    box = ndimage.find_objects(mask.view(np.uint8))[0]
    stride = math.ceil((mask[box].size / MOST_VOXELS) ** (1 / 3))
    solid = _solid(np.pad(mask[box][::stride, ::stride, ::stride], MARGIN))
    if not (smooth := _despeckled(solid)).any():
        raise InputError(
            f"has a mask of {solid.sum():,} voxels, which is too small or thin to have a surface. "
            "Check the label, or segment it at a finer resolution."
        )
    vertices, faces = _marching_cubes(smooth)
    vertices = _without_terraces(vertices, faces)

    # In voxels, whatever their shape, the faces are wound alike and the offset is even.
    if _volume(vertices, faces)[0] < 0:
        faces = faces[:, ::-1]
    for _ in range(VOLUME_STEPS):
        volume, gradient = _volume(vertices, faces)
        normals = _directions(gradient)
        vertices += (solid.sum() - volume) / np.sum(normals * gradient) * normals

    corner = [each.start for each in box[::-1]]
    vertices = (corner + stride * (vertices - MARGIN)) @ axes.T
    return vertices, faces if np.linalg.det(axes) > 0 else faces[:, ::-1]


def _solid(mask: BoolArray) -> BoolArray:
    pieces = ndimage.label(mask, np.ones((3, 3, 3)))[0]
    sizes = np.bincount(pieces[mask], minlength=1)
    kept = (sizes >= min(SMALLEST_ISLAND * sizes.sum(), sizes.max()))[pieces] & mask
    spaces = ndimage.label(~kept)[0]
    return spaces != spaces[0, 0, 0]


def _despeckled(solid: BoolArray) -> BoolArray:
    """Without pinholes, threads and single voxels that stick out."""
    field = ndimage.gaussian_filter(solid, BLUR, output=np.float32)
    # Adding back what a second blur would take keeps ridges and hollows (Tukey's twicing).
    field += field - ndimage.gaussian_filter(field, BLUR)
    return field > 0.5


def _marching_cubes(solid: BoolArray) -> tuple[FloatArray, IntArray]:
    """Each vertex lies halfway between the centres of a voxel inside and one outside."""
    image = vtk().vtkImageData()
    image.SetDimensions(*solid.shape[::-1])
    image.GetPointData().SetScalars(as_vtk(solid.view(np.uint8).ravel()))
    cubes = vtk().vtkFlyingEdges3D()
    cubes.SetValue(0, 0.5)
    cubes.ComputeNormalsOff()
    surface = filtered(cubes, image)
    return as_numpy(surface.GetPoints().GetData()).astype(np.float64), triangles_of(surface)


def _without_terraces(vertices: FloatArray, faces: IntArray) -> FloatArray:
    """The least bent surface that keeps each vertex between its two voxels (Nielson et al. 2003).

    A plain filter that is wide enough for the terraces of thick slices would also erase ridges.
    """
    count, ends = len(vertices), (faces.ravel(), np.roll(faces, 1, axis=1).ravel())
    valences = np.bincount(ends[0])
    laplacian = sparse.csr_array((1 / valences[ends[0]], ends)) - sparse.eye_array(count)
    free = vertices % 1 != 0  # (n, 3), the axis along which each may move
    offsets: FloatArray = np.zeros(count)
    blurred = vertices
    for _ in range(2):  # the second time with better normals
        for _ in range(NORMAL_BLURS):
            blurred = blurred + laplacian @ blurred / 2
        normals = _directions(_volume(blurred, faces)[1])
        # The normal part of the Laplacian is `rest + bending @ offsets`.
        rest = np.einsum("ni,ni->n", normals, laplacian @ vertices)
        bending = laplacian.tocoo()
        bending.data = bending.data * normals[bending.row, free.argmax(axis=1)[bending.col]]
        offsets = _boxed_least_squares(bending.tocsr(), -rest, offsets)
        blurred = vertices + free * offsets[:, None]
    for step in (0.5, -0.53) * TAUBIN_STEPS:  # which opens up the slivers
        blurred = blurred + step * (laplacian @ blurred)
    return blurred


def _boxed_least_squares(matrix: sparse.csr_array, goal: FloatArray, x: FloatArray) -> FloatArray:
    """From a first `x`, within half a voxel of zero, by FISTA (Beck and Teboulle 2009)."""
    transposed, ahead = matrix.T.tocsr(), x
    rates = 1 / (abs(transposed) @ abs(matrix).sum(axis=1) + 1e-3)
    for step in range(DESCENT_STEPS):
        last, x = x, (ahead - rates * (transposed @ (matrix @ ahead - goal))).clip(-0.5, 0.5)
        ahead = x + step / (step + 3) * (x - last)
    return x


def _directions(vectors: FloatArray) -> FloatArray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)


def _volume(vertices: FloatArray, faces: IntArray) -> tuple[float, FloatArray]:
    """And (n, 3) its gradient, which is each vertex's normal times its area."""
    a, b, c = vertices[faces.T]
    thirds = np.repeat(np.cross(b - a, c - a) / 6, 3, axis=0)
    gradient = np.array([np.bincount(faces.ravel(), each) for each in thirds.T], np.float64).T
    return float(np.sum(gradient * vertices) / 3), gradient
