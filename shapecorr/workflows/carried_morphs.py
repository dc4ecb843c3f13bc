"""Morph targets on their way into a scene, with all that the user should know of them."""

from collections.abc import Callable, Iterable

import numpy as np

from shapecorr.correspondence import Correspondence
from shapecorr.errors import InputError, warn
from shapecorr.formats.names import listed
from shapecorr.formats.scenes.gltf_morphs import add_copies
from shapecorr.formats.scenes.gltf_rig import morph_names
from shapecorr.formats.scenes.rig import Morph
from shapecorr.formats.scenes.scene import Scene
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.inputs import as_pins
from shapecorr.matching.detail.face.anatomy import Face
from shapecorr.matching.detail.face.finding import expected_face
from shapecorr.matching.prepared import Prepared
from shapecorr.record import Record
from shapecorr.shape import Shape
from shapecorr.transfer.morphing.carrying import Carried, CarriedMorph, MorphCarrier, is_expression
from shapecorr.transfer.morphing.checks import SHUT
from shapecorr.workflows.options import MatchOptions
from shapecorr.workflows.part_choice import PartChoice

MOST_NAMES = 10
REMEDY = "If it has one, give --pins on its eyes and mouth."


class MorphCheck(Record):
    name: str
    stretched: int  # triangles, at full weight
    folded: int
    distorted: bool  # whether those are clearly more than the source's own
    eye_left_open: float | None  # the share of an eye that shows, if the source shuts it


class MorphJob:
    """Finds the faces at once, so that a target without one is refused before any match."""

    def __init__(
        self,
        morphs: list[Morph],
        source: Shape,
        target: Shape,
        is_mapped: bool,
        options: MatchOptions,
    ) -> None:
        self.source, self.target, self.is_mapped = source, target, is_mapped
        self.morphs = [morph for morph in morphs if morph.offsets.nnz]
        self.pins = as_pins(options.get("pins")).rows
        self.faces: tuple[Face, Face] | None = None
        self.faceless: list[Morph] = []  # the expressions, if the target has no face for them
        ends, color = PartChoice.of(options).among(source, target), options.get("color", True)
        theirs = _face(ends[0], color, False) if self.morphs else None
        if theirs and (expressions := [x for x in self.morphs if is_expression(x, theirs)]):
            if ours := _face(ends[1], color, options.get("mirror") == "yes"):
                self.faces = theirs, ours
            else:
                self.faceless = expressions
        self.is_guided = is_mapped or len(self.pins) > 0

    def require_something(self) -> None:
        if len(self.faceless) == len(self.morphs) and not self.is_guided:
            raise InputError(f"{self._no_face()}. {REMEDY}")

    def __call__(self, backward: Callable[[], Correspondence], scene: Scene) -> Carried:
        """`scene` is the target's, whose lips it cuts apart if need be."""
        if not (morphs := self.morphs):
            return Carried(self.target, np.arange(len(self.target.vertices)), [])
        if self.faceless and self.is_guided:
            warn(f"{self._no_face()}. They follow the map alone, so an eye may not quite shut.")
        elif self.faceless:
            warn(f"{self._no_face()}, which are dropped. {REMEDY}")
            morphs = [each for each in morphs if not any(each is other for other in self.faceless)]
        ends = self.source, self.target, self.faces
        carried = MorphCarrier(*ends, backward, self.pins, follow_map=self.is_mapped)(morphs)
        moving = [each for each in carried.morphs if each.morph.offsets.nnz]
        own = {name for pieces in scene.parts() for name in morph_names(scene.mesh(pieces[0].node))}
        names, name = [each.morph.name for each in moving], self.target.name
        if idle := _listed(each.name for each in morphs if each.name not in names):
            warn(f"the morph targets {idle} move nothing of {name}, and are dropped.")
        if both := _listed(each for each in names if each in own):
            warn(
                f"{name}: keeps its own morph targets {both}, and the animations drive those. "
                "Rename them to get the source's too."
            )
        _warn_of_faults([check_of(each) for each in moving if each.morph.name not in own], name)
        add_copies(scene, carried.mesh.faces, carried.originals)
        return carried._replace(morphs=moving)

    def _no_face(self) -> str:
        names = _listed(morph.name for morph in self.faceless)
        return f"{self.target.name}: shows no face with lids and lips for the morph targets {names}"


def check_of(carried: CarriedMorph) -> MorphCheck:
    morph, ours, theirs = carried
    return MorphCheck(
        name=morph.name,
        stretched=int(np.count_nonzero(ours.stretched)),
        folded=int(np.count_nonzero(ours.folded)),
        distorted=ours.is_worse_than(theirs),
        eye_left_open=ours.left_open_by(theirs),
    )


def is_faulty(check: MorphCheck) -> bool:
    return check.distorted or (check.eye_left_open or 0) > SHUT


def _face(shape: Shape, color: bool, mirrored: bool) -> Face | None:
    return expected_face(Prepared(clean(shape)), color=color, mirrored=mirrored)


def _warn_of_faults(checks: list[MorphCheck], name: str) -> None:
    ajar = [each for each in checks if (each.eye_left_open or 0) > SHUT]
    if names := _listed(f"{each.name} ({each.eye_left_open:.0%})" for each in ajar):
        warn(f"{name}: part of an eye still shows under {names}. Pin its lids to shut it.")
    worst = sorted(
        (each for each in checks if each.distorted), key=lambda x: -x.stretched - x.folded
    )
    if names := _listed(f"{each.name} ({each.stretched + each.folded:,})" for each in worst):
        warn(f"{name}: triangles stretch or fold in {names}. Play them to see where.")


def _listed(names: Iterable[str]) -> str:
    return listed([*dict.fromkeys(names)], MOST_NAMES)
