"""A glTF document in which entries hold each other, and not each other's indices.

An accessor is its array, and an image holds its "content". So a scene can be edited, or joined
with another, with no renumbering, and what nothing holds any more is not written.
"""

import json
import struct
from collections import deque
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapecorr.errors import warn
from shapecorr.formats.materials.companions import read_companion
from shapecorr.formats.meshes.gltf_compression import DRACO, MESHOPT
from shapecorr.formats.meshes.gltf_document import COMPONENT_TYPES, WIDTHS, Document, Json
from shapecorr.formats.output import write_whole

# For each kind of entry, the paths to its references, and their kinds. "*" is every member.
LINKS = {
    "scenes": {"nodes/*": "nodes"},
    "nodes": {"children/*": "nodes", "mesh": "meshes", "skin": "skins", "camera": "cameras"},
    "meshes": {
        "primitives/*/attributes/*": "attributes",
        "primitives/*/targets/*/*": "attributes",
        "primitives/*/indices": "indices",
        "primitives/*/material": "materials",
        "primitives/*/extensions/KHR_materials_variants/mappings/*/material": "materials",
    },
    "skins": {"joints/*": "nodes", "skeleton": "nodes", "inverseBindMatrices": "accessors"},
    "animations": {
        "channels/*/target/node": "nodes",
        "samplers/*/input": "accessors",
        "samplers/*/output": "accessors",
    },
    "materials": dict.fromkeys(("*/index", "*/*/index", "extensions/*/*/index"), "textures"),
    "textures": {"source": "images", "extensions/*/source": "images", "sampler": "samplers"},
    "cameras": {},
    "images": {},
    "samplers": {},
}
VIEW_TARGETS = {"attributes": {"target": 34962}, "indices": {"target": 34963}, "accessors": {}}
KEPT_EXTENSIONS = "KHR_materials_", "KHR_texture_", "EXT_texture_", "KHR_lights_", "KHR_xmp_"
DECODED_EXTENSIONS = DRACO, *MESHOPT, "KHR_mesh_quantization"
SIGNATURES = {b"\x89PNG": "png", b"\xff\xd8": "jpeg", b"RIFF": "webp", b"\xabKTX": "ktx2"}
MOSTLY_ZERO = 0.3  # of its rows in use; then an attribute, such as a morph target, is sparse


def linked(document: Document, name: str) -> Json:
    """Its "scenes", "animations" and "nodes" are linked, and hold all the rest."""
    used = document.json.get("extensionsUsed", [])
    dropped = {each for each in used if not each.startswith(KEPT_EXTENSIONS)}
    if lost := sorted(dropped.difference(DECODED_EXTENSIONS)):
        message = f"{name}: the extensions {', '.join(lost)} are not carried."
        warn(message)
    raw = _without_extensions(document.json, dropped)
    entries: dict[str, list[Json]] = {kind: [{} for _ in raw.get(kind, [])] for kind in LINKS}

    @cache
    def resolved(kind: str, index: int) -> Json | NDArray[Any]:
        if kind in VIEW_TARGETS:
            return document.array(
                index, document.entry("accessors", index)["type"], may_be_zero=True
            )
        document.entry(kind, index)  # which must exist
        return entries[kind][index]

    for kind, found in entries.items():
        for entry, own in zip(found, raw.get(kind, []), strict=True):
            entry |= _relinked(kind, own, resolved)
    for image in entries["images"]:
        if "bufferView" in image:
            image["content"] = document.view(image.pop("bufferView"))
        else:
            image["content"] = document._at(image.pop("uri"))
    kept = ("asset", "scene", "extensions", "extensionsRequired", "extras")
    roots = {kind: entries[kind] for kind in ("scenes", "animations", "nodes")}
    return {key: raw[key] for key in kept if key in raw} | roots


def write_glb(path: Path, root: Json) -> None:
    writer = _Writer()
    for kind in "scenes", "animations":
        for entry in root.get(kind, []):
            writer.number(kind, entry)
    document = {key: each for key, each in root.items() if key not in LINKS} | writer.finished()
    document["asset"] = root.get("asset", {}) | {"version": "2.0", "generator": "shapecorr"}
    used = _extensions_in(document)
    required = used.intersection(document.pop("extensionsRequired", []))
    lists = {"extensionsUsed": used, "extensionsRequired": required}
    document |= {key: sorted(names) for key, names in lists.items() if names}
    text = json.dumps(document, allow_nan=False).encode()
    chunks = {b"JSON": text + b" " * (-len(text) % 4), b"BIN\0": bytes(writer.buffer)}
    body = b"".join(struct.pack("<I4s", len(each), kind) + each for kind, each in chunks.items())
    write_whole(path, struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)


class _Writer:
    def __init__(self) -> None:
        self.buffer, self._json = bytearray(), dict[str, list[Any]]()
        self._numbers: dict[tuple[str, int], int] = {}
        self._pending: deque[tuple[str, int, Json]] = deque()

    def number(self, kind: str, entry: Any) -> int:
        if (key := (kind, id(entry))) not in self._numbers:
            if kind in VIEW_TARGETS:
                self._numbers[key] = self._add("accessors", self._accessor(kind, entry))
            else:
                self._numbers[key] = self._add(kind, None)
                self._pending.append((kind, self._numbers[key], entry))
        return self._numbers[key]

    def finished(self) -> Json:
        while self._pending:
            kind, number, entry = self._pending.popleft()
            entry = self._image(entry) if kind == "images" else _relinked(kind, entry, self.number)
            self._json[kind][number] = {key: each for key, each in entry.items() if each != []}
        return self._json | {"buffers": [{"byteLength": len(self.buffer)}]}

    def _add(self, kind: str, entry: Json | None) -> int:
        self._json.setdefault(kind, []).append(entry)
        return len(self._json[kind]) - 1

    def _view(self, content: bytes, **fields: int) -> Json:
        place = {"buffer": 0, "byteOffset": len(self.buffer), "byteLength": len(content)}
        self.buffer += content + bytes(-len(content) % 4)
        return {"bufferView": self._add("bufferViews", place | fields)}

    def _image(self, image: Json) -> Json:
        content = (rest := dict(image)).pop("content")
        content = content if isinstance(content, bytes) else read_companion(content, "texture")
        kinds = (f"image/{kind}" for start, kind in SIGNATURES.items() if content.startswith(start))
        return rest | self._view(content) | {"mimeType": next(kinds, "image/png")}

    def _accessor(self, kind: str, rows: NDArray[Any]) -> Json:
        # Only joints are whole numbers in an attribute, whose rows must fill words of four bytes.
        whole = rows.dtype.kind == "u" and rows.shape[1] == 4 and kind == "attributes"
        rows = rows.astype("<u4" if kind == "indices" else "<u2" if whole else "<f4")
        accessor: Json = {
            "componentType": next(c for c, own in COMPONENT_TYPES.items() if rows.dtype == own),
            "type": next(name for name, width in WIDTHS.items() if width == rows.shape[1]),
            "count": len(rows),
            "min": rows.min(axis=0).tolist(),
            "max": rows.max(axis=0).tolist(),
        }
        used = np.flatnonzero(rows.any(axis=1) | (np.arange(len(rows)) == 0))
        if kind != "attributes" or rows.shape[1] != 3 or len(used) > MOSTLY_ZERO * len(rows):
            return accessor | self._view(rows.tobytes(), **VIEW_TARGETS[kind])
        where = self._view(used.astype("<u4").tobytes()) | {"componentType": 5125}
        values = self._view(rows[used].tobytes())
        return accessor | {"sparse": {"count": len(used), "indices": where, "values": values}}


def _relinked(kind: str, entry: Json, convert: Callable[[str, Any], Any]) -> Json:
    for path, target in LINKS[kind].items():
        entry = _along(entry, path.split("/"), partial(convert, target))
    return entry


def _along(value: Any, path: list[str], convert: Callable[[Any], Any]) -> Any:
    """A copy in which whatever lies at the end of the path is converted."""
    if not path:
        return convert(value)
    step, *rest = path
    if isinstance(value, list) and step == "*":
        return [_along(each, rest, convert) for each in value]
    if not isinstance(value, dict):
        return value
    chosen = (key for key in value if step in ("*", key) and key != "extras")
    return value | {key: _along(value[key], rest, convert) for key in chosen}


def _without_extensions(value: Any, names: set[str]) -> Any:
    if isinstance(value, list):
        return [_without_extensions(each, names) for each in value]
    if not isinstance(value, dict):
        return value
    kept = {key: _without_extensions(value[key], names) for key in value if key not in names}
    return {key: each for key, each in kept.items() if each or key != "extensions"}


def _extensions_in(value: Any) -> set[str]:
    if isinstance(value, dict):
        inner = [each for key, each in value.items() if key != "extras"]
        return set(value.get("extensions", ())) | _extensions_in(inner)
    return set().union(*map(_extensions_in, value)) if isinstance(value, list) else set()
