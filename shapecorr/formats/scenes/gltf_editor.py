"""Edit a glTF document in place, or build one from nothing, and encode it as a GLB.

An edit adds entries and points references at them. Everything else stays as it was read, so what
we do not understand survives. Entries that the edits left unused are not written, unless the
document has an unknown extension, which may refer to any of them by index.
"""

import json
import struct
from copy import deepcopy
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from shapecorr.errors import InputError, warn
from shapecorr.formats.limits import LARGEST_MESH_FILE
from shapecorr.formats.materials.companions import read_companion
from shapecorr.formats.materials.images import media_type
from shapecorr.formats.meshes.base import SPACE_TAG
from shapecorr.formats.meshes.gltf_compression import DRACO, MESHOPT, without_rounding_errors
from shapecorr.formats.meshes.gltf_document import COMPONENT_TYPES, WIDTHS, Document, Json
from shapecorr.formats.scenes.gltf_references import (
    REFERENCES,
    ROOTS,
    UNDERSTOOD,
    all_entries,
    extensions_in,
    in_use,
    remove_unused,
)

# A vertex attribute, a morph target's, a primitive's indices, or anything else, such as key frames.
Use = Literal["attribute", "morph", "indices", "other"]

VIEW_TARGETS = {"attribute": 34962, "morph": 34962, "indices": 34963}
COMPRESSIONS = DRACO, *MESHOPT
MOSTLY_ZERO = 0.3  # a morph target that moves at most this share of the vertices is stored sparse


class Editor(Document):
    """Each buffer view holds its own bytes, as "content", until `encode` lays them out."""

    def __init__(self, original: Document | None = None, name: str = "") -> None:
        """Takes over `original`, the document of the file `name`. Meshes are decompressed."""
        super().__init__({"asset": {"version": "2.0"}})
        self.name, self._shared_accessors = name, dict[tuple, int]()
        self.json = original.json if original else self.json
        declared = set(self.json.get("extensionsUsed", []))
        self._extensions = extensions_in(self.json)
        self.unknown_extensions = sorted(
            each for each in declared | self._extensions if not each.startswith(UNDERSTOOD)
        )
        self._kept = all_entries(self.json, REFERENCES.keys() - ROOTS)
        if not self.unknown_extensions:
            self._kept -= in_use(self.json)
        if original:
            self._take_data(original)

    def add(self, kind: str, entry: Json) -> int:
        """Append to the "nodes", "materials" and so on. Returns the new index."""
        self.json.setdefault(kind, []).append(entry)
        return len(self.json[kind]) - 1

    def add_once(self, kind: str, entry: Json) -> int:
        """As `add`, unless there is an equal entry already."""
        entries = self.json.get(kind, [])
        return entries.index(entry) if entry in entries else self.add(kind, entry)

    def add_accessor(self, rows: NDArray[Any], use: Use = "other", like: int | None = None) -> int:
        """Store (n, k) rows. Floats become float32. Integers other than indices keep their type.

        The new accessor takes the name and extras of the one that it is `like`, and if its rows are
        integers, whether they are normalised.
        """
        former = {} if like is None else self.entry("accessors", like)
        inherited = ["name", "extras"] + ["normalized"] * (rows.dtype.kind != "f")
        labels = {key: deepcopy(former[key]) for key in inherited if key in former}
        return self.add("accessors", labels | self._accessor(rows, use))

    def add_shared_accessor(self, rows: NDArray[np.floating], use: Use = "other") -> int:
        """One accessor for all equal rows, such as the times of many tracks."""
        if (key := (use, rows.shape, rows.astype("<f4").tobytes())) not in self._shared_accessors:
            self._shared_accessors[key] = self.add_accessor(rows, use)
        return self._shared_accessors[key]

    def add_image(self, content: bytes, **fields: Any) -> int:
        return self.add("images", fields | {"mimeType": media_type(content)} | self._view(content))

    def require(self, extension: str) -> None:
        """Only a reader that knows it may open the file. That it is used, `encode` sees itself."""
        if extension not in self.json.setdefault("extensionsRequired", []):
            self.json["extensionsRequired"].append(extension)

    def encode(self, space: str = "") -> bytes:
        """As a GLB. `space` is the frame that 3D Slicer names, "RAS" or "LPS"."""
        return b"".join(self.chunks(space))

    def chunks(self, space: str = "") -> list[bytes]:
        """The GLB in pieces, among which is the content of each view."""
        document = deepcopy(self.json)
        remove_unused(document, self._kept)
        self._declare_extensions(document)
        binary = _laid_out(document)
        asset = _signed(document.pop("asset"), space)  # first, where a look at the head finds it
        members = {key: each for key, each in document.items() if each != [] or key == "extras"}
        text = json.dumps({"asset": asset} | members, allow_nan=False).encode()
        text += b" " * (-len(text) % 4)
        chunks = [struct.pack("<I4s", len(text), b"JSON"), text]
        if length := sum(map(len, binary)):
            self._check_size(length + len(text))
            chunks += [struct.pack("<I4s", length, b"BIN\0"), *binary]
        return [struct.pack("<4sII", b"glTF", 2, 12 + sum(map(len, chunks))), *chunks]

    def _span(self, index: int) -> tuple[bytes, int, int]:
        content = self.entry("bufferViews", index)["content"]
        return content, 0, len(content)

    def _take_data(self, original: Document) -> None:
        views = self.json.get("bufferViews", [])
        self._check_size(sum(view["byteLength"] for view in views))  # views may overlap
        for index, view in enumerate(views):
            view["content"] = original.view(index)
            remove_extensions(view, *MESHOPT)
        for primitive in self.primitives():
            if DRACO in primitive.get("extensions", {}) and original.requires(DRACO):
                self._decompress(original, primitive)
            remove_extensions(primitive, DRACO)
        for index, image in enumerate(self.json.get("images", [])):
            if "bufferView" not in image:
                self._embed(image, original.image(index))

    def _decompress(self, original: Document, primitive: Json) -> None:
        """Its accessors keep their indices, and get views of their own."""
        accessors = primitive["attributes"]
        packed = primitive["extensions"][DRACO]["attributes"]
        arrays = without_rounding_errors({key: original.stored(accessors[key]) for key in packed})
        for key, rows in arrays.items():
            self.entry("accessors", accessors[key]).update(self._accessor(rows, "attribute"))
        if (indices := primitive.get("indices")) is not None:
            decoded = self._accessor(original.stored(indices), "indices")
            self.entry("accessors", indices).update(decoded)

    def _embed(self, image: Json, source: Path | bytes) -> None:
        """Only a file that is an image goes into the output, whatever the document calls it."""
        try:
            content = source if isinstance(source, bytes) else read_companion(source, "texture")
            cause = (
                f"its texture {source} is in no format that glTF allows"
                if isinstance(source, Path)
                else ""
            )
        except InputError as error:
            content, cause = b"", str(error).partition(". ")[0]
        if kind := media_type(content):
            del image["uri"]
            image |= {"mimeType": kind} | self._view(content)
        elif cause:
            warn(f"{self.name}: {cause}. A GLB that needs it will name it, and not hold it.")

    def _view(self, content: bytes, **fields: int) -> Json:
        return {"bufferView": self.add("bufferViews", {"content": content, **fields})}

    def _accessor(self, rows: NDArray[Any], use: Use) -> Json:
        if use == "indices":  # the largest value of a type would restart a strip
            rows = rows.astype("<u2" if rows.max() < 2**16 - 1 else "<u4").reshape(-1, 1)
        elif rows.dtype.kind == "f":
            rows = rows.astype("<f4")
        accessor: Json = {
            "componentType": {np.dtype(t): code for code, t in COMPONENT_TYPES.items()}[rows.dtype],
            "type": {width: name for name, width in WIDTHS.items()}[rows.shape[1]],
            "count": len(rows),
        }
        if np.isfinite(rows).all():
            accessor |= {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
        if use == "morph":
            moved = np.flatnonzero(rows.any(axis=1) | (np.arange(len(rows)) == 0))  # at least one
            if len(moved) <= MOSTLY_ZERO * len(rows):
                indices = self._view(moved.astype("<u4").tobytes()) | {"componentType": 5125}
                values = self._view(rows[moved].tobytes())
                sparse = {"count": len(moved), "indices": indices, "values": values}
                return accessor | {"sparse": sparse}
        fields = {"target": VIEW_TARGETS[use]} if use in VIEW_TARGETS else {}
        if use in ("attribute", "morph") and (short := -rows[0].nbytes % 4):
            rows = np.pad(rows, [(0, 0), (0, short // rows.itemsize)])  # a vertex fills whole words
            fields["byteStride"] = rows[0].nbytes
        return accessor | self._view(rows.tobytes(), **fields)

    def _declare_extensions(self, document: Json) -> None:
        """Some, such as KHR_mesh_quantization, have no object, and stay because they are listed."""
        document.pop("buffers", None)
        present = extensions_in(document)
        gone = self._extensions.union(COMPRESSIONS) - present
        listed = [name for name in document.get("extensionsUsed", []) if name not in gone]
        used = document["extensionsUsed"] = listed + sorted(present.difference(listed))
        required = document.get("extensionsRequired", [])
        document["extensionsRequired"] = [name for name in required if name in used]

    def _check_size(self, length: int) -> None:
        if length >= LARGEST_MESH_FILE - 64:  # less the headers
            raise InputError(
                f"{self.name or 'the scene'}: would take {length / 2**30:.1f} GiB as a GLB, which "
                f"holds {LARGEST_MESH_FILE >> 30} GiB. Decimate it, or write another format."
            )


def remove_extensions(entry: Json, *names: str) -> None:
    if any(name in entry.get("extensions", {}) for name in names):
        entry["extensions"] = {k: each for k, each in entry["extensions"].items() if k not in names}
        if not entry["extensions"]:
            del entry["extensions"]


def _laid_out(document: Json) -> list[bytes]:
    """Put all views in one buffer, each at a multiple of four bytes. Returns its pieces."""
    pieces, length = [], 0
    for view in document.get("bufferViews", []):
        content = view.pop("content")
        view |= {"buffer": 0, "byteOffset": length, "byteLength": len(content)}
        pieces += [content, bytes(-len(content) % 4)]
        length += len(content) + len(pieces[-1])
    document["buffers"] = [{"byteLength": length}] if length else []
    return pieces


def _signed(asset: Json, space: str) -> Json:
    """With our name as its generator, and `space` in place of any frame that it names."""
    extras = asset.get("extras", {})
    if isinstance(extras, dict) and SPACE_TAG.fullmatch(str(extras.get("frame")).encode()):
        del extras["frame"]
    if space:
        others = extras if isinstance(extras, dict) else {"extras": extras}
        asset["extras"] = {"frame": f"SPACE={space}"} | others
    first = {"version": "2.0", "generator": "shapecorr"}
    first |= {"extras": asset["extras"]} if "extras" in asset else {}
    return first | {key: each for key, each in asset.items() if key not in first}
