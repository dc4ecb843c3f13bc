"""A body as a tree of bones, each wrapped in a tapered solid."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from shapecorr.arrays import FloatArray
from tools.bodies.mesh import unit
from tools.bodies.skeleton import LEFT, MIRROR

# The least and the most that a joint bends about its bone's side; how far it sways; and twists.
Freedom = tuple[float, float, float, float]
RIGID: Freedom = (0, 0, 0, 0)
# One radius, or one towards the bone's side and one across that.
Radius = float | tuple[float, float]


class Profile(IntEnum):
    ROUND = 0
    CYLINDER = 1
    BOX = 2


@dataclass(frozen=True)
class Bone:
    name: str
    parent: int
    start: FloatArray
    end: FloatArray
    radii: FloatArray  # (2, 2), at the start and the end
    side: FloatArray  # roughly, the axis of the hinge
    freedom: Freedom
    profile: Profile
    tuck: FloatArray | None  # a direction in which the bone lies against the rest of the body
    twin: int | None = None  # on the right, the bone on the left

    def at(self, share: float) -> FloatArray:
        return self.start + share * (self.end - self.start)


@dataclass
class Armature:
    bones: list[Bone] = field(default_factory=list)
    symmetric: bool = True

    def __getitem__(self, index: int) -> Bone:
        return self.bones[index]

    def chain(
        self,
        name: str,
        parent: int,
        start: ArrayLike,
        steps: Sequence[ArrayLike],
        radii: Sequence[Radius],
        freedom: Freedom | list[Freedom] = RIGID,
        *,
        side: ArrayLike = LEFT,
        profile: Profile = Profile.ROUND,
        tuck: ArrayLike | None = None,
    ) -> int:
        """Add a bone for each step, with a radius for each joint, and return the last one."""
        joints = np.cumsum([start, *steps], axis=0, dtype=float)
        girths = np.array([np.broadcast_to(radius, 2) for radius in radii], float)
        for index in range(len(steps)):
            bone = Bone(
                name=f"{name}{index}",
                parent=parent,
                start=joints[index],
                end=joints[index + 1],
                radii=girths[index : index + 2],
                side=np.array(side, float),
                freedom=freedom[index] if isinstance(freedom, list) else freedom,
                profile=profile,
                tuck=None if index or tuck is None else unit(np.array(tuck, float)),
            )
            parent = len(self.bones)
            self.bones.append(bone)
        return parent

    @contextmanager
    def both_sides(self) -> Iterator[None]:
        """Repeat on the right whatever is added on the left."""
        first = len(self.bones)
        yield
        count = len(self.bones) - first
        for index, bone in enumerate(self.bones[first:], first):
            mirrored = replace(
                bone,
                parent=bone.parent + count * (bone.parent >= first),
                start=MIRROR @ bone.start,
                end=MIRROR @ bone.end,
                side=-MIRROR @ bone.side,
                tuck=None if bone.tuck is None else MIRROR @ bone.tuck,
                twin=index,
            )
            self.bones.append(mirrored)


def toward(x: float, y: float, z: float) -> FloatArray:
    return np.array([x, y, z]) / np.sqrt(x * x + y * y + z * z)


def pitched(degrees: float) -> FloatArray:
    """Forward, raised by an angle."""
    return np.array([0, np.sin(np.radians(degrees)), np.cos(np.radians(degrees))])
