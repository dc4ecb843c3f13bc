"""The storage layer of glTF 2: its JSON, its buffers, and the arrays cut from them."""

import base64
import json
import re
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from shapecorr.errors import InputError
from shapecorr.formats.limits import check_counts
from shapecorr.formats.materials.companions import find_companion, read_companion
from shapecorr.formats.meshes.base import MeshFile, damaged, mislabeled, truncated
from shapecorr.formats.meshes.gltf_compression import (
    DRACO,
    INDICES,
    MESHOPT,
    draco_arrays,
    meshopt_bytes,
)

Json = dict[str, Any]

COMPONENT_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


@contextmanager
def schema_errors(name: str = "") -> Iterator[None]:
    """Any JSON value can stand where the schema wants another; this spares a check on each one.

    `name` is the file's, where nothing else adds it.
    """
    try:
        with np.errstate(all="ignore"):
            yield
        return
    except InputError as error:
        if name in str(error):
            raise
        raise InputError(f"{name}: {error}") from None
    except RecursionError:
        evidence = "its JSON is nested too deeply"
    except (ArithmeticError, AttributeError, LookupError, TypeError) as error:
        evidence = f"a glTF field is missing or of the wrong kind ({error})"
    except ValueError as error:
        evidence = f"a glTF field has an invalid value ({error})"
    raise InputError(f"{name}: {damaged(evidence)}") if name else damaged(evidence)


class Document:
    """The JSON of a .gltf or .glb file. A buffer is read when it is first needed."""

    def __init__(self, content: Json, folder: Path = Path(), binary: Callable[[], bytes] = bytes):
        """`binary` reads the GLB's own buffer, and other files are looked for in `folder`."""
        self.json, self._folder, self._binary = content, folder, binary
        # An extension that is used but not required comes with plain data to fall back on.
        self._required = set(self.json.get("extensionsRequired", []))
        self._buffers: dict[int, bytes] = {}
        self._decoded: dict[int, Any] = {}  # by view

    @classmethod
    def read(cls, file: MeshFile) -> "Document":
        chunks = _glb_chunks(file) if file.head.startswith(b"glTF") else {b"JSON": (0, -1)}
        text = file.read(*chunks.get(b"JSON", (0, 0)))
        try:
            content = json.loads(text.decode("utf-8-sig", errors="replace").rstrip("\0"))
        except json.JSONDecodeError as error:
            if text.lstrip().startswith(b"{"):
                raise damaged(f"its JSON is cut short or invalid at line {error.lineno}") from None
            raise mislabeled("glTF", "it is neither GLB nor JSON in UTF-8") from None
        if "asset" not in content:
            raise mislabeled("glTF", "its JSON has no 'asset'")
        _require_version_2(str(content["asset"].get("version", 2)))
        return cls(content, file.path.parent, partial(file.read, *chunks.get(b"BIN\0", (0, 0))))

    def entry(self, kind: str, index: int) -> Json:
        """One of the "nodes", "meshes", "accessors" and so on."""
        entries = self.json.get(kind, [])
        if not 0 <= index < len(entries):
            raise damaged(f"it refers to {kind}[{index}], which does not exist")
        return entries[index]

    def requires(self, extension: str) -> bool:
        return extension in self._required

    def primitives(self) -> Iterator[Json]:
        """Of every mesh, in any scene or none."""
        return (each for mesh in self.json.get("meshes", []) for each in mesh["primitives"])

    def array(self, index: int, expected_type: str, *, may_be_zero: bool = False) -> NDArray[Any]:
        """An accessor's values: (count, 1) for a "SCALAR", (count, 3) for a "VEC3" and so on.

        One with no data is zeros, which suits a morph target, but in a mesh means missing data.
        """
        accessor = self.entry("accessors", index)
        if accessor["type"] != expected_type:
            raise damaged(f"accessor {index} is a {accessor['type']}, not a {expected_type}")
        values = self.stored(index, may_be_zero=may_be_zero)
        if accessor.get("normalized") and values.dtype.kind != "f":
            return np.maximum(values / np.iinfo(values.dtype).max, -1.0)
        return values

    def stored(self, index: int, *, may_be_zero: bool = False) -> NDArray[Any]:
        """An accessor's components in their own type, with normalised integers left as integers."""
        accessor = self.entry("accessors", index)
        component, width = accessor["componentType"], WIDTHS[accessor["type"]]
        sparse = accessor.get("sparse")
        if index in self._in_draco:
            view, attribute = self._in_draco[index]
            if view not in self._decoded:
                self._decoded[view] = draco_arrays(self.view(view))
            values = self._decoded[view][attribute].astype(COMPONENT_TYPES[component])
            values = values.reshape(-1, width)
        elif (sparse or may_be_zero) and "bufferView" not in accessor:
            check_counts(accessor["count"], 0)  # no bytes bear this count out
            values = np.zeros((accessor["count"], width), COMPONENT_TYPES[component])
        else:
            values = self._rows(accessor, component, accessor["count"], width)
        if sparse:
            count, where = sparse["count"], sparse["indices"]
            rows = self._rows(where, where["componentType"], count, 1).ravel()
            values = values.copy()
            values[rows] = self._rows(sparse["values"], component, count, width)
        return values

    def view(self, index: int) -> bytes:
        """The bytes of a buffer view, such as an embedded image. Those of meshopt are decoded."""
        buffer, start, length = self._span(index)
        return buffer[start : start + length]

    def image(self, index: int) -> Path | bytes:
        image = self.entry("images", index)
        return self.view(image["bufferView"]) if "bufferView" in image else self._at(image["uri"])

    def _at(self, uri: str) -> Path | bytes:
        """The bytes of a data URI, or a local file. Nothing is ever fetched."""
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        return find_companion(
            re.sub(r"^file://(/(?=\w:))?(?=/|\w:)", "", unquote(uri)), self._folder
        )

    @cached_property
    def _in_draco(self) -> dict[int, tuple[int, int]]:
        """For each accessor that Draco holds, the view and the number of its attribute."""
        found: dict[Any, tuple[int, int]] = {}
        for primitive in self.primitives() if DRACO in self._required else ():
            if packed := primitive.get("extensions", {}).get(DRACO):
                numbers = {primitive["attributes"][k]: n for k, n in packed["attributes"].items()}
                for accessor, number in (numbers | {primitive.get("indices"): INDICES}).items():
                    found[accessor] = packed["bufferView"], number
        return found

    def _span(self, index: int) -> tuple[bytes, int, int]:
        """The bytes in which a view lies, its start and its length."""
        view = self.entry("bufferViews", index)
        names = self._required.intersection(MESHOPT, view.get("extensions", {}))
        stored = view["extensions"][min(names)] if names else view
        buffer = self._buffer(stored["buffer"])
        start, length = stored.get("byteOffset", 0), stored["byteLength"]
        if start + length > len(buffer):
            raise truncated(f"a view needs {start + length} bytes of a buffer with {len(buffer)}")
        if not names:
            return buffer, start, length
        if index not in self._decoded:
            self._decoded[index] = meshopt_bytes(buffer[start : start + length], stored)
        return self._decoded[index], 0, len(self._decoded[index])

    def _rows(self, source: Json, component: int, count: int, width: int) -> NDArray[Any]:
        if "bufferView" not in source:
            raise InputError(
                "has geometry that is compressed or absent. "
                "Export it again with compression turned off."
            )
        view = self.entry("bufferViews", source["bufferView"])
        buffer, start, length = self._span(source["bufferView"])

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
            source = self._binary() if uri is None else self._at(uri)
            if isinstance(source, Path):
                source = read_companion(source, "buffer", "export a single .glb")
            self._buffers[index] = source
        return self._buffers[index]


def _glb_chunks(file: MeshFile) -> dict[bytes, tuple[int, int]]:
    """The start and length of the JSON, and of the binary chunk that may follow it."""
    if file.size < 20:
        raise truncated("it ends inside its header")
    version, size = struct.unpack_from("<II", file.head, 4)
    _require_version_2(str(version))
    if file.size < size:
        raise truncated(f"its header announces {size} bytes, but it has {file.size}")
    chunks, position = {}, 12
    for _ in range(2):
        if position + 8 <= size:
            length, kind = struct.unpack("<I4s", file.read(position, 8))
            chunks[kind] = position + 8, length
            position += 8 + length
    return chunks


def _require_version_2(version: str) -> None:
    if version.partition(".")[0] != "2":
        raise InputError(f"is glTF {version}, but only version 2 is read. Export it as glTF 2.0.")
