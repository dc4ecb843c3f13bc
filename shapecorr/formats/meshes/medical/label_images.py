"""Segmentations in NIfTI, NRRD and MetaImage files, read as the surface of one structure."""

import gzip
import math
import re
import zlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.errors import InputError
from shapecorr.formats.limits import MOST_IMAGE_BYTES
from shapecorr.formats.meshes.base import MeshFile, damaged, mislabeled, truncated
from shapecorr.formats.meshes.medical import library

# A label's number or a segment's name; or several, as a list or with commas, for their union.
Label = int | str | Sequence[int | str] | None

ROUNDING = 0.01  # a NIfTI file's scale factor leaves whole numbers this far off
FEW_VALUES = 8
GRAINY = 0.5  # if this share of the voxels differ from the next one, the values are no labels
MOST_LISTED = 20
GZIP = b"\x1f\x8b"


class Segment(NamedTuple):
    name: str  # empty unless 3D Slicer wrote the file
    value: int
    layer: int  # segments that overlap lie in different ones

    def __str__(self) -> str:
        return f"{self.value} ({self.name})" if self.name else str(self.value)


class LabelImage(MeshFile):
    FORMAT: str
    READER: str  # ITK's

    def geometry(self, label: Label = None) -> tuple[FloatArray, IntArray]:
        from shapecorr.formats.meshes.medical.isosurface import mask_surface

        header = self._header
        axes = np.reshape(header.GetDirection(), (header.GetDimension(), -1))[:3, :3]
        vertices, faces = mask_surface(self._mask(label), axes * header.GetSpacing()[:3])
        vertices += header.GetOrigin()[:3]
        if self.space() == "RAS":  # ITK gives every image in LPS
            vertices[:, :2] *= -1
        return vertices, faces

    def space(self) -> str:
        return "LPS"

    def _mask(self, label: Label) -> BoolArray:
        """Indexed by z, y and x."""
        image = self._image()
        layers = library("SimpleITK").GetArrayViewFromImage(image)
        layers = _whole_numbers(layers.reshape(*image.GetSize()[2::-1], -1))
        mask = np.zeros(layers.shape[:3], bool)
        for segment in _chosen(self._segments(layers), label):
            mask |= layers[..., segment.layer] == segment.value
        return mask

    def _image(self) -> Any:
        try:
            return self._header.Execute()
        except RuntimeError:
            raise damaged("its voxels cannot be read, so it may be cut short") from None

    def _segments(self, layers: NDArray[Any]) -> list[Segment]:
        """Those that have voxels."""
        found = []
        for layer in range(layers.shape[3]):
            voxels = layers[..., layer]
            values = np.unique(labelled := voxels[voxels != 0])
            if len(values) > FEW_VALUES and np.mean(labelled[1:] != labelled[:-1]) > GRAINY:
                raise _no_segmentation(f"{len(values):,} values that change from voxel to voxel")
            found += [Segment(self._names.get((v, layer), ""), int(v), layer) for v in values]
        if not found:
            raise InputError("is an empty mask: every voxel is 0. Segment it, or export it again.")
        return found

    @cached_property
    def _names(self) -> dict[tuple[int, int], str]:
        """By value and layer. Before its version 4.11, Slicer gave each segment a layer."""
        header = self._header
        fields: dict[str, str] = {key: header.GetMetaData(key) for key in header.GetMetaDataKeys()}
        names = {}
        for key, name in fields.items():
            if named := re.fullmatch(r"(Segment(\d+)_)Name", key):
                value = fields.get(f"{named[1]}LabelValue", "1")
                layer = fields.get(f"{named[1]}Layer", str(named[2]))
                if value.isdecimal() and layer.isdecimal():
                    names[int(value), int(layer)] = name
        return names

    @cached_property
    def _header(self) -> Any:
        itk = library("SimpleITK")
        itk.ProcessObject.SetGlobalWarningDisplay(False)
        header = itk.ImageFileReader()
        header.SetImageIO(self.READER)
        header.SetFileName(str(self.path))
        try:
            header.ReadImageInformation()
        except RuntimeError as error:
            if "orthonormal" in str(error):
                raise InputError("has sheared voxels. Resample it onto a square grid.") from None
            raise mislabeled(self.FORMAT, "its header cannot be read") from None

        size, kind = header.GetSize(), itk.GetPixelIDValueAsString(header.GetPixelID())
        extent, bits = " x ".join(map(str, size)), re.search(r"(\d+)-bit", kind)
        if len(size) < 3 or min(size[:3]) < 2 or math.prod(size[3:]) > 1:
            raise InputError(f"is an image of {extent}, and no single volume. Export one in 3D.")
        if not bits or "complex" in kind:
            raise _no_segmentation(f"voxels of the type '{kind}'")
        if math.prod(size) * header.GetNumberOfComponents() * int(bits[1]) // 8 > MOST_IMAGE_BYTES:
            raise InputError(
                f"has {extent} voxels of {bits[1]} bits, and the limit is "
                f"{MOST_IMAGE_BYTES >> 30} GiB. Crop or resample it, or save it with 8 bits."
            )
        return header


class NiftiFile(LabelImage):
    FORMAT, READER = "NIfTI", "NiftiImageIO"

    def space(self) -> str:
        return "RAS"

    def _image(self) -> Any:
        """ITK would fill the rest of a file that is cut short with zeros."""
        start, bits = (float(self._header.GetMetaData(key)) for key in ("vox_offset", "bitpix"))
        needed = int(start + math.prod(self._header.GetSize()) * bits / 8)
        try:
            with (gzip.open if self.head.startswith(GZIP) else open)(self.path, "rb") as file:
                file.seek(needed - 1)
                last = file.read(2)  # which also reaches a packed file's checksum
        except (EOFError, gzip.BadGzipFile, zlib.error):
            raise damaged("it cannot be unpacked, so it may be cut short") from None
        if not last:
            raise truncated(f"its header announces {needed:,} bytes")
        return super()._image()


class NrrdFile(LabelImage):
    FORMAT, READER = "NRRD", "NrrdImageIO"

    def space(self) -> str:
        """From the file itself, since ITK reports the frame that it has converted to."""
        is_ras = re.search(rb"(?im)^space: *(RAS|right.anterior.superior)", self.head)
        return "RAS" if is_ras else "LPS"


class MetaImageFile(LabelImage):
    FORMAT, READER = "MetaImage", "MetaImageIO"


def _whole_numbers(layers: NDArray[Any]) -> NDArray[Any]:
    if layers.dtype.kind != "f":
        return layers
    whole = np.nan_to_num(layers, posinf=0, neginf=0).round()  # SPM has NaN for the background
    if any((np.abs(a - b) > ROUNDING).any() for a, b in zip(layers, whole, strict=True)):
        raise _no_segmentation("values that are not whole numbers")
    return whole


def _chosen(segments: list[Segment], label: Label) -> list[Segment]:
    choices = ", ".join(map(str, segments[:MOST_LISTED])) + ", ..." * (len(segments) > MOST_LISTED)
    if label is None:
        if len(segments) > 1:
            raise InputError(
                f"has {len(segments)} labels: {choices}. Choose with --label, as in 'shapecorr "
                "match', or save one as a file of its own."
            )
        return segments
    words = label if isinstance(label, list | tuple) else [label, *str(label).split(",")]
    wanted = {str(word).strip().casefold() for word in words} - {""}
    named = [each for each in segments if each.name.casefold() in wanted]
    numbered = [each for each in segments if str(each.value) in wanted]
    if len({each.value for each in numbered}) < len(numbered):
        raise InputError(f"has the label {label} in several layers: {choices}. Choose by name.")
    if not named + numbered:
        raise InputError(f"has no label {label}, only {choices}. Choose one of those.")
    return named + numbered


def _no_segmentation(evidence: str) -> InputError:
    return InputError(
        f"is no segmentation: it has {evidence}, as a scan or a map of probabilities does. "
        "Segment or threshold it first, in 3D Slicer or ITK-SNAP."
    )
