"""Label images made from closed meshes, as a scanner and a perfect segmentation would give."""

from pathlib import Path

import numpy as np
import SimpleITK as itk

from shapecorr import Shape
from shapecorr.formats.meshes.medical.vtk import as_numpy, poly_data, vtk


def write_mask(path: Path, shape: Shape, spacing: tuple[float, float, float]) -> None:
    """The voxels whose centres lie inside. The shape's coordinates are taken as LPS."""
    origin = shape.vertices.min(axis=0) - 2.3 * np.array(spacing)
    size = (np.ptp(shape.vertices, axis=0) / spacing).astype(int) + 6
    stencil, voxels = vtk().vtkPolyDataToImageStencil(), vtk().vtkImageStencilToImage()
    stencil.SetInputData(poly_data(shape.vertices, shape.faces))
    stencil.SetOutputOrigin(*origin)
    stencil.SetOutputSpacing(*spacing)
    stencil.SetOutputWholeExtent(0, size[0] - 1, 0, size[1] - 1, 0, size[2] - 1)
    voxels.SetInputConnection(stencil.GetOutputPort())
    voxels.SetInsideValue(1)
    voxels.SetOutputScalarTypeToUnsignedChar()
    voxels.Update()
    mask = as_numpy(voxels.GetOutput().GetPointData().GetScalars()).reshape(size[::-1])
    image = itk.GetImageFromArray(mask)
    image.SetOrigin(origin)
    image.SetSpacing(spacing)
    path.parent.mkdir(parents=True, exist_ok=True)
    itk.WriteImage(image, str(path), useCompression=True)
