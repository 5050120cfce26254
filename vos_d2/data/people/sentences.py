"""Sentences for a scene: JHMDB's own, and for training also plain ones about each action."""

from collections.abc import Sequence

from numpy.random import Generator

from ..shapes.scene import pick
from .scenes import Person

SUBJECTS = ("the person", "a person", "the man", "a man is", "the woman", "someone", "the kid")
PHRASES = {
    "brush_hair": ("brushing hair", "combing their hair"),
    "catch": ("catching a ball", "catching"),
    "clap": ("clapping", "clapping hands", "applauding"),
    "climb_stairs": ("climbing the stairs", "going up the steps"),
    "golf": ("playing golf", "swinging a golf club"),
    "jump": ("jumping", "leaping"),
    "kick_ball": ("kicking a ball", "kicking"),
    "pick": ("picking something up", "bending down"),
    "pour": ("pouring", "pouring a drink"),
    "pullup": ("doing pull ups", "pulling up on a bar"),
    "push": ("pushing", "pushing something"),
    "run": ("running", "jogging"),
    "shoot_ball": ("shooting a basketball", "playing basketball"),
    "shoot_bow": ("shooting a bow", "doing archery"),
    "shoot_gun": ("shooting a gun", "firing a gun"),
    "sit": ("sitting down", "taking a seat"),
    "stand": ("standing up", "getting up"),
    "swing_baseball": ("swinging a baseball bat", "batting"),
    "throw": ("throwing", "throwing something"),
    "walk": ("walking", "walking along"),
    "wave": ("waving", "waving a hand"),
}
EVERYONE = ("the person", "people", "a person", "everyone", "the people")

Sentence = tuple[str, list[int]]  # with the people that it refers to


def own_sentences(shown: Sequence[str], absent: Sequence[str]) -> list[Sentence]:
    """Those of the scene's people, and some that describe other actions."""
    return [(text, [n]) for n, text in enumerate(shown)] + [(text, []) for text in absent]


def plain_sentences(people: Sequence[Person], rng: Generator) -> list[Sentence]:
    shown = [person.action for person in people]
    missing = pick(rng, [action for action in PHRASES if action not in shown])
    sentences = [
        (
            f"{pick(rng, SUBJECTS)} {pick(rng, PHRASES[action])}",
            [n for n, other in enumerate(shown) if other == action],
        )
        for action in [*shown, *shown, missing]
    ]
    return [*sentences, (pick(rng, EVERYONE), list(range(len(people))))]
