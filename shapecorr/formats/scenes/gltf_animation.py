"""The channels and samplers of a glTF animation, as tracks."""

import re
from collections.abc import Iterator

from shapecorr.arrays import FloatArray
from shapecorr.formats.meshes.gltf_document import Document, Json
from shapecorr.formats.scenes.gltf_editor import Editor
from shapecorr.formats.scenes.tracks import Track

NO_NODE = -1
NODE_POINTER = re.compile(r"/nodes/(\d+)/(translation|rotation|scale|weights)")


def channel_target(channel: Json) -> tuple[int, str]:
    """The node and its property. KHR_animation_pointer may name them too, or something else."""
    target = channel["target"]
    pointer = target.get("extensions", {}).get("KHR_animation_pointer", {}).get("pointer", "")
    if found := NODE_POINTER.fullmatch(pointer):
        return int(found[1]), found[2]
    return target.get("node", NO_NODE), target["path"]


def node_tracks(document: Document, animation: Json) -> Iterator[tuple[int, str, Track]]:
    """Each with its node and property. That of "weights" has a column for each morph target."""
    for channel in animation["channels"]:
        node, path = channel_target(channel)
        if node != NO_NODE:
            sampler = animation["samplers"][channel["sampler"]]
            kind = {"rotation": "VEC4", "weights": "SCALAR"}.get(path, "VEC3")
            times = document.array(sampler["input"], "SCALAR", may_be_zero=True)[:, 0]
            values = document.array(sampler["output"], kind, may_be_zero=True).astype(float)
            track = Track(times, values, sampler.get("interpolation", "LINEAR"))
            rows = len(times) * (3 if track.is_cubic else 1)
            yield node, path, track._replace(values=values.reshape(rows, -1))


def add_channel(document: Editor, animation: Json, node: int, path: str, track: Track) -> None:
    values = track.values.reshape(-1, 1) if path == "weights" else track.values
    sampler = {
        "input": document.add_shared_accessor(track.times[:, None]),
        "output": document.add_accessor(values),
        "interpolation": track.interpolation,
    }
    target = {"node": node, "path": path}
    animation["channels"].append({"sampler": len(animation["samplers"]), "target": target})
    animation["samplers"].append(sampler)


def replace_keys(document: Editor, animation: Json, channel: Json, values: FloatArray) -> None:
    """Other channels that have the same sampler keep its values."""
    samplers, index = animation["samplers"], channel["sampler"]
    if sum(each["sampler"] == index for each in animation["channels"]) > 1:
        channel["sampler"] = len(samplers)
        samplers.append(dict(samplers[index]))
    sampler = samplers[channel["sampler"]]
    sampler["output"] = document.add_accessor(values, like=sampler["output"])
