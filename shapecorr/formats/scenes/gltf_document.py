"""The storage layer of glTF 2: its JSON, its buffers, and the arrays cut from them."""

import base64
import json
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import numpy as np
from numpy.typing import NDArray

from shapecorr.errors import InputError
from shapecorr.formats.limits import limited_bytes
from shapecorr.formats.meshes.damage import LFS_POINTER, damaged, mislabeled, truncated

Json = dict[str, Any]

COMPONENT_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}
COMPRESSIONS = {
    "KHR_draco_mesh_compression": "Draco",
    "EXT_meshopt_compression": "meshopt",
    "KHR_meshopt_compression": "meshopt",
}


@contextmanager
def opened(data: bytes, folder: Path) -> Iterator["Document"]:
    """Any JSON value can stand where the schema wants another; this spares a check on each one."""
    try:
        yield Document(data, folder)
    except RecursionError:
        raise damaged("its JSON is nested too deeply") from None
    except (ArithmeticError, AttributeError, LookupError, TypeError) as error:
        raise damaged(f"a glTF field is missing or of the wrong kind ({error})") from None
    except ValueError as error:
        raise damaged(f"a glTF field has an invalid value ({error})") from None


class Document:
    """A .gltf or .glb file. A buffer in another file is read from `folder` when first needed."""

    def __init__(self, data: bytes, folder: Path) -> None:
        text, self._embedded = _split_glb(data) if data.startswith(b"glTF") else (data, b"")
        try:
            self.json: Json = json.loads(text.decode("utf-8-sig", errors="replace").rstrip("\0"))
        except json.JSONDecodeError as error:
            if text.lstrip().startswith(b"{"):
                raise damaged(f"its JSON is cut short or invalid at line {error.lineno}") from None
            raise mislabeled("glTF", "it is neither GLB nor JSON in UTF-8") from None
        if "asset" not in self.json:
            raise mislabeled("glTF", "its JSON has no 'asset'")
        _require_version_2(str(self.json["asset"].get("version", 2)))
        # An extension that is used but not required comes with plain data to fall back on.
        for extension in self.json.get("extensionsRequired", []):
            if extension in COMPRESSIONS:
                raise InputError(
                    f"uses {COMPRESSIONS[extension]} compression, which is not read. "
                    "Export it again with compression turned off."
                )
        self._folder = folder
        self._buffers: dict[int, bytes] = {}

    def entry(self, kind: str, index: int) -> Json:
        """One of the "nodes", "meshes", "accessors" and so on."""
        entries = self.json.get(kind, [])
        if not 0 <= index < len(entries):
            raise damaged(f"it refers to {kind}[{index}], which does not exist")
        return entries[index]

    def array(self, index: int, expected_type: str) -> NDArray[Any]:
        """An accessor's values: (count, 1) for a "SCALAR", (count, 3) for a "VEC3" and so on."""
        accessor = self.entry("accessors", index)
        if accessor["type"] != expected_type:
            raise damaged(f"accessor {index} is a {accessor['type']}, not a {expected_type}")
        component = accessor["componentType"]
        width = WIDTHS[expected_type]
        values = self._rows(accessor, component, accessor["count"], width)
        if sparse := accessor.get("sparse"):
            count, where = sparse["count"], sparse["indices"]
            rows = self._rows(where, where["componentType"], count, 1).ravel()
            values = values.copy()
            values[rows] = self._rows(sparse["values"], component, count, width)
        if accessor.get("normalized") and values.dtype.kind != "f":
            return np.maximum(values / np.iinfo(values.dtype).max, -1.0)
        return values

    def view(self, index: int) -> bytes:
        """The bytes of a buffer view, such as an embedded image."""
        view = self.entry("bufferViews", index)
        start = view.get("byteOffset", 0)
        return self._buffer(view["buffer"])[start : start + view["byteLength"]]

    def _rows(self, source: Json, component: int, count: int, width: int) -> NDArray[Any]:
        if "bufferView" not in source:
            raise InputError(
                "has geometry that is compressed or absent. "
                "Export it again with compression turned off."
            )
        view = self.entry("bufferViews", source["bufferView"])
        buffer = self._buffer(view["buffer"])
        start, length = view.get("byteOffset", 0), view["byteLength"]
        if start + length > len(buffer):
            raise truncated(f"a view needs {start + length} bytes of a buffer with {len(buffer)}")

        dtype = np.dtype(COMPONENT_TYPES[component])
        row_bytes = width * dtype.itemsize
        offset, stride = source.get("byteOffset", 0), view.get("byteStride") or row_bytes
        end = offset + (count - 1) * stride + row_bytes
        if min(start, offset, count, stride - row_bytes) < 0 or end > length:
            raise damaged(f"an accessor's {count} rows do not fit its view of {length} bytes")
        return np.ndarray((count, width), dtype, buffer, start + offset, (stride, dtype.itemsize))

    def _buffer(self, index: int) -> bytes:
        if index not in self._buffers:
            uri = self.entry("buffers", index).get("uri")
            self._buffers[index] = self._embedded if uri is None else _read_uri(uri, self._folder)
        return self._buffers[index]


def _split_glb(data: bytes) -> tuple[bytes, bytes]:
    """The JSON chunk and the binary chunk."""
    if len(data) < 20:
        raise truncated("it ends inside its header")
    version, size = struct.unpack_from("<II", data, 4)
    _require_version_2(str(version))
    if len(data) < size:
        raise truncated(f"its header announces {size} bytes, but it has {len(data)}")
    chunks: dict[bytes, bytes] = {}
    position = 12
    while position + 8 <= size:
        length, kind = struct.unpack_from("<I4s", data, position)
        position += 8 + length
        chunks.setdefault(kind, data[position - length : position])
    return chunks.get(b"JSON", b""), chunks.get(b"BIN\0", b"")


def _require_version_2(version: str) -> None:
    if version.partition(".")[0] != "2":
        raise InputError(f"is glTF {version}, but only version 2 is read. Export it as glTF 2.0.")


def _read_uri(uri: str, folder: Path) -> bytes:
    """The bytes of a data URI or a local file. Nothing is ever fetched."""
    if uri.startswith("data:"):
        return base64.b64decode(uri.partition(",")[2])
    location = unquote(uri).replace("\\", "/")
    # Windows would take //host/share to the network.
    if urlsplit(location).scheme or location.startswith("//"):
        raise InputError(
            f"keeps its geometry at {uri}, and only local files are read. Put that file beside "
            "this one and set the buffer's 'uri' to its name, or export a single .glb."
        )
    path = folder / location
    remedy = "Copy it along with this file, or export a single .glb."
    try:
        if not path.is_file():
            raise InputError(f"keeps its geometry in {path}, which is missing. {remedy}")
        data = limited_bytes(path)
    except OSError as error:
        raise InputError(f"cannot read its buffer {path} ({error.strerror}). {remedy}") from None
    if data.startswith(LFS_POINTER):
        raise InputError(f"its buffer {path} is a Git LFS pointer. Run 'git lfs pull' to get it.")
    return data
