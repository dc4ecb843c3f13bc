"""Random glTF scenes with all that exporters put in them, written with none of shapecorr's code."""

import io
import json
import struct
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from tests import shapes
from tests.player import TYPES, WIDTHS

UNKNOWN = "EXT_unheard_of"
FLAT = shapes.plane(5)
SHEET = FLAT.vertices + np.outer(np.sin(3 * FLAT.vertices[:, :2] + 1).prod(axis=1), [0, 0, 0.2])
UVS = 0.05 + 0.9 * FLAT.vertices[:, :2] * [1, -1] + [0, 0.9]
COUNT = len(SHEET)


def picture(color, kind="PNG"):
    Image.fromarray(np.full((4, 4, len(color)), color, np.uint8)).save(file := io.BytesIO(), kind)
    return file.getvalue()


class Builder:
    def __init__(self):
        self.json, self.buffer = {"asset": {"version": "2.0"}}, b""

    def add(self, kind, entry):
        self.json.setdefault(kind, []).append(entry)
        return len(self.json[kind]) - 1

    def view(self, content, **fields):
        place = {"buffer": 0, "byteOffset": len(self.buffer), "byteLength": len(content)}
        self.buffer += content + bytes(-len(content) % 4)
        return self.add("bufferViews", place | fields)

    def accessor(self, values, dtype="<f4", **fields):
        rows = np.asarray(values).astype(dtype).reshape(len(values), -1)
        entry = {
            "componentType": {name: code for code, name in TYPES.items()}[dtype],
            "type": {width: name for name, width in WIDTHS.items()}[rows.shape[1]],
            "count": len(rows),
            "min": rows.min(axis=0).tolist(),
            "max": rows.max(axis=0).tolist(),
        }
        if not fields.keys() & {"bufferView", "sparse"}:
            entry["bufferView"] = self.view(rows.tobytes())
        return self.add("accessors", entry | fields)

    def texture(self, color, kind="PNG", sampler=None):
        stored = {
            "bufferView": self.view(picture(color, kind)),
            "mimeType": f"image/{kind.lower()}",
        }
        entry = {"source": self.add("images", stored)}
        if kind not in ("PNG", "JPEG"):
            entry = {"extensions": {f"EXT_texture_{kind.lower()}": entry}}
            self.json["extensionsRequired"] = [*entry["extensions"]]
        entry |= {"sampler": self.add("samplers", sampler)} if sampler else {}
        return {"index": self.add("textures", entry)}

    def primitive(self, points=SHEET, uvs=UVS, material=None, **arrays):
        """A sheet that faces +z. `material` is its JSON."""
        arrays = {"POSITION": points, "NORMAL": np.tile([0, 0, 1], (COUNT, 1))} | arrays
        arrays |= {} if uvs is None else {"TEXCOORD_0": uvs}
        attributes = {
            key: self.accessor(rows, "<u2" if key.startswith("JOINTS") else "<f4")
            for key, rows in arrays.items()
        }
        entry = {"attributes": attributes, "indices": self.accessor(FLAT.faces.ravel(), "<u2")}
        return entry | ({} if material is None else {"material": self.add("materials", material)})

    def node(self, *primitives, mesh=(), **fields):
        index = self.add("meshes", {"primitives": list(primitives), **dict(mesh)})
        return self.add("nodes", {"mesh": index, **fields})

    def animation(self, name, *tracks):
        """Each track is a target, times, values and an interpolation."""
        samplers = [
            {"input": self.accessor(times), "output": self.accessor(values), "interpolation": kind}
            for _, times, values, kind in tracks
        ]
        channels = [{"sampler": k, "target": track[0]} for k, track in enumerate(tracks)]
        return self.add("animations", {"name": name, "channels": channels, "samplers": samplers})

    def save(self, path):
        children = {child for node in self.json["nodes"] for child in node.get("children", [])}
        roots = [index for index in range(len(self.json["nodes"])) if index not in children]
        document = {"scenes": [{"nodes": roots}], "scene": 0} | self.json
        document["buffers"] = [{"byteLength": len(self.buffer)}]
        if used := sorted(extension_names(document)):
            document["extensionsUsed"] = used
        text = json.dumps(document).encode()
        chunks = {b"JSON": text + b" " * (-len(text) % 4), b"BIN\0": self.buffer}
        body = b"".join(
            struct.pack("<I4s", len(each), kind) + each for kind, each in chunks.items()
        )
        Path(path).write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)
        return Path(path)


def extension_names(value):
    if isinstance(value, dict):
        return set(value.get("extensions", ())) | extension_names(list(value.values()))
    return set().union(*map(extension_names, value)) if isinstance(value, list) else set()


def write_sheet(path, material=None, **arrays):
    """`material` is JSON, or a function that makes it from the builder."""
    builder = Builder()
    material = material(builder) if callable(material) else material
    builder.node(builder.primitive(material=material, **arrays))
    return builder.save(path)


class RandomScene(Builder):
    """Sheets side by side: skinned, hung from joints, or still. Each node has its own name."""

    def __init__(self, seed):
        super().__init__()
        self.random, self.tracks = np.random.default_rng(seed), []
        self.json["asset"] |= {"copyright": "nobody", "extras": {"seed": seed}}
        self.json["extensions"] = {"KHR_materials_variants": {"variants": [{"name": "night"}]}}
        roots, joints = [], []
        if self.chance(0.75):
            joints = self._skeleton(roots)
            roots += [self._part(k, skin=self._skin(joints)) for k in range(1 + self.chance())]
            self._hang(joints[-1], self._part(2, **self._transform()))
        self._still_parts(roots)
        self._camera_and_light(roots)
        self.json["scenes"] = [{"name": "main", "nodes": roots}]
        if self.chance():  # a second use of a mesh, with its skin if it has one
            first = next(node for node in self.json["nodes"] if "mesh" in node)
            shared = {key: first[key] for key in ("mesh", "skin") if key in first}
            again = self.add("nodes", {"name": "elsewhere", **shared})
            self.json["scenes"].append({"nodes": [again, *roots[: "skin" in first]]})
        if self.chance(0.3):
            pointer = {"KHR_animation_pointer": {"pointer": "/materials/0/emissiveFactor"}}
            target = {"path": "pointer", "extensions": pointer}
            self.animation("glow", self._track(target, self.random.random((3, 3))))
        if self.tracks:
            self.animation("move", *self.tracks)
        if self.chance(0.3):
            self.json["extensions"][UNKNOWN] = {"accessor": 0, "texture": 0, "node": 0}

    def chance(self, share=0.5):
        return bool(self.random.random() < share)

    def _transform(self):
        turn, place = Rotation.from_rotvec(self.random.normal(0, 0.2, 3)), self.random.random(3) / 5
        scale = self.random.uniform(0.8, 1.2, 3) * [1, 1, -1 if self.chance(0.3) else 1]
        if self.chance():
            pose = {"translation": place, "rotation": turn.as_quat(), "scale": scale}
            return {path: values.tolist() for path, values in pose.items()}
        matrix = np.eye(4)
        matrix[:3] = np.column_stack([turn.as_matrix() * scale, place])
        return {"matrix": matrix.T.ravel().tolist()}

    def _hang(self, parent, child):
        self.json["nodes"][parent].setdefault("children", []).append(child)

    def _track(self, target, keys):
        kind = ["LINEAR", "STEP", "CUBICSPLINE"][self.random.integers(3)]
        if kind == "CUBICSPLINE":
            keys = np.stack([keys / 9, keys, keys / 7], axis=1).reshape(-1, keys.shape[1])
        return target, [0, 0.5, 1], keys.ravel() if target["path"] == "weights" else keys, kind

    def _skeleton(self, roots):
        joints = [
            self.add("nodes", {"name": f"joint{k}", "translation": [0, 0.1, 0]}) for k in range(8)
        ]
        for parent, child in pairwise(joints):
            self._hang(parent, child)
        self._hang(joints[3], self.add("nodes", {"name": "socket", "extras": {"holds": "sword"}}))
        roots.append(joints[0])
        if self.chance():
            roots[0] = self.add("nodes", {"name": "armature", "children": [joints[0]]})
        turns = Rotation.from_rotvec(self.random.normal(0, 0.3, (3, 3))).as_quat()
        self.tracks += [
            self._track({"node": joints[4], "path": "rotation"}, turns),
            self._track({"node": joints[0], "path": "translation"}, self.random.random((3, 3))),
        ]
        return joints

    def _skin(self, joints):
        order = self.random.permutation(len(joints))
        binds = np.tile(np.eye(4), (len(joints), 1, 1))
        binds[:, 3, 1] = -0.1 * (order + 1)
        skin = {"joints": [joints[k] for k in order], "name": "skin"}
        return self.add("skins", skin | {"inverseBindMatrices": self.accessor(binds)})

    def _still_parts(self, roots):
        group = self.add("nodes", {"name": "group", **self._transform()})
        self._hang(group, part := self._part(3, **self._transform()))
        self._hang(part, self.add("nodes", {"name": "marker", "translation": [1, 2, 3]}))
        roots.append(group)
        if self.chance():
            twin = {"name": "twin", "mesh": self.json["nodes"][part]["mesh"]}
            roots.append(self.add("nodes", twin | {"translation": [0, 3, 0]}))

    def _camera_and_light(self, roots):
        camera = self.add(
            "cameras", {"type": "perspective", "perspective": {"yfov": 1, "znear": 1}}
        )
        self.json["extensions"]["KHR_lights_punctual"] = {"lights": [{"type": "point"}]}
        node = {
            "name": "eye",
            "camera": camera,
            "extensions": {"KHR_lights_punctual": {"light": 0}},
        }
        roots.append(self.add("nodes", node | {"translation": [0, 0, 9]}))

    def _part(self, number, **node):
        mesh = {"name": f"mesh{number}", "extras": {"part": number}}
        primitive = self._primitive(SHEET + np.array([1.5 * number, 0, 0]), "skin" in node)
        if morphed := self.chance(0.6):
            primitive["targets"] = [self._morph_target(), self._morph_target()]
            mesh |= {"weights": [0, 0.5], "extras": {"part": number, "targetNames": ["A", "B"]}}
        primitives = [primitive]
        if self.chance():  # two materials on the same vertices, one of them on a strip
            halves = FLAT.faces[:-2].ravel(), FLAT.faces[-2:].ravel()[[1, 2, 0, 5]]
            first, strip = (self.accessor(each, "<u2") for each in halves)
            other = {"indices": strip, "mode": 5, "material": self._material()}
            primitives = [primitive | {"indices": first}, primitive | other]
        index = self.node(*primitives, mesh=mesh, name=f"part{number}", **node)
        if morphed:
            target = {"node": index, "path": "weights"}
            self.tracks.append(self._track(target, self.random.random((3, 2))))
        return index

    def _primitive(self, points, skinned):
        primitive = self.primitive(points, TANGENT=np.tile([1, 0, 0, 1], (COUNT, 1)))
        own, random = primitive["attributes"], self.random
        if self.chance():  # interleaved
            rows = np.hstack([points, np.tile([0, 0, 1], (COUNT, 1))]).astype("<f4")
            view = self.view(rows.tobytes(), byteStride=24)
            for key, start in ("POSITION", 0), ("NORMAL", 3):
                place = {"bufferView": view, "byteOffset": 4 * start, "name": key.lower()}
                own[key] = self.accessor(rows[:, start : start + 3], **place)
        own["TEXCOORD_1"] = self.accessor(UVS[:, ::-1] * 65535, "<u2", normalized=True)
        ids = random.integers(0, 255, (COUNT, 4)).astype("u1")  # one byte in each word
        own["_ID"] = self.accessor(
            ids[:, 0], "u1", bufferView=self.view(ids.tobytes(), byteStride=4)
        )
        if skinned:
            sets = 1 + self.chance()
            shares = 1 + random.multinomial(255 - 4 * sets, [0.25 / sets] * 4 * sets, COUNT)
            joints = random.permuted(np.tile(np.arange(8), (COUNT, 1)), axis=1)
            for k in range(sets):
                columns = slice(4 * k, 4 * k + 4)
                own[f"JOINTS_{k}"] = self.accessor(joints[:, columns], "u1")
                own[f"WEIGHTS_{k}"] = self.accessor(shares[:, columns], "u1", normalized=True)
        mappings = [{"material": self._material(), "variants": [0]}]
        primitive |= {"material": self._material(), "extras": {"note": 1}}
        return primitive | {"extensions": {"KHR_materials_variants": {"mappings": mappings}}}

    def _morph_target(self):
        offsets, rows = np.zeros((COUNT, 3), "<f4"), np.array([2, 7, 11], "<u2")
        offsets[rows] = self.random.normal(0, 0.05, (3, 3))
        where = {"bufferView": self.view(rows.tobytes()), "componentType": 5123}
        values = {"bufferView": self.view(offsets[rows].tobytes())}
        sparse = {"sparse": {"count": 3, "indices": where, "values": values}}
        return {"POSITION": self.accessor(offsets, **sparse), "NORMAL": self.accessor(offsets)}

    def _material(self):
        placed = {"texCoord": 1} if self.chance() else {}
        if self.chance():
            placed["extensions"] = {"KHR_texture_transform": {"scale": [0.5, 0.9]}}

        def texture(kind="PNG", **sampler):
            return self.texture(self.random.integers(0, 256, 3), kind, sampler) | placed

        coat = {"clearcoatFactor": 0.5, "clearcoatTexture": texture("WEBP")}
        material = {
            "name": f"material{len(self.json.get('materials', []))}",
            "pbrMetallicRoughness": {"baseColorTexture": texture(), "roughnessFactor": 0.3},
            "normalTexture": texture("JPEG", wrapS=33071, magFilter=9728) | {"scale": -1},
            "alphaMode": "OPAQUE",
            "extensions": {"KHR_materials_clearcoat": coat},
            "extras": {"index": 7},
        }
        return self.add("materials", material)
