"""Stanford's Polygon File Format, as text or binary in either byte order.

Our own, because trimesh and miniply both fail on files with mixed polygons, trimesh takes as long
to import as a match takes, and miniply rounds to single precision. See tools/check_formats.py.
"""

import re
import struct
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import InputError
from shapecorr.formats.limits import check_counts
from shapecorr.formats.materials.appearance import UNPAINTED, Layout, Paint
from shapecorr.formats.materials.companions import find_companion
from shapecorr.formats.meshes.base import (
    NO_FACES,
    Attributes,
    MeshFile,
    damaged,
    mislabeled,
    space_comment,
    truncated,
    with_stand_ins,
)
from shapecorr.formats.meshes.words import Words, as_name, plain_text
from shapecorr.formats.polygons import spans, split_into_fans

BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
# Each code means the same to struct and to numpy. All programs know the first eight names.
TYPE_NAMES = {"b": "char", "B": "uchar", "h": "short", "H": "ushort", "i": "int", "I": "uint"}
TYPE_NAMES |= {"f": "float", "d": "double"}
TYPE_CODES = {name: code for code, name in TYPE_NAMES.items()}
TYPE_CODES |= {np.dtype(code).name: code for code in "bBhHiIqQefd"}
COORDINATES, NORMALS = ("x", "y", "z"), ("nx", "ny", "nz")
PCL_NORMALS = "normal_x", "normal_y", "normal_z"
UV_NAMES = ("s", "t"), ("u", "v"), ("texture_u", "texture_v")
CORNER_LISTS = "vertex_indices", "vertex_index"
NO_POSITION = "no_position"  # our own flag, on a vertex whose coordinates stand in for NaN


class Property(NamedTuple):
    name: str  # in lower case
    spelling: str
    value_type: str
    length_type: str = ""  # only a list has one


class Element(NamedTuple):
    name: str
    size: int
    properties: list[Property]


class PlyFile(MeshFile):
    """Textures are read as MeshLab and Blender write them."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        magic = re.match(rb"(?i)(?:\xef\xbb\xbf)?\s*ply[ \t]*(\r*\n|\r)", self.head)
        if magic is None:
            raise mislabeled("PLY", "it does not start with 'ply' in ASCII or UTF-8")
        # Binary data may start with the byte LF, so only the file's own kind of line end counts.
        line_end = rb"\r" if magic[1] == b"\r" else rb"\r*\n"
        end = re.search(rb"(?i)[\r\n][ \t]*end_header[ \t]*" + line_end, self.head)
        if end is None:
            raise truncated("its header has no 'end_header' line")
        self._header, self._body_start = plain_text(self.head[: end.end()]), end.end()
        self._encoding, self._elements = _parse_header(self._header)
        images = re.findall(rb"(?i)comment[ \t]+TextureFile[ \t]+(.+)", self._header)
        self._images = [as_name(name) for name in images]

    def geometry(self) -> tuple[FloatArray, IntArray]:
        if len(axes := self._scalars("vertex", *COORDINATES)) < 3:
            raise InputError("holds no vertices with x, y and z. Export it again as a mesh.")
        polygons = self._list(*CORNER_LISTS)
        faces = split_into_fans(*polygons) if polygons else NO_FACES
        vertices = np.column_stack([axes[name] for name in COORDINATES])
        for flags in self._scalars("vertex", NO_POSITION).values():
            vertices = np.where(flags[:, None], np.nan, vertices)
        return vertices, faces

    def normals(self) -> FloatArray | None:
        for names in NORMALS, PCL_NORMALS:
            if len(axes := self._scalars("vertex", *names)) == 3:
                return np.column_stack([axes[name] for name in names])
        return None

    def attributes(self) -> Attributes:
        """Each number that vertices have, but for positions, normals and UVs."""
        fields = {field.name: field for field in self._properties("vertex")}
        uvs = [name for pair in UV_NAMES if fields.keys() >= set(pair) for name in pair]
        found = self._scalars(
            "vertex", *(fields.keys() - {*COORDINATES, *NORMALS, *uvs, NO_POSITION})
        )
        return {fields[n].spelling: found[n].astype(fields[n].value_type[1:]) for n in found}

    def layout(self) -> Layout | None:
        if not (polygons := self._list(*CORNER_LISTS)):
            return None
        corners, sizes = polygons
        uvs = np.full((len(corners), 2), np.nan)
        for u, v in UV_NAMES:
            if len(pair := self._scalars("vertex", u, v)) == 2:
                uvs[:] = np.column_stack([pair[u], pair[v]])[corners.astype(np.int64)]
        if listed := self._list("texcoord"):
            values, counts = listed
            if ((counts != 0) & (counts != 2 * sizes)).any():
                raise damaged("a face's 'texcoord' list does not hold two numbers for each corner")
            uvs[np.repeat(counts > 0, sizes)] = values.reshape(-1, 2)
        names = [Path(name).stem for name in self._images] or [""]
        slots = self._scalars("face", "texnumber").get("texnumber", np.zeros(len(sizes)))
        return Layout.of_polygons(sizes, uvs, slots.astype(np.int64).clip(0, len(names) - 1), names)

    def has_materials(self) -> bool:
        return bool(self._images)

    def paints(self, names: list[str]) -> list[Paint]:
        images = [find_companion(name, self.path.parent) for name in self._images]
        return [*map(Paint, images)] or [UNPAINTED]

    @staticmethod
    def encode(
        vertices: FloatArray, faces: IntArray, space: str, more: Attributes | None = None
    ) -> bytes:
        """`more` are further (n,) properties, in the types of TYPE_NAMES."""
        written = with_stand_ins(vertices, faces).astype(np.float64)
        columns = dict(zip(COORDINATES, written.T, strict=True)) | (more or {})
        if (unknown := ~np.all(np.isfinite(vertices), axis=1)).any():
            columns[NO_POSITION] = unknown.astype(np.uint8)
        types = {name: column.dtype.char for name, column in columns.items()}
        header = (
            f"ply\nformat binary_little_endian 1.0\n{space_comment(space, 'comment')}"
            f"element vertex {len(vertices)}\n"
            + "".join(f"property {TYPE_NAMES[code]} {name}\n" for name, code in types.items())
            + f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
        )
        records = np.rec.fromarrays([columns[name].astype(f"<{types[name]}") for name in columns])
        triangles = np.zeros(len(faces), [("size", "u1"), ("corners", "<i4", 3)])
        triangles["size"], triangles["corners"] = 3, faces
        return header.encode() + records.tobytes() + triangles.tobytes()

    @cached_property
    def _body(self) -> "_Text | _Binary":
        data = self.read(self._body_start)
        if self._encoding != "ascii":
            return _Binary(data, self._elements)
        words = Words(plain_text(data), first_line=1 + self._header.count(b"\n"))
        return _Text(words, self._elements)

    def _scalars(self, element: str, *names: str) -> Attributes:
        found = ((p, at) for p, at, _ in self._fields(element) if p.name in names)
        return {p.name: self._body.values(at, p.value_type) for p, at in found if not p.length_type}

    def _list(self, *names: str) -> tuple[NDArray[Any], IntArray] | None:
        """A list of the faces: all their values one after another, and how many each has."""
        for field, starts, sizes in self._fields("face"):
            if field.name in names and sizes is not None:
                places = spans(starts, sizes, self._body.width(field.value_type))
                kind = field.value_type
                return self._body.values(places, kind, whole=field.name in CORNER_LISTS), sizes
        return None

    def _fields(self, element: str) -> Iterator[tuple[Property, IntArray, IntArray | None]]:
        """Each of an element's properties, where it starts in every record, and a list's sizes."""
        body = self._body
        cursor = body.records.get(element, NO_FACES)
        for field in self._properties(element):
            sizes = None
            if field.length_type:
                sizes = body.values(cursor, field.length_type, whole=True).astype(np.int64)
                cursor = cursor + body.width(field.length_type)
            yield field, cursor, sizes
            cursor = cursor + body.width(field.value_type) * (1 if sizes is None else sizes)

    def _properties(self, element: str) -> list[Property]:
        return next((each.properties for each in self._elements if each.name == element), [])


def _parse_header(header: bytes) -> tuple[str, list[Element]]:
    """The encoding, and the elements that have any records."""
    encoding, order = None, "="
    elements: list[Element] = []
    for number, line in enumerate(header.split(b"\n"), start=1):
        spelled = line.partition(b"#")[0].decode(errors="replace").split()
        match [word.lower() for word in spelled]:
            case ["format", name, *_] if name in BYTE_ORDERS:
                encoding, order = name, BYTE_ORDERS[name]
            case ["element", name, count] if re.fullmatch("[0-9]{1,30}", count):
                elements.append(Element(name, int(count), []))
            case ["property", kind, name] if elements and kind in TYPE_CODES:
                field = Property(name, spelled[-1], order + TYPE_CODES[kind])
                elements[-1].properties.append(field)
            case ["property", "list", length, kind, name] if (
                elements and kind in TYPE_CODES and TYPE_CODES.get(length, "f") not in "efd"
            ):
                types = order + TYPE_CODES[kind], order + TYPE_CODES[length]
                elements[-1].properties.append(Property(name, spelled[-1], *types))
            case ["format" | "element" | "property", *_] as fields:
                raise damaged(f"header line {number} ({' '.join(fields)[:60]!r}) is not valid PLY")
    if encoding is None:
        raise damaged("its header has no 'format' line")

    elements = [element for element in elements if element.size]
    counts = {element.name: element.size for element in elements}
    if "tristrips" in counts:
        raise InputError("holds triangle strips, which are not read. Export it with plain faces.")
    if any(sum(each.name == name for each in elements) > 1 for name in ("vertex", "face")):
        raise damaged("its header declares the vertices or the faces twice")
    check_counts(counts.get("vertex", 0), counts.get("face", 0))
    lists = {p.name for e in elements if e.name == "face" for p in e.properties if p.length_type}
    if "face" in counts and lists.isdisjoint(CORNER_LISTS):
        raise damaged("its faces have no 'vertex_indices' list")
    return encoding, [element for element in elements if element.properties]


class _Text:
    """A place is the number of a word. Each record is one line."""

    def __init__(self, words: Words, elements: list[Element]) -> None:
        announced, present = sum(element.size for element in elements), len(words.row_starts)
        if announced != present:
            evidence = f"its header announces {announced} rows, but {present} follow"
            raise truncated(evidence) if present < announced else damaged(evidence)
        self.words, self.records = words, {}
        bounds = np.cumsum([0, *(element.size for element in elements)]).tolist()
        for element, rows in zip(elements, map(slice, bounds, bounds[1:]), strict=True):
            starts = cursor = self.records[element.name] = words.row_starts[rows]
            ends = starts + words.row_sizes[rows]
            too_short = f"this {element.name} has fewer values than the header declares"
            for field in element.properties:
                words.require(cursor < ends, starts, too_short)
                sizes = words.integers(cursor) if field.length_type else 0
                cursor = cursor + sizes + 1
                words.require((sizes >= 0) & (cursor <= ends), starts, too_short)

    def width(self, kind: str) -> int:
        return 1

    def values(self, places: IntArray, kind: str, whole: bool = False) -> NDArray[Any]:
        return self.words.integers(places) if whole else self.words.floats(places)


class _Binary:
    """A place is the number of a byte."""

    width = staticmethod(struct.calcsize)

    def __init__(self, data: bytes, elements: list[Element]) -> None:
        self.data, self.records, end = data, {}, 0
        for element in elements:
            try:
                self.records[element.name], end = self._locate(element, end)
            except (struct.error, OverflowError, EOFError):
                evidence = f"it ends before the last of {element.size} '{element.name}' records"
                raise truncated(evidence) from None
        # A transfer in text mode inserts bytes, and would otherwise give a scrambled mesh.
        if data[end:].strip(b"\0\t\n\r "):
            raise damaged(f"it holds {len(data) - end} bytes more than its header announces")

    def values(self, places: IntArray, kind: str, whole: bool = False) -> NDArray[Any]:
        count = max(len(self.data) - self.width(kind) + 1, 0)
        return np.ndarray(count, kind, self.data, strides=(1,))[places]  # aligned or not

    def _locate(self, element: Element, start: int) -> tuple[IntArray, int]:
        """Where each record starts, and where the last one ends."""
        lists = []  # scalar bytes before the list, the format of its length, bytes for each item
        scalars = 0
        for field in element.properties:
            if field.length_type:
                lists.append(
                    (scalars, struct.Struct(field.length_type), self.width(field.value_type))
                )
            scalars = 0 if field.length_type else scalars + self.width(field.value_type)

        def walk(count: int) -> IntArray:
            """(count + 1,) the bounds of the first records."""
            place, bounds = start, [start]
            for _ in range(count):
                for gap, length, width in lists:
                    (size,) = length.unpack_from(self.data, place + gap)
                    if size < 0:
                        raise damaged(f"a list in its '{element.name}' records has length {size}")
                    place += gap + length.size + size * width
                bounds.append(place := place + scalars)
            if place > len(self.data):
                raise EOFError
            return np.array(bounds)

        stride = int(walk(1)[1]) - start
        if (end := start + element.size * stride) <= len(self.data):
            cursor = starts = np.arange(start, end, stride)
            for gap, length, width in lists:
                sizes = self.values(cursor + gap, length.format)
                if (sizes != sizes[0]).any():
                    break
                cursor = cursor + gap + length.size + int(sizes[0]) * width
            else:
                return starts, end
        if not lists:
            raise EOFError
        bounds = walk(element.size)  # with mixed polygons, only the one before tells where one is
        return bounds[:-1], int(bounds[-1])
