"""One shape's per-vertex data on another."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import permutations
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shapecorr.correspondence.pullback import Pullback
from shapecorr.errors import InputError, warn
from shapecorr.formats.materials.appearance import GRAY
from shapecorr.formats.meshes.gltf_document import schema_errors
from shapecorr.formats.output import PathLike
from shapecorr.formats.output_folder import OutputFile
from shapecorr.formats.scenes.attributes import (
    ATTRIBUTE_SUFFIXES,
    Attributes,
    attribute_name,
    gathered,
    holds_colors,
    is_color,
    read_mesh_attributes,
    write_attributes,
)
from shapecorr.formats.scenes.gltf_attributes import (
    custom_attributes,
    set_colors,
    set_custom_attributes,
)
from shapecorr.formats.tables.vertex_tables import Named, read_vertex_table
from shapecorr.inputs import ShapeLike, as_shape
from shapecorr.matching.given import MapLike
from shapecorr.shape import Shape
from shapecorr.transfer.attachment import borrowing, lenders, loose_parts
from shapecorr.transfer.masked_arrays import filled, masked_again
from shapecorr.workflows.backward_map import Coverage, backward_map, coverage
from shapecorr.workflows.given_map import files_named, mesh_file_of
from shapecorr.workflows.options import MatchOptions, check_options
from shapecorr.workflows.scenes import whole_scene

LABEL_NAME = re.compile(r"(?i)label|class|seg|part|region|mask|(^|_)ids?$")
JOINTS_NAME = re.compile(r"(?i)joint|bone|ind(ex|ices)")


class Attributed(Coverage):
    kinds: dict[str, str]  # of each array: "color", "field", "label" or "skin"
    output: Path | None

    @property
    def arrays(self) -> Attributes:
        """The target's, by name. Their key is "values", which as an attribute is dict's own."""
        return self["values"]


def transfer_attributes(
    source: ShapeLike,
    target: ShapeLike,
    *,
    output: PathLike | None = None,
    data: PathLike | Sequence[PathLike] | Mapping[str, ArrayLike] = (),
    labels: Iterable[str] = (),
    blend: Iterable[str] = (),
    map: MapLike | None = None,
    **options: Unpack[MatchOptions],
) -> Attributed:
    """Carry colours, scalar fields, labels and per-vertex arrays from `source` to `target`.

    Whole numbers are taken for labels, which are never blended; the rest is interpolated.
    Where there is no match, fields are NaN, labels -1 and colours grey.

    Args:
        source, target: as in `match`. A source that is a path brings its file's own attributes.
        output: a .ply or .glb of the target with the attributes, or an .npz of them alone. By
            default nothing is written.
        data: more attributes, with a row for each vertex of the source: arrays by name, or
            .npy, .npz, CSV or text files.
        labels, blend: the names of attributes that are, or are not, labels, whatever they hold.
        map: a map between the two, in either direction, in place of matching them.
        options: as in `match`. Pins have the source's point first.

    Raises:
        InputError: a file, shape or option cannot be used.
    """
    check_options(options, map)
    reading = options.get("intrinsics"), options.get("label")
    data = [data] if isinstance(data, str | os.PathLike) else data
    outputs = None
    if output is not None:
        if Path(output).suffix.lower() not in ATTRIBUTE_SUFFIXES:
            raise InputError(
                f"{output}: attributes go in a .ply, .glb or .npz. Use one of these suffixes."
            )
        tables = () if isinstance(data, Mapping) else data
        outputs = OutputFile(output, files_named(source, target, map, *tables, *options.values()))
    a, b = as_shape(source, "the source", *reading), as_shape(target, "the target", *reading)
    blend = [blend] if isinstance(blend, str) else [*blend]
    data, masked = _without_masks(data, blend) if isinstance(data, Mapping) else (data, set())
    attributes = _attributes(source, a, data)
    kinds = _kinds(attributes, _chosen(labels, attributes), _chosen(blend, attributes))

    mapping = backward_map(a, b, map, **options)
    loose = loose_parts(b, mapping.vertex_map < 0) if (mapping.vertex_map >= 0).any() else None
    if loose is not None and loose.any():
        lender = lenders(b, (mapping.vertex_map >= 0) & ~loose)
        mapping = borrowing(mapping, np.where(loose, lender, np.arange(len(lender))))
    values = _carried(Pullback(mapping, a.faces), attributes, kinds)
    if unmatched := np.count_nonzero(mapping.vertex_map < 0):
        message = (
            f"{unmatched:,} vertices of {b.name} have no match on {a.name}, and get no values."
        )
        warn(message)
    if outputs:
        with outputs:
            if (draft := outputs.draft(outputs.name)).suffix.lower() == ".glb":
                _write_scene(draft, target, b, values, kinds)
            else:
                write_attributes(draft, b, values)
    result = Attributed(kinds=kinds, output=outputs.path if outputs else None, **coverage(mapping))
    result["values"] = values | {name: masked_again(values[name]) for name in masked & {*values}}
    return result


def _write_scene(
    path: Path, given: ShapeLike, shape: Shape, values: Attributes, kinds: dict[str, str]
) -> None:
    others = {name: array for name, array in values.items() if kinds[name] != "color"}
    columns = custom_attributes(others, {name for name in others if kinds[name] == "label"})
    if "skin" in kinds.values():
        warn("the GLB has the skin weights as plain data. 'transfer rig' brings the skeleton.")
    scene = whole_scene(given, shape)
    with schema_errors(shape.name):
        for name in values.keys() - others.keys():
            set_colors(scene, values[name])
        set_custom_attributes(scene, columns)
        scene.write(path, shape.space)


def _without_masks(
    data: Mapping[str, ArrayLike], blend: Sequence[str]
) -> tuple[Mapping[str, ArrayLike], set[str]]:
    """Plain arrays, and the attributes that had a mask."""
    fields = {attribute_name(name).lower() for name in blend}
    plain, masked = dict(data), set()
    for key, values in data.items():
        if isinstance(values, np.ma.MaskedArray):
            masked.add(name := attribute_name(str(key)))
            color = holds_colors(name, values)
            plain[key] = filled(values, color=color, blend=name.lower() in fields)
    return plain, masked


def _attributes(
    source: ShapeLike, shape: Shape, data: Sequence[PathLike] | Mapping[str, ArrayLike]
) -> Attributes:
    origins: list[tuple[str, Named]] = []
    if path := mesh_file_of(source):
        origins.append((shape.name, read_mesh_attributes(path)))
    if isinstance(data, Mapping):
        origins.append(("data", [(str(name), np.asarray(each)) for name, each in data.items()]))
    else:
        origins += [(str(p), read_vertex_table(Path(p), len(shape.vertices))) for p in data]

    attributes: Attributes = {}
    for origin, named in origins:
        for name, values in named:
            _check_rows(f"{origin}: '{name}'", np.asarray(values), shape)
        found = gathered(named, origin)
        if twice := found.keys() & attributes.keys():
            raise InputError(f"{origin}: there is already a '{min(twice)}' to carry. Rename one.")
        attributes |= found
    if not attributes:
        raise InputError(
            f"{shape.name}: has no colours or other values at its vertices. Name a file of them "
            "with --data, or for an image use 'transfer texture'."
        )
    return attributes


def _check_rows(what: str, values: NDArray[Any], shape: Shape) -> None:
    if values.dtype.kind not in "biuf" or values.size == 0:
        raise InputError(f"{what} holds no real numbers. Give labels as numbers too.")
    rows = len(values) if values.ndim else 1
    if rows != len(shape.vertices):
        raise InputError(
            f"{what} has {rows:,} rows, but {shape.name} has {len(shape.vertices):,} vertices. "
            "Give one row for each vertex of the source, in the file's order."
        )


def _chosen(names: Iterable[str], attributes: Attributes) -> set[str]:
    wanted = {attribute_name(n).lower() for n in ([names] if isinstance(names, str) else names)}
    if unknown := wanted - {name.lower() for name in attributes}:
        raise InputError(
            f"attribute '{min(unknown)}' is unknown. Choose from: {', '.join(attributes)}."
        )
    return {name for name in attributes if name.lower() in wanted}


def _kinds(attributes: Attributes, labels: set[str], fields: set[str]) -> dict[str, str]:
    if both := labels & fields:
        raise InputError(f"attribute '{min(both)}' is named as a label and to blend. Choose one.")
    kinds = {}
    for name, values in attributes.items():
        if is_color(name, values) and name not in labels:
            kinds[name] = "color"
        else:
            is_label = name in labels or (name not in fields and _looks_like_labels(name, values))
            kinds[name] = "label" if is_label else "field"

    if (skin := _skin(attributes)) and skin[1] not in labels:
        kinds |= dict.fromkeys(skin, "skin")
    return kinds


def _skin(attributes: Attributes) -> tuple[str, str] | None:
    """The names of a few joint numbers for each vertex, and of a weight for each of those."""
    tables = {name: values for name, values in attributes.items() if values.ndim == 2}
    for joints, weights in permutations(tables, 2):
        if (
            JOINTS_NAME.search(joints)
            and _looks_like_labels(joints, tables[joints])
            and "weight" in weights.lower()
            and tables[weights].dtype.kind == "f"
            and tables[weights].shape == tables[joints].shape
        ):
            return joints, weights
    return None


def _looks_like_labels(name: str, values: NDArray[Any]) -> bool:
    """Some programs store every number as a float. Only zeros and ones may as well be weights."""
    if values.dtype.kind != "f":
        return True
    finite = values[np.isfinite(values)]
    return bool(
        (finite == np.floor(finite)).all() and (LABEL_NAME.search(name) or (finite > 1).any())
    )


def _carried(pullback: Pullback, attributes: Attributes, kinds: dict[str, str]) -> Attributes:
    carried: Attributes = {}
    for name, values in attributes.items():
        if kinds[name] == "color":
            blended = pullback.blend(values)
            gray = GRAY[: values.shape[1]]
            carried[name] = np.where(np.isnan(blended), gray, np.rint(blended)).astype(np.uint8)
        elif kinds[name] != "skin":
            carried[name] = (pullback.vote if kinds[name] == "label" else pullback.blend)(values)
    if "skin" in kinds.values() and (skin := _skin(attributes)):
        carried |= zip(skin, pullback.blend_skin(*(attributes[name] for name in skin)), strict=True)
    return {name: carried[name] for name in attributes}
