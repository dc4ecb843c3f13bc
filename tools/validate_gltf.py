"""Run the Khronos validator: python -m tools.validate_gltf [FILE ...] [--scenes N]

Each FILE, and each of N generated scenes, goes through every command that writes a GLB. An output
fails if the validator finds an error in it that the input does not have. It needs Node with
`npm install gltf-validator`, whose node_modules folder is on NODE_PATH.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

from shapecorr import InputError, ShapecorrWarning
from tests import scene_commands
from tests.scenes import RandomScene

VALIDATE = """
(async () => {
  const reports = [];
  for (const path of process.argv.slice(1)) {
    const bytes = new Uint8Array(require("fs").readFileSync(path));
    reports.push((await require("gltf-validator").validateBytes(bytes, {maxIssues: 0})).issues);
  }
  const errors = issues => issues.messages.filter(m => m.severity == 0).map(m => m.code);
  console.log(JSON.stringify(reports.map(issues => [...new Set(errors(issues))])));
})()
"""
COMMANDS: dict[str, Callable] = {
    "attributes": scene_commands.attributes,
    "texture": scene_commands.texture,
    "new_uvs": partial(scene_commands.texture, replace_uvs=True),
    "baked_from_itself": scene_commands.own_texture,
    "carried_from_itself": partial(scene_commands.own_texture, replace_uvs=True),
    "rig": scene_commands.rig,
    "morphs": scene_commands.morphs,
    "register": scene_commands.register,
    "register_far": partial(scene_commands.register, place="far"),
    "sequence": scene_commands.sequence,
}


def errors_in(paths: list[Path]) -> list[set[str]]:
    answer = subprocess.run(["node", "-e", VALIDATE, *paths], capture_output=True, check=True)
    return [*map(set, json.loads(answer.stdout))]


def check(scene: Path, folder: Path) -> tuple[int, int]:
    """Returns how many outputs there were, and how many of them failed."""
    outputs = []
    for name, command in COMMANDS.items():
        try:
            command(scene, folder / f"{name}.glb")
            outputs.append(folder / f"{name}.glb")
        except InputError as error:
            print(f"{scene.name}: {name} refuses it: {error}")
    own, *found = errors_in([scene, *outputs])
    new = {
        path.stem: sorted(each - own)
        for path, each in zip(outputs, found, strict=True)
        if each - own
    }
    print(
        f"{scene.name}: input {sorted(own) or 'valid'}; outputs {new or 'add no error'}", flush=True
    )
    return len(outputs), len(new)


def main() -> int:
    parser = argparse.ArgumentParser("python -m tools.validate_gltf", description=__doc__)
    parser.add_argument("files", type=Path, nargs="*", metavar="FILE")
    parser.add_argument("--scenes", type=int, default=0, metavar="N")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ShapecorrWarning)
    with tempfile.TemporaryDirectory() as name:
        seeds, folder = range(arguments.scenes), Path(name)
        generated = [RandomScene(seed).save(folder / f"scene{seed}.glb") for seed in seeds]
        counts = [check(scene, folder) for scene in arguments.files + generated]
    failed = sum(each[1] for each in counts)
    print(f"{failed} of {sum(each[0] for each in counts)} outputs have a new error.")
    return min(failed, 1)


if __name__ == "__main__":
    sys.exit(main())
