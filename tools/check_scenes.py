"""Check GLB files with the Khronos validator and in Blender: python tools/check_scenes.py FILE ...

It needs Blender as the module `bpy`, and Node with `npm install gltf-validator`, whose folder is on
NODE_PATH. It imports nothing of shapecorr, so it can run in an environment of its own.
"""

import json
import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np

VALIDATE = """
require("gltf-validator").validateBytes(new Uint8Array(require("fs").readFileSync(process.argv[1])))
  .then(report => console.log(JSON.stringify(report)))
"""


def validated(path: Path) -> dict:
    answer = subprocess.run(["node", "-e", VALIDATE, path], capture_output=True, check=True)
    return json.loads(answer.stdout)


def travels(path: Path) -> list[float]:
    """How far Blender moves the vertices in each animation, over the size of the whole."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True, loglevel=40)
    rest, found = _vertices(), []
    owners = [each for each in (*bpy.data.objects, *bpy.data.shape_keys) if each.animation_data]
    for action in bpy.data.actions:
        for owner in owners:
            strips = (strip for track in owner.animation_data.nla_tracks for strip in track.strips)
            if strip := next((each for each in strips if each.action == action), None):
                owner.animation_data.action = action
                owner.animation_data.action_slot = strip.action_slot
        frames = []
        for frame in np.linspace(*action.frame_range, 4):
            bpy.context.scene.frame_set(int(frame))
            frames.append(_vertices())
        found.append(np.ptp(frames, axis=0).max() / np.ptp(rest, axis=0).max())
    return found


def _vertices() -> np.ndarray:
    graph = bpy.context.evaluated_depsgraph_get()
    meshes = [each.evaluated_get(graph) for each in bpy.data.objects if each.type == "MESH"]
    return np.array([each.matrix_world @ v.co for each in meshes for v in each.data.vertices])


def main() -> int:
    failed = 0
    for path in map(Path, sys.argv[1:]):
        report, moved = validated(path), travels(path)
        errors = {each["code"] for each in report["issues"]["messages"] if each["severity"] == 0}
        plays = len(moved) == report["info"]["animationCount"] and np.isfinite(moved).all()
        plays &= not moved or max(moved) > 0.01
        failed += bool(errors) or not plays
        animations = f"{sum(each > 0 for each in moved)} of {len(moved)} animations move it"
        print(f"{path.name}: {', '.join(errors) or 'valid'}; {animations}", flush=True)
    return min(failed, 1)


if __name__ == "__main__":
    sys.exit(main())
