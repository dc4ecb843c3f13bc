"""Stanford's Polygon File Format, as text or binary in either byte order."""

import re
import struct
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import InputError
from shapecorr.formats.damage import damaged, mislabeled, truncated
from shapecorr.formats.polygons import spans, split_into_fans
from shapecorr.formats.words import Words, plain_text

BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
# Each code means the same to struct and to numpy.
TYPE_CODES = {
    **{"char": "b", "uchar": "B", "short": "h", "ushort": "H", "int": "i", "uint": "I"},
    **{"int8": "b", "uint8": "B", "int16": "h", "uint16": "H", "int32": "i", "uint32": "I"},
    **{"int64": "q", "uint64": "Q", "float16": "e", "float32": "f", "float64": "d"},
    **{"float": "f", "double": "d"},
}
COORDINATES = ("x", "y", "z")
CORNER_LISTS = ("vertex_indices", "vertex_index")


@dataclass(frozen=True)
class Property:
    name: str
    value_type: str
    length_type: str | None = None  # only a list has one


@dataclass(frozen=True)
class Element:
    name: str
    count: int
    properties: list[Property]

    def wanted(self) -> list[Property]:
        """The properties that hold geometry; colours and the rest are stepped over."""
        if self.name == "vertex":
            return [p for p in self.properties if p.name in COORDINATES and not p.length_type]
        if self.name == "face":
            return [p for p in self.properties if p.name in CORNER_LISTS and p.length_type][:1]
        return []


# By property name: x, y, z and "corners", with "sizes" for the length of each list of corners.
Columns = dict[str, NDArray[Any]]


def read_ply(data: bytes) -> tuple[FloatArray, IntArray]:
    """The (n, 3) vertices and (m, 3) triangles of a PLY file."""
    magic = re.match(rb"(?:\xef\xbb\xbf)?\s*ply[ \t]*(\r*\n|\r)", data, re.IGNORECASE)
    if magic is None:
        raise mislabeled("PLY", "it does not start with 'ply' in ASCII or UTF-8")
    # Binary data may start with the byte LF, so only the file's own kind of line end counts.
    line_end = rb"\r" if magic[1] == b"\r" else rb"\r*\n"
    end = re.search(rb"[\r\n][ \t]*end_header[ \t]*" + line_end, data, re.IGNORECASE)
    if end is None:
        raise truncated("its header has no 'end_header' line")
    header, body = plain_text(data[: end.end()]), data[end.end() :]
    encoding, elements = _parse_header(header)

    if encoding == "ascii":
        columns = _read_text(Words(plain_text(body), first_line=1 + header.count(b"\n")), elements)
    else:
        columns = _read_binary(body, elements)
    if not columns.keys() >= set(COORDINATES):
        raise InputError("holds no vertices with x, y and z. Export it again as a mesh.")
    vertices = np.column_stack([columns[axis] for axis in COORDINATES])
    if "corners" not in columns:
        return vertices, np.empty((0, 3), np.int64)
    return vertices, split_into_fans(columns["corners"], columns["sizes"])


def _parse_header(header: bytes) -> tuple[str, list[Element]]:
    """The encoding, and the elements that have any records."""
    encoding, order = None, "="
    elements: list[Element] = []
    for number, line in enumerate(header.lower().split(b"\n"), start=1):
        match line.partition(b"#")[0].decode(errors="replace").split():
            case ["format", name, *_] if name in BYTE_ORDERS:
                encoding, order = name, BYTE_ORDERS[name]
            case ["element", name, count] if re.fullmatch("[0-9]{1,30}", count):
                elements.append(Element(name, int(count), []))
            case ["property", kind, name] if elements and kind in TYPE_CODES:
                elements[-1].properties.append(Property(name, order + TYPE_CODES[kind]))
            case ["property", "list", length, kind, name] if (
                elements and kind in TYPE_CODES and TYPE_CODES.get(length, "f") not in "efd"
            ):
                types = order + TYPE_CODES[kind], order + TYPE_CODES[length]
                elements[-1].properties.append(Property(name, *types))
            case ["format" | "element" | "property", *_] as fields:
                raise damaged(f"header line {number} ({' '.join(fields)[:60]!r}) is not valid PLY")
    if encoding is None:
        raise damaged("its header has no 'format' line")

    elements = [element for element in elements if element.count]
    names = [element.name for element in elements]
    if "tristrips" in names:
        raise InputError("holds triangle strips, which are not read. Export it with plain faces.")
    if names.count("vertex") > 1 or names.count("face") > 1:
        raise damaged("its header declares the vertices or the faces twice")
    if "face" in names and not elements[names.index("face")].wanted():
        raise damaged("its faces have no 'vertex_indices' list")
    return encoding, [element for element in elements if element.properties]


def _read_text(words: Words, elements: list[Element]) -> Columns:
    announced, present = sum(element.count for element in elements), len(words.row_starts)
    if announced != present:
        evidence = f"its header announces {announced} rows, but {present} follow"
        raise truncated(evidence) if present < announced else damaged(evidence)

    columns: Columns = {}
    rows = slice(0, 0)
    for element in elements:
        rows = slice(rows.stop, rows.stop + element.count)
        starts = words.row_starts[rows]
        cursor, ends = starts, starts + words.row_sizes[rows]
        too_short = f"this {element.name} has fewer values than the header declares"
        for field in element.properties:
            words.require(cursor < ends, starts, too_short)
            if field.length_type:
                sizes = words.integers(cursor)
                words.require((sizes >= 0) & (cursor + sizes < ends), starts, too_short)
                if field in element.wanted():
                    columns.update(sizes=sizes, corners=words.integers(spans(cursor + 1, sizes)))
                cursor = cursor + sizes
            elif field in element.wanted():
                columns[field.name] = words.floats(cursor)
            cursor = cursor + 1
    return columns


def _read_binary(body: bytes, elements: list[Element]) -> Columns:
    columns: Columns = {}
    end = 0
    for element in elements:
        cursor, end = _locate_records(body, end, element)
        for field in element.properties:
            width = struct.calcsize(field.value_type)
            if field.length_type:
                sizes = _gather(body, cursor, field.length_type).astype(np.int64)
                cursor = cursor + struct.calcsize(field.length_type)
                if field in element.wanted():
                    corners = _gather(body, spans(cursor, sizes, width), field.value_type)
                    columns.update(sizes=sizes, corners=corners)
                cursor = cursor + width * sizes
            else:
                if field in element.wanted():
                    columns[field.name] = _gather(body, cursor, field.value_type)
                cursor = cursor + width
    # A transfer in text mode inserts bytes, and would otherwise give a scrambled mesh.
    if body[end:].strip(b"\0\t\n\r "):
        raise damaged(f"it holds {len(body) - end} bytes more than its header announces")
    return columns


def _locate_records(body: bytes, start: int, element: Element) -> tuple[IntArray, int]:
    """The byte at which each of the element's records starts, and the end of the last."""
    cut_short = truncated(f"it ends before the last of {element.count} '{element.name}' records")
    smallest = sum(struct.calcsize(p.length_type or p.value_type) for p in element.properties)
    if start + element.count * smallest > len(body):
        raise cut_short

    lists = []  # scalar bytes before the list, the format of its length, bytes for each item
    scalar_bytes = 0
    for field in element.properties:
        if field.length_type:
            length = struct.Struct(field.length_type)
            lists.append((scalar_bytes, length, struct.calcsize(field.value_type)))
            scalar_bytes = 0
        else:
            scalar_bytes += struct.calcsize(field.value_type)

    def walk(count: int) -> list[int]:
        position, bounds = start, [start]
        for _ in range(count):
            for gap, length, width in lists:
                (size,) = length.unpack_from(body, position + gap)
                if size < 0:
                    raise damaged(f"a list in its '{element.name}' records has length {size}")
                position += gap + length.size + size * width
            position += scalar_bytes
            bounds.append(position)
        return bounds

    try:
        stride = walk(1)[1] - start
        end = start + element.count * stride
        if end <= len(body):
            starts = np.arange(start, end, stride)
            if _same_list_lengths(body, starts, lists):
                return starts, end
        # With mixed polygons, only the record before tells where a record starts.
        *mixed_starts, end = walk(element.count)
    except (struct.error, OverflowError):
        raise cut_short from None
    if end > len(body):
        raise cut_short
    return np.array(mixed_starts), end


def _same_list_lengths(
    body: bytes, starts: IntArray, lists: list[tuple[int, struct.Struct, int]]
) -> bool:
    offset = 0
    for gap, length, width in lists:
        sizes = _gather(body, starts + offset + gap, length.format)
        if (sizes != sizes[0]).any():
            return False
        offset += gap + length.size + int(sizes[0]) * width
    return True


def _gather(body: bytes, positions: IntArray, value_type: str) -> NDArray[Any]:
    """The value that starts at each of the given bytes, aligned or not."""
    count = max(len(body) - struct.calcsize(value_type) + 1, 0)
    return np.ndarray(count, value_type, body, strides=(1,))[positions]
