"""Pairs of every kind from the families of `tools.families`, hard enough that many fail."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.spatial import ConvexHull, KDTree

from shapecorr.datasets import damage, individuals
from shapecorr.datasets.deformation import warped
from shapecorr.datasets.ground_truth import annotate, labelled
from shapecorr.datasets.individuals import Individual
from shapecorr.datasets.observations import CUTS_ALONE, OTHER_LOSSES, Losses, part_of
from shapecorr.geometry.triangles import face_areas, unit_vectors, vertex_normals
from shapecorr.geometry.visibility import spiral_directions
from shapecorr.shape import Shape
from shapecorr.training.pair_examples import Family
from tools.results.trials import Case, Trial
from tools.train_pair import SHARES, WHOLES, read_family

SAME_POINT = 0.015  # on the template
LEAST_OVERLAP = 0.15
OTHER_UNITS, OTHER_SIDE = 0.4, 0.3  # chances
UNJOINTED = {"blob": 4, "head": 2, "sheet": 2, "hand": 1, "object": 1}
THINGS = {"bust": 2, "furniture": 2, "vessel": 2, "winged": 2, "object": 1, "hand": 1, "blob": 2}
# Loose shells cannot be cut as one surface.
ONE_SURFACE = {kind: share for kind, share in SHARES.items() if WHOLES.get(kind, 0) < 1}
CHARACTERS = {"character": 1}
PEOPLE = {"person": 1}


def generated_pairs(families: Path, count: int) -> list[Trial]:
    return [partial(_trial, families, number) for number in range(count)]


def _trial(families: Path, number: int) -> Case:
    random = np.random.default_rng(number)
    return KINDS[number % len(KINDS)](partial(_draw, families, random), random)


def _draw(folder: Path, random: Generator, shares: dict[str, int] = ONE_SURFACE) -> Family:
    """Of any kind in the folder, if it has none of these."""
    files = sorted(folder.glob("*.npz"))
    kinds = [path.stem.partition("_")[0] for path in files]
    odds = np.array([shares.get(kind, 1e-9) / kinds.count(kind) for kind in kinds])
    return read_family(files[random.choice(len(files), p=odds / odds.sum())])


def _members(
    losses: tuple[Losses | None, Losses | None],
    shares: dict[str, int],
    draw: Callable[..., Family],
    random: Generator,
) -> Case:
    while True:
        members = draw(shares).members
        chosen = (members[index] for index in random.permutation(len(members)))
        pair = [_lose(each, lost, random) for each, lost in zip(chosen, losses, strict=False)]
        if case := _case(*pair, random):
            return case


def _specimens(losses: Losses | None, draw: Callable[..., Family], random: Generator) -> Case:
    """Two near-rigid variants of one thing, or of an open patch of it, as a tooth's crown is."""
    family = draw(UNJOINTED if random.random() < 0.5 else ONE_SURFACE)
    base, sided = family.members[0], not family.symmetric
    if random.random() < 0.5:
        center = individuals.extremity(base, random)
        base = individuals.around(base, center, random.uniform(0.1, 0.4)).subdivided()
    size = base.area**0.5
    base = Individual(base.vertices / size, base.faces, base.template).subdivided()
    base = base._replace(template=np.hstack([base.vertices, vertex_normals(*base[:2])]))
    strength = random.uniform(0.3, 2)
    while True:
        one, other = (_varied(base, strength, random) for _ in range(2))
        if sided and random.random() < OTHER_SIDE:
            other = other.mirrored()._replace(template=other.template)
        pair = one, _lose(other, losses, random)
        if case := _case(*pair[:: random.choice([-1, 1])], random):
            return case


def _knobbly(losses: Losses | None, draw: Callable[..., Family], random: Generator) -> Case:
    while True:
        one, other = knobbly_pair(random, is_bone=random.random() < 0.4)
        if random.random() < 0.5:
            other = other.mirrored()._replace(template=other.template)
        if case := _case(one, _lose(other, losses, random), random):
            return case


def knobbly_pair(random: Generator, is_bone: bool) -> list[Individual]:
    """Two long bones with the same knobs, or two crowns with the same cusps."""
    ball, count = spiral_directions(3_000), random.integers(4, 12)
    faces = ConvexHull(ball).simplices.astype(np.int64)
    faces = np.where(np.linalg.det(ball[faces])[:, None] < 0, faces[:, ::-1], faces)
    centers = random.normal(size=(count, 3)) * [1, 1, 1.5 if is_bone else 0.4] + [0, 0, not is_bone]
    heights, widths = random.uniform(-0.15, 0.6, count), random.uniform(0.15, 0.45, count)
    sides, shaft = random.uniform(0.6, 1.3, 3), is_bone * random.uniform(1, 6)

    def grown(variation: float) -> np.ndarray:
        own = unit_vectors(unit_vectors(centers) + random.normal(0, variation, centers.shape))
        sizes = heights * random.lognormal(0, 3 * variation, count)
        points = ball * (1 + np.exp((ball @ own.T - 1) / widths**2) @ sizes[:, None]) * sides
        points[:, :2] *= 1 - 0.5 * is_bone * np.exp(-12 * ball[:, 2:] ** 2)
        points[:, 2] += shaft * np.tanh(5 * ball[:, 2])
        return points / np.sqrt(face_areas(points, faces).sum())

    def individual() -> Individual:
        whole = _varied(Individual(grown(variation), faces, template), 0.7, random)
        neck = -1 if is_bone else random.normal(-0.2, 0.04)
        kept = whole.only(faces[ball[faces[:, 0], 2] >= neck])
        return kept._replace(vertices=kept.vertices / kept.area**0.5).subdivided()

    variation = random.uniform(0.03, 0.13)
    template = np.hstack([base := grown(0), vertex_normals(base, faces)])
    return [individual(), individual()]


def _varied(given: Individual, strength: float, random: Generator) -> Individual:
    """Warped, with ripples that slide its features about and bumps of its own."""
    points = given.vertices
    for frequency, height in (12, 0.002), (30, 0.0006):
        waves = np.sin(points @ random.normal(0, frequency, (3, 12)) + random.uniform(0, 7, 12))
        points = points + waves @ random.normal(0, strength * height, (12, 3))
    for _ in range(1 + (strength > 1)):
        points = warped(points, random)
    return given._replace(vertices=points)


def _scanned(draw: Callable[..., Family], random: Generator) -> Case:
    """The source is noisy, and holds a prop or is only points."""
    members = draw().members
    source, target = (members[index] for index in random.permutation(len(members))[:2])
    mishap = individuals.with_a_prop if random.random() < 0.5 else _as_points
    source = _noisy(mishap(source.subdivided(), random), random)
    return _case(source, target, random) or _scanned(draw, random)


def _rescanned(draw: Callable[..., Family], random: Generator) -> Case:
    """Two range scans of one thing. The source is noisy, and only points."""
    whole = draw(THINGS if random.random() < 0.5 else ONE_SURFACE).members[0].subdivided()
    whole = whole._replace(template=np.hstack([whole.vertices, vertex_normals(*whole[:2])]))
    while True:
        source, target = (individuals.seen_from_one_side(whole, random) for _ in range(2))
        if case := _case(_noisy(_as_points(source, random), random), target, random):
            return case


def _as_points(given: Individual, random: Generator) -> Individual:
    points = damage.scattered_points(*given[:2], 6_000, random)
    nearest = KDTree(given.vertices).query(points)[1]
    return Individual(points, given.faces[:0], given.template[nearest])


def _noisy(given: Individual, random: Generator) -> Individual:
    noise = random.normal(0, random.uniform(0, 0.002), given.vertices.shape)
    return given._replace(vertices=given.vertices + noise)


def _unrelated(draw: Callable[..., Family], random: Generator) -> Case:
    """An unjointed thing or a featureless rod, against anything else."""
    ours, theirs = draw(UNJOINTED | {"bust": 1, "furniture": 1, "vessel": 1}), draw()
    while theirs.kind == ours.kind:
        theirs = draw()
    one = featureless_rod(random.uniform(0.5, 10)) if random.random() < 0.3 else ours.members[0]
    other = theirs.members[0]
    if random.random() < 0.4:
        other = part_of(other, {(individuals.lone_limb,): 0.5, (individuals.cut,): 0.5}, random)
    ends = [Shape(*end[:2]) for end in (one, other)][:: random.choice([-1, 1])]
    return Case(*ends, np.empty(0, np.int64), np.empty(0, np.int64))


def featureless_rod(half_length: float) -> Individual:
    ball = spiral_directions(300)
    points = ball + np.outer(np.sign(ball[:, 2]), [0, 0, half_length])
    return Individual(points, ConvexHull(points).simplices, np.full((len(ball), 6), np.nan))


def _lose(given: Individual, losses: Losses | None, random: Generator) -> Individual:
    return part_of(given, losses, random) if losses else given


def _case(source: Individual, target: Individual, random: Generator) -> Case | None:
    """None if the two share too little."""
    edges = np.subtract(*target.template[target.faces[:, :2].T, :3])
    tolerance = max(SAME_POINT, np.nanmedian(np.linalg.norm(edges, axis=1)))
    gaps, twins = KDTree(_places(target, 9)).query(_places(source, -9))
    if (gaps < tolerance).mean() < LEAST_OVERLAP * min(1, target.area):
        return None
    ours = labelled(Shape(*source[:2]), np.where(gaps < tolerance, twins, -1))
    whole_area = 1 / target.area if (gaps < tolerance).mean() < 0.9 and target.area < 0.9 else None
    scaled = random.random() < OTHER_UNITS
    return Case.of(ours, annotate(Shape(*target[:2]), None), scaled, whole_area)


def _places(member: Individual, nowhere: float) -> np.ndarray:
    return np.nan_to_num(member.template * [1, 1, 1, 0.005, 0.005, 0.005], nan=nowhere)


KINDS = (
    partial(_members, (None, None), ONE_SURFACE),
    partial(_members, (OTHER_LOSSES, None), ONE_SURFACE),
    partial(_specimens, None),
    partial(_members, (None, None), THINGS),
    partial(_members, (CUTS_ALONE, CUTS_ALONE), ONE_SURFACE),
    partial(_members, (None, None), CHARACTERS),
    partial(_members, (None, None), PEOPLE),
    partial(_knobbly, None),
    partial(_members, (CUTS_ALONE, None), ONE_SURFACE),
    partial(_specimens, CUTS_ALONE),
    _unrelated,
    partial(_members, (None, None), THINGS),
    partial(_members, (None, CUTS_ALONE | OTHER_LOSSES), ONE_SURFACE),
    partial(_members, (None, None), UNJOINTED),
    partial(_members, (CUTS_ALONE | OTHER_LOSSES, None), PEOPLE),
    _scanned,
    partial(_knobbly, None),
    partial(_members, (None, None), CHARACTERS),
    partial(_members, (CUTS_ALONE, CUTS_ALONE), ONE_SURFACE),
    partial(_knobbly, CUTS_ALONE),
    _rescanned,
    partial(_members, (OTHER_LOSSES, None), ONE_SURFACE),
)
