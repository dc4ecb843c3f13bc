"""Stanford's Polygon File Format, as text or binary in either byte order."""

import re
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import InputError
from shapecorr.formats.limits import check_counts
from shapecorr.formats.meshes.damage import damaged, mislabeled, truncated
from shapecorr.formats.meshes.polygons import spans, split_into_fans
from shapecorr.formats.meshes.words import Words, plain_text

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
    name: str  # in lower case
    spelling: str
    value_type: str
    length_type: str | None = None  # only a list has one


@dataclass(frozen=True)
class Element:
    name: str
    count: int
    properties: list[Property]

    def geometry(self) -> list[Property]:
        """The properties that hold positions or corners."""
        if self.name == "vertex":
            return [p for p in self.properties if p.name in COORDINATES and not p.length_type]
        if self.name == "face":
            return [p for p in self.properties if p.name in CORNER_LISTS and p.length_type][:1]
        return []


class Column(NamedTuple):
    declared: Property
    values: NDArray[Any]  # for a list, those of every record, one after another
    sizes: IntArray | None = None  # the length of each record's list


Columns = dict[tuple[str, str], Column]  # by the names of element and property
Choice = Callable[[Element], list[Property]]


def read_ply(data: bytes) -> tuple[FloatArray, IntArray]:
    """The (n, 3) vertices and (m, 3) triangles of a PLY file."""
    _, columns = read_columns(data, Element.geometry)
    if not all(("vertex", axis) in columns for axis in COORDINATES):
        raise InputError("holds no vertices with x, y and z. Export it again as a mesh.")
    vertices = np.column_stack([columns["vertex", axis].values for axis in COORDINATES])
    for _, corners, sizes in columns.values():
        if sizes is not None:
            return vertices, split_into_fans(corners, sizes)
    return vertices, np.empty((0, 3), np.int64)


def read_columns(data: bytes, choose: Choice) -> tuple[bytes, Columns]:
    """The header, and the properties that `choose` picks of each element."""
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
        words = Words(plain_text(body), first_line=1 + header.count(b"\n"))
        return header, _read_text(words, elements, choose)
    return header, _read_binary(body, elements, choose)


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
                elements[-1].properties.append(
                    Property(name, spelled[-1], order + TYPE_CODES[kind])
                )
            case ["property", "list", length, kind, name] if (
                elements and kind in TYPE_CODES and TYPE_CODES.get(length, "f") not in "efd"
            ):
                types = order + TYPE_CODES[kind], order + TYPE_CODES[length]
                elements[-1].properties.append(Property(name, spelled[-1], *types))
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
    counts = {element.name: element.count for element in elements}
    check_counts(counts.get("vertex", 0), counts.get("face", 0))
    if "face" in names and not elements[names.index("face")].geometry():
        raise damaged("its faces have no 'vertex_indices' list")
    return encoding, [element for element in elements if element.properties]


def _read_text(words: Words, elements: list[Element], choose: Choice) -> Columns:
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
        chosen = set(choose(element))
        for field in element.properties:
            words.require(cursor < ends, starts, too_short)
            if field.length_type:
                sizes = words.integers(cursor)
                words.require((sizes >= 0) & (cursor + sizes < ends), starts, too_short)
                if field in chosen:
                    parse = words.integers if field.name in CORNER_LISTS else words.floats
                    values = parse(spans(cursor + 1, sizes))
                    columns[element.name, field.name] = Column(field, values, sizes)
                cursor = cursor + sizes
            elif field in chosen:
                columns[element.name, field.name] = Column(field, words.floats(cursor))
            cursor = cursor + 1
    return columns


def _read_binary(body: bytes, elements: list[Element], choose: Choice) -> Columns:
    columns: Columns = {}
    end = 0
    for element in elements:
        cursor, end = _locate_records(body, end, element)
        chosen = set(choose(element))
        for field in element.properties:
            width = struct.calcsize(field.value_type)
            if field.length_type:
                sizes = _gather(body, cursor, field.length_type).astype(np.int64)
                cursor = cursor + struct.calcsize(field.length_type)
                if field in chosen:
                    values = _gather(body, spans(cursor, sizes, width), field.value_type)
                    columns[element.name, field.name] = Column(field, values, sizes)
                cursor = cursor + width * sizes
            else:
                if field in chosen:
                    values = _gather(body, cursor, field.value_type)
                    columns[element.name, field.name] = Column(field, values)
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
