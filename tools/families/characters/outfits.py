"""Hair, hats, clothes, armour and props, each a shell that is sized to the part that wears it."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator

from tools.bodies.mesh import Mesh, unit
from tools.bodies.skeleton import FORWARD, LEFT, UP, rotation
from tools.bodies.warp import waves
from tools.families.characters.mannequin import ARM, HEAD, LEG, TRUNK, Box, Mannequin, Worn
from tools.families.lofts import ROUND, SQUARE, joined, lathe, lump, mirrored, placed, tube
from tools.families.traits import ratio

# A shell for a part whose box reaches from -1 to 1.
Garment = Callable[[Generator], Mesh]


def outfit(body: Mannequin, plenty: float, random: Generator) -> list[Worn]:
    """`plenty` scales the chance of each piece."""
    trunk = body.box(*TRUNK)
    worn = [Worn(shell, "head", HEAD) for shell in headwear(body.box(*HEAD), plenty, random)]
    worn += [Worn(shell, "spine", TRUNK) for shell in _some(ON_THE_TRUNK, trunk, plenty, random)]
    if random.random() < 0.3 * plenty:
        worn.append(Worn(_skirt(trunk, body.box(*LEG), random), "hips", TRUNK + LEG[:2]))
    for limb, chance in (("upperarm", 0.2), ("lowerarm", 0.2), ("calf", 0.25), ("foot", 0.3)):
        if random.random() < chance * plenty and body.figure.share(limb).max() > 0.9:
            shell = _guard(body.box(f"{limb}_l"), limb, random)
            for side, each in (("l", shell), ("r", mirrored(shell))):
                worn.append(Worn(each, f"{limb}_{side}", (f"{limb}_{side}",)))
    for side in "lr":
        if random.random() < 0.1 * plenty:
            arm = tuple(f"{bone}_{side}" for bone in ARM)
            grip = body.box(*arm).at(0.88 if side == "l" else -0.88, 0, 0)
            worn.append(Worn(_prop(grip, body.figure.skin.size, random), arm[2], arm))
    return worn


def headwear(head: Box, plenty: float, random: Generator) -> Iterator[Mesh]:
    return _some(ON_THE_HEAD, head, plenty, random)


def _some(rack: dict[Garment, float], box: Box, plenty: float, random: Generator) -> Iterator[Mesh]:
    for garment, chance in rack.items():
        if random.random() < chance * plenty:
            yield placed(garment(random), *box)


def _lump(random: Generator) -> Mesh:
    squareness = random.choice([ROUND, ROUND, 2.5, 4, SQUARE])
    return lump(int(random.choice([8, 12, 16])), squareness, ratio(random, 0.75, 1.3))


def _pair(shell: Mesh) -> Mesh:
    return joined(shell, mirrored(shell))


def _hair(random: Generator) -> Mesh:
    """Or a hood or a helmet."""
    bulk = ratio(random, 1.05, 1.45)
    center = (0, random.uniform(0.1, 0.4), -random.uniform(0.1, 0.4) * bulk)
    cap = placed(lump(16, ratio(random, 2, 3)), center, bulk * ratio(random, 0.85, 1.1, 3))
    locks = waves(cap.vertices, ratio(random, 0.5, 1.5), random)
    return cap.moved(cap.vertices + random.uniform(0, 0.08) * locks)


def _long_hair(random: Generator) -> Mesh:
    length = ratio(random, 0.8, 1.7)
    radii = ratio(random, 0.8, 1.3), length, ratio(random, 0.3, 0.7)
    return placed(_lump(random), (0, 0.6 - length, -0.7), radii)


def _buns(random: Generator) -> Mesh:
    radius, paired = ratio(random, 0.3, 0.75), random.random() < 0.6
    out = unit(np.array([paired * random.uniform(0.6, 2), random.uniform(-0.2, 1.2), -0.4]))
    bun = placed(_lump(random), (1 + 0.7 * radius) * out, radius * ratio(random, 0.8, 1.2, 3))
    return _pair(bun) if paired else bun


def _tails(random: Generator) -> Mesh:
    paired, steps = random.random() < 0.5, np.linspace(0, 1, 7)[:, None]
    out = unit(np.array([paired * random.uniform(1, 3), random.uniform(0, 1), -1]))
    path = out * (0.9 + ratio(random, 0.4, 1.2) * steps**0.6)
    path -= ratio(random, 0.8, 3) * steps**2 * UP
    tail = tube(path, ratio(random, 0.2, 0.5) * np.array([0.5, 0.9, 1, 1, 0.8, 0.6, 0.2]))
    return _pair(tail) if paired else tail


def _horns(random: Generator) -> Mesh:
    """Or an animal's ears."""
    turn, length = rotation([0, 0, -random.uniform(10, 95)]), ratio(random, 0.3, 1.1)
    radii = ratio(random, 0.15, 0.5), length, ratio(random, 0.1, 0.25)
    horn = lump(8, ROUND, ratio(random, 0.25, 1.2))
    return _pair(placed(horn, (0.8 + 0.6 * length) * turn @ UP, radii, turn))


def _spikes(random: Generator) -> Mesh:
    cone = lathe([(0, 0), (0.35, 0.7), (0, ratio(random, 1.3, 2))], 5)
    turns = random.uniform([-100, 0, -80], [45, 0, 80], (random.integers(5, 14), 3))
    return joined(*(placed(cone, 0.1 * UP, 1, rotation(turn)) for turn in turns))


def _hat(random: Generator) -> Mesh:
    brim, crown = ratio(random, 1.15, 2.6), ratio(random, 0.7, 2.6)
    top, edge = random.choice([0.05, 0.1, 0.6, 0.9, 1.2]), random.uniform(-0.3, 0.15)
    profile = [(0, 0), (1, 0), (brim, edge), (brim, edge + 0.09), (1.05, 0.2)]
    profile += [((1 + top) * random.uniform(0.4, 0.55), 0.1 + crown / 2), (top, crown), (0, crown)]
    hat = lathe(profile, int(random.choice([8, 12, 16])))
    bend = random.uniform(0, 0.15) * hat.vertices[:, 1:2].clip(0) ** 2 * FORWARD
    tilt = rotation([-random.uniform(0, 22), 0, random.normal(0, 4)])
    return placed(hat.moved(hat.vertices - bend), random.uniform(0.3, 0.6) * UP, 1, tilt)


def _crest(random: Generator) -> Mesh:
    radii = ratio(random, 0.1, 0.4), ratio(random, 0.3, 0.8), ratio(random, 0.6, 1.3)
    return placed(_lump(random), (0, random.uniform(0.9, 1.4), -random.uniform(0, 0.6)), radii)


def _beard(random: Generator) -> Mesh:
    length = ratio(random, 0.3, 0.8)
    return placed(lump(12, ROUND, 1.6), (0, -0.4 - length / 2, 0.6), (0.6, length, 0.42))


def _peak(random: Generator) -> Mesh:
    """Of a cap, or a visor."""
    radii = random.uniform(0.7, 1.1), ratio(random, 0.05, 0.3), random.uniform(0.5, 0.9)
    return placed(_lump(random), (0, random.uniform(-0.5, 0.5), random.uniform(0.5, 0.9)), radii)


def _cape(random: Generator) -> Mesh:
    """A sheet with one side, or with two."""
    drop, flare = ratio(random, 1.6, 3.8), ratio(random, 1.1, 2)
    steps = np.linspace(1, 0, 6)
    cape = lathe(np.column_stack([0.8 + (flare - 0.8) * steps**0.6, 0.9 - drop * steps]), 20)
    centers = unit(cape.vertices[cape.faces].mean(axis=1) * [1, 0, 1])
    cape = Mesh(cape.vertices - 0.3 * FORWARD, cape.faces[centers[:, 2] < -random.uniform(0, 0.7)])
    lining = Mesh(cape.vertices * [0.94, 1, 0.94], cape.faces[:, ::-1])
    return joined(cape, lining) if random.random() < 0.5 else cape


def _pack(random: Generator) -> Mesh:
    radii = ratio(random, 0.6, 1.1), ratio(random, 0.4, 0.9), ratio(random, 0.5, 1.2)
    pack = placed(_lump(random), (0, 0.25, -0.7 - 0.8 * radii[2]), radii)
    roll = placed(_lump(random), (0, 0.35 + radii[1], -1.4), (1.2, 0.2, 0.45))
    return joined(pack, roll) if random.random() < 0.4 else pack


def _jacket(random: Generator) -> Mesh:
    radii = ratio(random, 0.95, 1.2), ratio(random, 0.55, 1), ratio(random, 1, 1.3)
    return placed(lump(16, ratio(random, 2.3, 5), ratio(random, 0.75, 1.3)), 0.1 * UP, radii)


def _belt(random: Generator) -> Mesh:
    height = random.uniform(-0.7, -0.3)
    places = [rotation(angle * UP) @ FORWARD for angle in random.uniform(0, 360, 3)]
    pouches = [
        placed(_lump(random), at + height * UP, ratio(random, 0.12, 0.35, 3)) for at in places
    ]
    belt = placed(lump(16, 3), height * UP, (1, ratio(random, 0.08, 0.2), 1.1))
    return joined(belt, *pouches[: random.integers(4)])


def _collar(random: Generator) -> Mesh:
    return placed(_lump(random), 0.9 * UP, ratio(random, 0.7, 1.3) * np.array([0.8, 0.2, 1]))


def _wings(random: Generator) -> Mesh:
    span, turn = ratio(random, 0.8, 2), rotation([0, 25, random.uniform(0, 45)])
    root = np.array([0.2, 0.5, -0.9])
    return _pair(placed(lump(12), root + span * turn @ LEFT, (span, 0.4 * span, 0.1), turn))


def _tail(random: Generator) -> Mesh:
    steps = np.linspace(0, 1, 6)[:, None]
    path = [0, -0.7, -0.6] - ratio(random, 1.5, 4) * steps * FORWARD
    path += random.normal(0, 0.7) * steps**2 * UP
    return tube(path, ratio(random, 0.12, 0.35) * np.array([1, 1, 1, 0.9, 0.7, 0.3]))


def _skirt(trunk: Box, legs: Box, random: Generator) -> Mesh:
    waist, flare = trunk.at(0, random.uniform(-0.5, 0), 0), ratio(random, 1.1, 2.2)
    hem = legs.at(0, random.uniform(-0.85, 0.6), 0)[1] - waist[1]
    profile = [(flare, hem), (0.4 + 0.65 * flare, hem / 2), (1.1, hem / 6), (0.75, 0)]
    closed = [(0, random.uniform(0.5, 1) * hem)] * (random.random() < 0.6)
    width, _, depth = trunk.radii
    return placed(lathe(closed + profile, 12), waist, (width, 1, (width + 2 * depth) / 3))


def _guard(limb: Box, bone: str, random: Generator) -> Mesh:
    """A shoulder pad, a cuff, a boot or a shoe."""
    girth, length = ratio(random, 1.1, 1.7), 1.1 if bone == "foot" else random.uniform(0.4, 0.9)
    radii = {"calf": (girth, length, girth), "foot": (girth, girth, length)}
    center = limb.at(-0.6, 0.4, 0) if bone == "upperarm" else limb.center
    return placed(_lump(random), center, limb.radii * radii.get(bone, (length, girth, girth)))


def _prop(grip: np.ndarray, size: float, random: Generator) -> Mesh:
    """A blade, a staff or a shield."""
    if random.random() < 0.35:
        return placed(_lump(random), grip + 0.02 * size * UP, size * np.array([0.12, 0.015, 0.12]))
    radii = size * np.array([ratio(random, 0.01, 0.035), 0.01, ratio(random, 0.12, 0.35)])
    return placed(lump(8, 4), grip + random.uniform(0, 0.8) * radii[2] * FORWARD, radii)


ON_THE_HEAD: dict[Garment, float] = {
    _hair: 0.55,
    _long_hair: 0.17,
    _buns: 0.22,
    _tails: 0.18,
    _horns: 0.17,
    _spikes: 0.08,
    _hat: 0.25,
    _crest: 0.08,
    _beard: 0.1,
    _peak: 0.12,
}
ON_THE_TRUNK: dict[Garment, float] = {
    _cape: 0.22,
    _pack: 0.17,
    _jacket: 0.25,
    _belt: 0.25,
    _collar: 0.2,
    _wings: 0.04,
    _tail: 0.07,
}
