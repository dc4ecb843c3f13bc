"""Print how much of a dressed character lands on the wrong part of a bare man.

python -m tools.results.dressed DATA OPEN, where both folders hold `dressed`. The truth comes from
the characters' own skin weights.
"""

import argparse
import re
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from shapecorr import Matcher, Shape, ShapecorrWarning, load
from shapecorr.correspondence.surface_map import seamless
from shapecorr.formats.scenes.gltf_rig import read_rig
from shapecorr.formats.scenes.scene import Scene
from shapecorr.geometry.geodesics import distances_from
from shapecorr.geometry.graph import link
from shapecorr.geometry.triangles import halfedges, vertex_areas

TRUNK, HEAD, ARMS, LEGS, PARTS = 0, 1, (2, 3), (4, 5), 6
HELD = PARTS  # KayKit's figures hold all of their weapons at once, so these are left out
# The first that fits names a joint's part. Any other joint is of its parent's.
WORDS = {
    "handslot": HELD,
    "shoulder|clavicle|pelvis": TRUNK,
    r"head|neck|spine\.00[4-6]": HEAD,
    "arm(?!ature)|hand|wrist": ARMS,
    "leg|thigh|calf|shin|foot|toe": LEGS,
    "hips|spine|chest|torso": TRUNK,
}
BAND = 0.06  # of the man's sqrt(area): a point this near its part is on it
# The pair network was trained on the first three.
TUNED_ON = "kay_knight", "kay_mage", "kenney_soldier", "q_adventurer", "q_witch"
STOUT = "kay", "kenney"  # whose arms cannot hang straight


class Character(NamedTuple):
    vertices: np.ndarray
    faces: np.ndarray
    shares: np.ndarray  # (n, PARTS)
    shoulders: np.ndarray  # (2, 3)

    @classmethod
    def read(cls, path: Path) -> "Character":
        shape = load(path)
        skeleton, weights, *_ = read_rig(Scene.read(path), len(shape.vertices))
        parts = []
        for name, parent, is_joint in zip(
            skeleton.names, skeleton.parents, skeleton.is_joint, strict=True
        ):
            own = _part(name.lower()) if is_joint else None
            parts.append(own if own is not None else parts[parent] if parent >= 0 else TRUNK)
        shares = weights @ np.eye(PARTS + 1)[parts]
        used, faces = np.unique(
            shape.faces[shares[shape.faces[:, 0], HELD] < 0.5], return_inverse=True
        )
        shoulders = skeleton.placements[[parts.index(arm) for arm in ARMS], :3, 3]
        return cls(shape.vertices[used], faces.reshape(-1, 3), shares[used, :PARTS], shoulders)

    @property
    def areas(self) -> np.ndarray:
        return vertex_areas(self.vertices, self.faces)

    def with_arms_down(self, degrees: float) -> "Character":
        """At this angle from the vertical."""
        masses = (self.shares.argmax(axis=1) == np.arange(PARTS)[:, None]) * self.areas
        centers, vertices = masses @ self.vertices / masses.sum(axis=1)[:, None], self.vertices
        rise = centers[HEAD] - centers[list(LEGS)].mean(axis=0)
        down = -np.sign(rise) * (np.arange(3) == np.abs(rise).argmax())
        for arm, other, shoulder in zip(ARMS, ARMS[::-1], self.shoulders, strict=True):
            out = centers[arm] - centers[other]
            goal = down + np.tan(np.radians(degrees)) * out / np.linalg.norm(out)
            turn = Rotation.align_vectors(goal, centers[arm] - shoulder)[0]
            lowered = turn.apply(vertices - shoulder) + shoulder
            vertices = vertices + self.shares[:, [arm]] * (lowered - vertices)
        return self._replace(vertices=vertices)

    def near_each_part(self) -> np.ndarray:
        """(PARTS, n), of one skin."""
        welded, truth = seamless(Shape(self.vertices, self.faces)), self.shares.argmax(axis=1)
        graph, reach = link(self.vertices, halfedges(welded[self.faces])), self.areas.sum() ** 0.5
        ranges = [distances_from(graph, np.unique(welded[truth == p])) for p in range(PARTS)]
        return np.array([each.min(axis=0)[welded] < BAND * reach for each in ranges])


def _part(name: str) -> int | None:
    part = next((part for words, part in WORDS.items() if re.search(words, name)), None)
    is_left = re.search(r"left|[._]l($|[._])", name)
    return part[0 if is_left else 1] if isinstance(part, tuple) else part


def wrong_share(character: Character, allowed: np.ndarray, vertex_map: np.ndarray) -> float:
    right = allowed[character.shares.argmax(axis=1), vertex_map] & (vertex_map >= 0)
    return 100 * np.average(~right, weights=character.areas)


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.results.dressed", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("open", type=Path, metavar="OPEN")
    parser.add_argument("--turned", action="store_true", help="turn each character at random")
    given = parser.parse_args()
    warnings.simplefilter("ignore", ShapecorrWarning)
    man, matcher = Character.read(given.open / "rigged" / "human-male.glb"), Matcher()
    allowed, target = man.near_each_part(), matcher.prepare((man.vertices, man.faces))

    print("| Character | At rest | Arms down | Flagged | Partial |", "|---" * 5 + "|", sep="\n")
    paths = [*sorted(given.open.glob("dressed/*.glb")), *sorted(given.data.glob("dressed/*.glb"))]
    shares = {}
    for seed, path in enumerate(paths):
        rest = Character.read(path)
        poses = rest, rest.with_arms_down(40 if path.stem.startswith(STOUT) else 12)
        turn = Rotation.random(rng=seed) if given.turned else Rotation.identity()
        maps = [matcher.match((turn.apply(each.vertices), each.faces), target) for each in poses]
        shares[path.stem] = [wrong_share(rest, allowed, each.vertex_map) for each in maps]
        counts = sum(not each.reliable for each in maps), sum(bool(each.partial) for each in maps)
        row = "| {} | {:.1f} | {:.1f} | {} | {} |".format(path.stem, *shares[path.stem], *counts)
        print(row, flush=True)
    for title, tuned in ("all", (False, True)), ("not tuned on", (False,)):
        some = np.ravel([each for name, each in shares.items() if (name in TUNED_ON) in tuned])
        print(f"{title}: {some.mean():.1f}%, with {(some > 20).sum()} of {len(some)} over 20%")


if __name__ == "__main__":
    main()
