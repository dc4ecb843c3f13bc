"""Where the entries of a glTF document refer to each other, and the removal of unused ones."""

from collections.abc import Iterable, Iterator
from typing import Any

from shapecorr.formats.meshes.gltf_compression import DRACO, MESHOPT
from shapecorr.formats.meshes.gltf_document import Json

Entry = tuple[str, int]  # such as ("nodes", 3)

ROOTS = {"scenes", "animations"}  # in use, though nothing refers to them
VARIANTS = "KHR_materials_variants"
# For each kind of entry, the paths to its references, and their kinds. "*" is every member.
REFERENCES = {
    "scenes": {"nodes/*": "nodes"},
    "nodes": {"children/*": "nodes", "mesh": "meshes", "skin": "skins"},
    "meshes": {
        "primitives/*/attributes/*": "accessors",
        "primitives/*/targets/*/*": "accessors",
        "primitives/*/indices": "accessors",
        "primitives/*/material": "materials",
        f"primitives/*/extensions/{VARIANTS}/mappings/*/material": "materials",
        f"primitives/*/extensions/{DRACO}/bufferView": "bufferViews",
    },
    "skins": {"joints/*": "nodes", "skeleton": "nodes", "inverseBindMatrices": "accessors"},
    "animations": {
        "channels/*/target/node": "nodes",
        "samplers/*/input": "accessors",
        "samplers/*/output": "accessors",
    },
    "materials": dict.fromkeys(("*/index", "*/*/index", "extensions/*/*/index"), "textures"),
    "textures": {"source": "images", "extensions/*/source": "images", "sampler": "samplers"},
    "images": {"bufferView": "bufferViews"},
    "accessors": dict.fromkeys(("bufferView", "sparse/*/bufferView"), "bufferViews"),
    "samplers": {},
    "bufferViews": {},
}
# The beginnings of the names of extensions that have no references other than those above.
UNDERSTOOD = (
    *("KHR_materials_", "KHR_texture_", "EXT_texture_", "KHR_lights_punctual", "KHR_xmp"),
    *("KHR_mesh_quantization", "KHR_node_", DRACO, *MESHOPT),
)


def extensions_in(value: Any) -> set[str]:
    """The names of the extensions that have an object anywhere in this JSON."""
    if isinstance(value, dict):
        inner = [each for key, each in value.items() if key != "extras"]
        return set(value.get("extensions") or ()) | extensions_in(inner)
    return set().union(*map(extensions_in, value)) if isinstance(value, list) else set()


def all_entries(document: Json, kinds: Iterable[str] = REFERENCES) -> set[Entry]:
    return {(kind, index) for kind in kinds for index in range(len(document.get(kind, [])))}


def in_use(document: Json, kept: Iterable[Entry] = ()) -> set[Entry]:
    """The scenes, the animations, the `kept` entries, and all that those lead to."""
    found = all_entries(document, ROOTS).union(kept)
    pending = list(found)
    while pending:
        kind, index = pending.pop()
        for holder, key, target in _references(kind, document[kind][index]):
            if not 0 <= holder[key] < len(document.get(target, [])):
                raise ValueError(f"{target}[{holder[key]}] does not exist")
            if (entry := (target, holder[key])) not in found:
                found.add(entry)
                pending.append(entry)
    return found


def remove_unused(document: Json, kept: Iterable[Entry]) -> None:
    """The last entries of each list fill its gaps, so that as few as possible change index."""
    used, moved = in_use(document, kept), dict[Entry, int]()
    for kind in REFERENCES.keys() & document.keys():
        entries = document[kind]
        staying = [index for index in range(len(entries)) if (kind, index) in used]
        gaps = [index for index in range(len(staying)) if (kind, index) not in used]
        for gap, index in zip(gaps, staying[len(staying) - len(gaps) :], strict=True):
            entries[gap], moved[kind, index] = entries[index], gap
        del entries[len(staying) :]
    for kind, index in all_entries(document):
        for holder, key, target in _references(kind, document[kind][index]):
            holder[key] = moved.get((target, holder[key]), holder[key])


def _references(kind: str, entry: Json) -> Iterator[tuple[Any, Any, str]]:
    """The list or object that holds each reference, its key there, and the kind that it names."""
    for path, target in REFERENCES[kind].items():
        yield from ((holder, key, target) for holder, key in _ends(entry, path.split("/")))


def _ends(value: Any, path: list[str]) -> Iterator[tuple[Any, Any]]:
    step, *rest = path
    keys: Iterable[Any] = ()
    if isinstance(value, dict):
        keys = [key for key in value if step in ("*", key) and key != "extras"]
    elif isinstance(value, list) and step == "*":
        keys = range(len(value))
    for key in keys:
        yield from _ends(value[key], rest) if rest else [(value, key)]
