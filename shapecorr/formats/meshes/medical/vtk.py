"""Legacy VTK and VTP files, as Deformetrica, ShapeWorks, ParaView and 3D Slicer exchange them."""

import re
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import InputError
from shapecorr.formats.limits import check_counts
from shapecorr.formats.meshes.base import (
    NO_FACES,
    Attributes,
    MeshFile,
    damaged,
    mislabeled,
    truncated,
    with_stand_ins,
)
from shapecorr.formats.meshes.medical import library
from shapecorr.formats.meshes.ply import NO_POSITION
from shapecorr.formats.polygons import split_into_fans

SPACE = "SPACE"  # the field in which 3D Slicer names a VTP's frame
# A keyword, its counts, and the lines up to the next keyword.
SECTION = re.compile(
    rb"(?m)^(POINTS|POLYGONS|TRIANGLE_STRIPS|CELLS|CELL_TYPES) +(\d{1,30})(?: +(\d{1,30}))?.*"
    rb"((?:\n(?![ \t]*(?!OFFSETS|CONNECTIVITY|(?i:nan|inf))[A-Za-z]).*)*+)"
)
OLD_LAYOUT = 42  # version 4.2 of the legacy format, since programs on VTK 8 cannot read 5.1


def vtk() -> Any:
    """cvista is PyVista's build of VTK, and a quarter of its size."""
    return library("cvista")


def as_numpy(array: Any) -> NDArray[Any]:
    return np.array(library("cvista.util.numpy_support").vtk_to_numpy(array))


def as_vtk(values: NDArray[Any]) -> Any:
    return library("cvista.util.numpy_support").numpy_to_vtk(values, deep=True)


def filtered(algorithm: Any, data: Any) -> Any:
    algorithm.SetInputData(data)
    algorithm.Update()
    return algorithm.GetOutput()


def triangles_of(surface: Any) -> IntArray:
    """(m, 3), of a vtkPolyData: its polygons as fans, and then its strips."""
    if surface.GetNumberOfStrips():
        strips = vtk().vtkPolyData()
        strips.SetPoints(surface.GetPoints())
        strips.SetStrips(surface.GetStrips())
        return np.vstack([_fans(surface), _fans(filtered(vtk().vtkTriangleFilter(), strips))])
    return _fans(surface)


class _VtkFile(MeshFile):
    COUNT: re.Pattern[bytes]  # of the points, in the header

    @abstractmethod
    def _reader(self) -> Any: ...

    def geometry(self) -> tuple[FloatArray, IntArray]:
        data = self._data
        if not data.GetNumberOfPoints():
            raise InputError("holds no points. Export the shape again.")
        vertices = as_numpy(data.GetPoints().GetData()).astype(np.float64)
        vertices[self._arrays.get(NO_POSITION, np.zeros(len(vertices))) != 0] = np.nan
        if data.IsA("vtkPolyData"):
            return vertices, triangles_of(data)

        if not data.GetNumberOfCells():
            return vertices, NO_FACES
        corners = as_numpy(data.GetCells().GetConnectivityArray())
        if ((corners < 0) | (corners >= len(vertices))).any():
            raise damaged("a cell uses a point that does not exist")
        # The outer faces of a grid come on points of their own, which remember their origin.
        outside = vtk().vtkDataSetSurfaceFilter()
        outside.PassThroughPointIdsOn()
        surface = filtered(outside, data)
        origins = surface.GetPointData().GetArray(outside.GetOriginalPointIdsName())
        faces = triangles_of(surface)
        return vertices, as_numpy(origins)[faces] if len(faces) else faces

    def attributes(self) -> Attributes:
        normals = self._data.GetPointData().GetNormals()
        left_out = NO_POSITION, normals and normals.GetName()
        return {name: values for name, values in self._arrays.items() if name not in left_out}

    @cached_property
    def _arrays(self) -> Attributes:
        found = self._data.GetPointData()
        arrays = filter(None, map(found.GetArray, range(found.GetNumberOfArrays())))
        numeric = (each for each in arrays if each.GetName() and not each.IsA("vtkBitArray"))
        return {each.GetName(): as_numpy(each) for each in numeric}

    @cached_property
    def _data(self) -> Any:
        reader = self._reader()
        if count := int(claim[1]) if (claim := self.COUNT.search(self.head)) else 0:
            check_counts(count, 0)
        reader.SetFileName(str(self.path))
        with _complaints() as complaints:
            reader.Update()
        if text := complaints.GetOutput().strip():
            cause = re.sub(r"^.*\(0x\w+\): | for file.*| in file .*", "", text.splitlines()[1])
            fault = truncated if re.search("(?i)premature|error reading", cause) else damaged
            raise fault(f"VTK reports {cause[:120]!r}")
        return reader.GetOutput()


class LegacyVtkFile(_VtkFile):
    COUNT = re.compile(rb"(?im)^POINTS\s+(\d{1,30})")

    def _reader(self) -> Any:
        if not self.head.startswith(b"# vtk DataFile"):
            raise mislabeled("legacy VTK", "it does not begin with '# vtk DataFile'")
        if not re.search(rb"(?i)DATASET\s+(POLYDATA|UNSTRUCTURED_GRID)", self.head):
            raise InputError(
                "holds no polydata or unstructured grid. Save a label image as NIfTI or NRRD."
            )
        if re.search(rb"(?im)^ASCII\s", self.head[:1024]):
            self._check_text()
        reader = vtk().vtkDataSetReader()
        reader.ReadAllScalarsOn()
        reader.ReadAllVectorsOn()
        reader.ReadAllFieldsOn()
        return reader

    def _check_text(self) -> None:
        """VTK fills in zeros, and says nothing, where an array in text has too few numbers."""
        for section in SECTION.finditer(self.read()):
            keyword, first, second, body = section.groups()
            announced = 3 * int(first) if keyword == b"POINTS" else int(second or first)
            if b"OFFSETS" in body:  # since version 5, the cells are two arrays with a heading each
                announced += int(first) + 4
            if (found := len(body.split())) != announced:
                fault = truncated if found < announced else damaged
                raise fault(f"{keyword.decode()} announces {announced:,} numbers, not {found:,}")

    @staticmethod
    def encode(vertices: FloatArray, faces: IntArray, space: str) -> bytes:
        writer = vtk().vtkPolyDataWriter()
        writer.SetFileTypeToBinary()
        writer.SetFileVersion(OLD_LAYOUT)
        writer.SetHeader(f"shapecorr output. SPACE={space}" if space else "shapecorr output")
        return _written(writer, poly_data(vertices, faces))


class VtpFile(_VtkFile):
    COUNT = re.compile(rb'NumberOfPoints="\s*(\d{1,30})')

    def _reader(self) -> Any:
        if not re.search(rb"<VTKFile[^>]*PolyData", self.head):
            raise mislabeled("VTP", "it has no VTKFile element of the type PolyData")
        return vtk().vtkXMLPolyDataReader()

    def space(self) -> str:
        field = self._data.GetFieldData().GetAbstractArray(SPACE)
        name = field.GetValue(0) if field and field.GetNumberOfValues() else ""
        return name if name in ("LPS", "RAS") else ""

    @staticmethod
    def encode(vertices: FloatArray, faces: IntArray, space: str) -> bytes:
        data = poly_data(vertices, faces)
        if space:
            field = vtk().vtkStringArray()
            field.SetName(SPACE)
            field.InsertNextValue(space)
            data.GetFieldData().AddArray(field)
        return _written(vtk().vtkXMLPolyDataWriter(), data)


def _fans(surface: Any) -> IntArray:
    cells = surface.GetPolys()
    corners, sizes = (
        as_numpy(cells.GetConnectivityArray()),
        np.diff(as_numpy(cells.GetOffsetsArray())),
    )
    if (sizes < 0).any() or sizes.sum() != len(corners):
        raise damaged("its polygons' sizes do not add up")
    return split_into_fans(corners.astype(np.int64), sizes)


def poly_data(vertices: FloatArray, faces: IntArray) -> Any:
    data, points, cells = vtk().vtkPolyData(), vtk().vtkPoints(), vtk().vtkCellArray()
    points.SetData(as_vtk(with_stand_ins(vertices, faces).astype(np.float64)))
    data.SetPoints(points)
    if len(faces):
        cells.SetData(as_vtk(3 * np.arange(len(faces) + 1)), as_vtk(faces.astype(np.int64).ravel()))
        data.SetPolys(cells)
    if (unknown := ~np.isfinite(vertices).all(axis=1)).any():
        marks = as_vtk(np.array(unknown, np.uint8))
        marks.SetName(NO_POSITION)
        data.GetPointData().AddArray(marks)
    return data


def _written(writer: Any, data: Any) -> bytes:
    """Through a file, since VTK hands binary output to Python as text."""
    with TemporaryDirectory() as folder:
        writer.SetInputData(data)
        writer.SetFileName(str(path := Path(folder, "mesh")))
        if not writer.Write() or writer.GetErrorCode():
            raise OSError(f"VTK could not write to the temporary folder {folder}")
        return path.read_bytes()


@contextmanager
def _complaints() -> Iterator[Any]:
    """VTK's readers raise nothing. They print, and return what they got."""
    earlier, window = vtk().vtkOutputWindow.GetInstance(), vtk().vtkStringOutputWindow()
    verbosity = vtk().vtkLogger.GetCurrentVerbosityCutoff()
    vtk().vtkOutputWindow.SetInstance(window)
    vtk().vtkLogger.SetStderrVerbosity(vtk().vtkLogger.VERBOSITY_OFF)
    try:
        yield window
    finally:
        vtk().vtkOutputWindow.SetInstance(earlier)
        vtk().vtkLogger.SetStderrVerbosity(verbosity)
