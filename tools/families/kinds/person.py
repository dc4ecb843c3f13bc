"""People from anny, with more low stances and more contact than `tools.bodies` draws."""

from functools import cache

from numpy.random import Generator

from tools.bodies.body import DRESSED_SHARE, STYLISED_SHARE, WARPED_SHARE
from tools.bodies.closest_point import Anchors, anchor
from tools.bodies.clothing import dressed
from tools.bodies.mesh import Mesh, unit
from tools.bodies.physique import random_physique, stylised
from tools.bodies.pose import GESTURES, STANCES, Repertoire, random_pose, sunken_pose
from tools.bodies.remesh import decimated
from tools.bodies.skeleton import Figure
from tools.bodies.template import Template
from tools.bodies.warp import warped
from tools.families.family import Family, Individual, coordinates
from tools.families.fusing import fused

BODY_COUNT = 6
VERTEX_COUNTS = (5500, 6000, 6500, 7000)
# Over sqrt(area): fine enough for a thumb.
FUSING_CELL, MOST_FUSED_VERTICES = 0.0125, 7500
SAME_PERSON_SHARE = 0.25
FUSED_SHARE, SUNKEN_SHARE = 0.45, 0.55  # the second is of the first


def _favouring(repertoire: Repertoire, factors: dict[str, float]) -> Repertoire:
    shares = {name: share * factors.get(name, 1) for name, (share, _) in repertoire.items()}
    total = sum(shares.values())
    return {name: (shares[name] / total, ranges) for name, (_, ranges) in repertoire.items()}


LOW = dict.fromkeys(("crouching", "sitting", "kneeling", "folded", "cross-legged"), 2.0)
ON_THE_BODY = dict.fromkeys(("to the head", "crossed", "clasped", "akimbo", "behind"), 5.0)
# This starts inside the trunk, and so comes to rest against it.
PRESSED: Repertoire = {"pressed": (0.5, [(-10, 0), (-10, 15), (-35, 10), (3, 45)])}
FREE = _favouring(STANCES, LOW), GESTURES
TOUCHING = _favouring(STANCES, LOW | {"together": 5}), _favouring(GESTURES | PRESSED, ON_THE_BODY)
HUDDLED = _favouring(STANCES, dict.fromkeys(LOW, 5.0)), TOUCHING[1]


def family(random: Generator) -> Family:
    twins = coordinates(people().reference)
    figure, individuals = random_figure(random), []
    for index in range(BODY_COUNT):
        if index and random.random() >= SAME_PERSON_SHARE:
            figure = random_figure(random)
        fusing = random.random() < FUSED_SHARE
        if fusing and random.random() < SUNKEN_SHARE:
            posed = figure.posed(sunken_pose(figure, random, *HUDDLED))
        else:
            posed = figure.posed(random_pose(figure, random, *(TOUCHING if fusing else FREE)))
        if random.random() < WARPED_SHARE:
            posed = warped(posed, random)
        if fusing:
            whole = Individual(posed, twins)
            individuals.append(fused(whole, random, FUSING_CELL, MOST_FUSED_VERTICES))
        else:
            mesh, anchors = coarse_reference(int(random.choice(VERTEX_COUNTS)))
            coarse_twins = anchors.interpolate(twins)
            coarse_twins[:, 3:] = unit(coarse_twins[:, 3:])
            individuals.append(Individual(mesh.moved(anchors.positions(posed)), coarse_twins))
    return Family(individuals, symmetric=True)


def random_figure(random: Generator) -> Figure:
    figure = people().figure(*random_physique(random, people().local_changes))
    if random.random() < STYLISED_SHARE:
        figure = stylised(figure, random)
    return dressed(figure, random) if random.random() < DRESSED_SHARE else figure


@cache
def people() -> Template:
    return Template()


@cache
def coarse_reference(vertex_count: int) -> tuple[Mesh, Anchors]:
    mesh = decimated(people().reference, vertex_count)
    return mesh, anchor(mesh, people().reference)[0]
