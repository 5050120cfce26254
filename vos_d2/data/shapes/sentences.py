"""Sentences about a scene, and the objects that each refers to."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from .scene import COLOURS, DIRECTIONS, MOTIONS, REVERSED, SHAPES, Look, Scene, pick


def _heading(*ways: str) -> list[str]:
    verbs = ["moving", "moving", "going", "sliding", "heading", "that moves", "which is moving"]
    return [f"{verb} {way}" for verb in verbs for way in ways]


def _circling(*senses: str) -> list[str]:
    forms = ["circling {}", "moving {}", "going around {}", "moving {} in a loop", "that goes {}"]
    return [form.format(sense) for form in forms for sense in senses]


MOTION_PHRASES = {
    "left": _heading("left", "left", "to the left", "leftwards", "from right to left"),
    "right": _heading("right", "right", "to the right", "rightwards", "from left to right"),
    "up": [*_heading("up", "upwards"), "rising", "rising", "that rises"],
    "down": [*_heading("down", "downwards"), "falling", "sinking", "that falls"],
    "grow": ["growing", "getting bigger", "getting larger", "expanding", "that grows"],
    "shrink": ["shrinking", "getting smaller", "becoming smaller", "that shrinks"],
    "clockwise": _circling("clockwise"),
    "anticlockwise": _circling("counter-clockwise", "counterclockwise", "anticlockwise"),
    "still": ["standing still", "staying in place", "not moving", "that stays still"],
}
MOTION_ADJECTIVES = {
    "grow": ["growing"],
    "shrink": ["shrinking"],
    "up": ["rising"],
    "down": ["falling"],
    "still": ["stationary", "motionless"],
}
SIDE_PHRASES = {
    "left": ["just left of", "directly to the left of", "to the left of", "on the left of"],
    "right": ["just right of", "directly to the right of", "to the right of", "on the right of"],
    "up": ["above", "just above", "directly above"],
    "down": ["below", "just below", "under"],
    "any": ["next to", "beside", "near"],
}
PLURAL_VERBS = {"is": "are", "goes": "go"} | {
    verb + "s": verb for verb in ["move", "rise", "fall", "grow", "shrink", "stay"]
}


@dataclass(frozen=True)
class Description:
    """Conditions on an object. None allows anything."""

    colour: str | None = None
    shape: str | None = None
    motion: str | None = None
    side: str | None = None  # a key of SIDE_PHRASES
    landmark: "Description | None" = None

    def targets(self, scene: Scene) -> tuple[int, ...]:
        found = [
            index
            for index, actor in enumerate(scene.actors)
            if self.colour in (None, actor.look.colour)
            and self.shape in (None, actor.look.shape)
            and self.motion in (None, actor.motion)
        ]
        if self.landmark is None:
            return tuple(found)
        landmarks = self.landmark.targets(scene)
        beside = [
            r.subject
            for r in scene.relations
            if self.side in ("any", r.side) and r.landmark in landmarks
        ]
        return tuple(index for index in found if index in beside)

    def words(self, rng: Generator, plural: bool = False) -> str:
        noun = (self.shape or pick(rng, ["shape", "object", "one"])) + "s" * plural
        before, after = "", ""
        if self.motion in MOTION_ADJECTIVES and rng.random() < 0.2:
            before = pick(rng, MOTION_ADJECTIVES[self.motion])
        elif self.motion:
            after = pick(rng, MOTION_PHRASES[self.motion])
            if plural:
                after = " ".join(PLURAL_VERBS.get(word, word) for word in after.split())
        if self.landmark and self.side:
            after = f"{pick(rng, SIDE_PHRASES[self.side])} the {self.landmark.words(rng)}"
        return " ".join(filter(None, [before, self.colour, noun, after]))


@dataclass(frozen=True)
class Sentence:
    text: str
    targets: tuple[int, ...]
    kind: str  # appearance, motion, reversal, relation, side or absent


def describe(scene: Scene, seed: int) -> list[Sentence]:
    """With one seed, a scene and its reversal get the same `reversal` sentences."""
    rng = np.random.default_rng(seed)
    looks = list(dict.fromkeys(actor.look for actor in scene.actors))
    if scene.relations:
        true, false = _about_relations(scene, rng)
        # A side that only one twin is on needs no named neighbour, so it is scored apart.
        sides = [relation.side for relation in scene.relations]
        kinds = {d: "side" if sides.count(str(d.side)) == 1 else "relation" for d in true}
    else:
        true, false = _about_motion(scene, rng)
        kinds = {d: "reversal" if _flips(d, scene) else "motion" for d in true}
    # Every object is named at least once: the MeViS layout lists objects only under sentences.
    kinds |= {_naming(look, rng): "appearance" for look in looks}
    wrong_looks = [
        Description(looks[-1].colour, pick(rng, SHAPES)),
        Description(pick(rng, list(COLOURS)), looks[0].shape),
    ]
    for near_misses, most in (false, 2), (wrong_looks, 1):
        kinds |= dict.fromkeys([d for d in near_misses if not d.targets(scene)][:most], "absent")

    sentences = []
    for description, kind in kinds.items():
        targets = description.targets(scene)
        # Seeded by the description alone, so that the wording survives a reversal.
        wording = np.random.default_rng([seed, *repr(description).encode()])
        # The plural is only a hint: it is missing or misleading now and then.
        plural = kind != "reversal" and wording.random() < (0.8 if len(targets) > 1 else 0.05)
        article = "the " if wording.random() < 0.85 else ""
        sentences.append(Sentence(article + description.words(wording, plural), targets, kind))
    return sentences


def _naming(look: Look, rng: Generator) -> Description:
    draw = rng.random()
    return Description(None if draw < 0.25 else look.colour, None if draw > 0.85 else look.shape)


def _flips(description: Description, scene: Scene) -> bool:
    """It names one object, and a look-alike of it once the video runs backwards."""
    forwards, backwards = description.targets(scene), description.targets(scene.backwards())
    return (
        len(forwards) == len(backwards) == 1
        and forwards != backwards
        and scene.actors[forwards[0]].look == scene.actors[backwards[0]].look
    )


def _about_motion(scene: Scene, rng: Generator) -> tuple[list[Description], list[Description]]:
    names = {
        a.look: _naming(a.look, rng) if rng.random() < 0.9 else Description() for a in scene.actors
    }
    true = [replace(names[actor.look], motion=actor.motion) for actor in scene.actors]
    false = []
    for index in rng.permutation(len(scene.actors)):  # a look that is there, moving in another way
        actor, other = scene.actors[index], scene.actors[index - 1]
        near_misses = [REVERSED[str(actor.motion)], str(other.motion), pick(rng, MOTIONS)]
        false.append(replace(names[actor.look], motion=pick(rng, near_misses)))
    return true, false


def _about_relations(scene: Scene, rng: Generator) -> tuple[list[Description], list[Description]]:
    true, false = [], []
    for relation in scene.relations:
        twin, look = (scene.actors[i].look for i in (relation.subject, relation.landmark))
        landmark = Description(look.colour, look.shape)
        if len((short := _naming(look, rng)).targets(scene)) == 1:
            landmark = short
        named = Description(twin.colour, twin.shape, side=relation.side, landmark=landmark)
        true.append(named)
        if rng.random() < 0.5:
            true.append(replace(named, side="any"))
        # Wrong sides are kept only where no twin lies that way at all, however far off.
        offsets = [
            a.path[:, :2] - scene.actors[relation.landmark].path[:, :2]
            for a in scene.actors
            if a.look == twin
        ]
        side = pick(rng, [other for other in DIRECTIONS if other != relation.side])
        if all((o @ DIRECTIONS[side] < 0.7 * np.linalg.norm(o, axis=1)).all() for o in offsets):
            false.append(replace(named, side=side))
    stranger = Description(pick(rng, list(COLOURS)), pick(rng, SHAPES))
    if not stranger.targets(scene):
        false.append(replace(true[0], landmark=stranger))
    return true, false
