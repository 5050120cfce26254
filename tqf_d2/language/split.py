"""Sort a sentence's words into the three groups of eq. 1.

static: what the object is and looks like. relational: where it is, or what it does, with respect
to something else, that thing's own words included. motion: what it does by itself.
Articles, auxiliaries and conjunctions belong to none.
"""

from dataclasses import dataclass, field
from enum import Enum
from functools import lru_cache

from . import lexicon as lex
from .tagging import Role, Token, tag
from .text import normalize_expression


class Group(Enum):
    STATIC = "static"
    RELATIONAL = "relational"
    MOTION = "motion"


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    group: Group | None

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@dataclass(frozen=True)
class SplitExpression:
    words: tuple[Word, ...]

    @property
    def static(self) -> list[str]:
        return self._of(Group.STATIC)

    @property
    def relational(self) -> list[str]:
        return self._of(Group.RELATIONAL)

    @property
    def motion(self) -> list[str]:
        return self._of(Group.MOTION)

    def _of(self, group: Group) -> list[str]:
        return [word.text for word in self.words if word.group is group]


@lru_cache(maxsize=65536)
def split_expression(text: str) -> SplitExpression:
    normalize_expression(text)  # refuses an empty or overlong sentence
    tokens = tag(text)
    groups: dict[Token, Group] = {}
    for phrase in _classify(_phrases(tokens)):
        groups |= phrase.word_groups()
    return SplitExpression(
        tuple(Word(text[t.start : t.start + len(t.text)], t.start, groups.get(t)) for t in tokens)
    )


@dataclass
class Phrase:
    """Verbs, prepositions or neither, with their adverbs; then the noun phrase that they govern."""

    lead: list[Token] = field(default_factory=list)
    noun: list[Token] = field(default_factory=list)
    opener: str = ""  # the conjunction, auxiliary or comma before it
    group: Group = Group.STATIC

    @property
    def verbs(self) -> list[Token]:
        return [token for token in self.lead if token.role is Role.VERB]

    @property
    def prepositions(self) -> list[str]:
        return [token.text for token in self.lead if token.role is Role.PREPOSITION]

    @property
    def head(self) -> str:
        return self.noun[-1].text if self.noun else ""

    @property
    def has_noun(self) -> bool:
        """False while the noun is still to come, as after "the" or "the two fighting"."""
        return any(t.role is Role.NOUN and not t.is_modifier for t in self.noun)

    @property
    def is_about_own_body(self) -> bool:
        owner = self.noun[0].text if len(self.noun) > 1 else "its"
        return self.head in lex.BODY_PARTS and owner in lex.POSSESSIVES

    @property
    def is_about_own_path(self) -> bool:
        placed = lex.LOCATING_PREPOSITIONS.intersection(self.prepositions)  # "below the circle"
        return self.head in lex.PATH_NOUNS and not self.is_landmark and not placed

    @property
    def is_landmark(self) -> bool:
        """Its noun is another thing, or a part of one."""
        if any(token.text == "'s" for token in self.noun):
            return True
        return self.has_noun and self.head not in lex.PATH_NOUNS | lex.FRAME_PLACES

    def word_groups(self) -> dict[Token, Group]:
        groups = dict.fromkeys(self.lead, self.group)
        for token in self.noun:
            if token.role is not Role.DETERMINER:
                groups[token] = (
                    _attribute_group(token) if self.group is Group.STATIC else self.group
                )
        return groups


def _attribute_group(token: Token) -> Group:
    """Within the subject's own phrase: "the parked car", "two fighting cows", "the left dog"."""
    if token.text in lex.MOTION_ADJECTIVES:
        return Group.MOTION
    if token.role is Role.VERB and token.base not in lex.LOOK_VERBS:
        return Group.RELATIONAL if token.base in lex.INTERACTION_VERBS else Group.MOTION
    if token.text.removesuffix("most") in lex.SIDES:
        return Group.RELATIONAL
    return Group.STATIC


def _phrases(tokens: list[Token]) -> list[Phrase]:
    phrases = [Phrase()]
    for index, token in enumerate(tokens):
        phrase, ahead = phrases[-1], tokens[index + 1 : index + 3]
        if token.role in (Role.BREAK, Role.AUXILIARY):
            phrases.append(Phrase(opener=token.text))
        elif token.role in (Role.NOUN, Role.DETERMINER):
            if token.role is Role.DETERMINER and token.text != "'s" and phrase.has_noun:
                phrases.append(Phrase())
            phrases[-1].noun.append(token)
        elif _modifies_noun(token, phrase, ahead):
            phrase.noun.append(token)
        elif phrase.noun or _ends_lead(token, phrase, ahead):
            phrases.append(Phrase([token]))
        else:
            phrase.lead.append(token)
    return [phrase for phrase in phrases if phrase.lead or phrase.noun]


def _modifies_noun(token: Token, phrase: Phrase, ahead: list[Token]) -> bool:
    if token.role is Role.PREPOSITION or phrase.has_noun:
        return False
    if phrase.noun and phrase.noun[-1].role is Role.DETERMINER:
        return True
    opens_sentence = not phrase.lead and not phrase.opener
    if not (phrase.noun or opens_sentence):
        return False
    roles = [t.role for t in ahead]
    if token.role is Role.ADVERB:  # "fast moving bicycles"
        return roles == [Role.VERB, Role.NOUN] and opens_sentence and token.start == 0
    return roles[:1] == [Role.NOUN] and (len(ahead) > 1 or not ahead[0].is_modifier)


def _ends_lead(token: Token, phrase: Phrase, ahead: list[Token]) -> bool:
    if not phrase.verbs:
        return False
    if token.role is Role.PREPOSITION:  # a particle stays with its verb: "turning around"
        governs = bool(ahead) and ahead[0].role in (Role.NOUN, Role.DETERMINER)
        return governs or token.text not in lex.PARTICLES
    locates = token.text in lex.PLACE_ADVERBS - {"together"}
    locates |= (
        token.text in ("just", "directly") and bool(ahead) and ahead[0].role is Role.PREPOSITION
    )
    return token.role is Role.VERB or locates


def _classify(phrases: list[Phrase]) -> list[Phrase]:
    has_subject, verb = False, None
    padded = [Phrase(), *phrases, Phrase()]
    for previous, phrase, following in zip(padded, phrases, padded[2:], strict=False):
        if phrase.verbs:
            phrase.group, verb = _verb_group(phrase, following), phrase
        elif phrase.prepositions:
            phrase.group = _preposition_group(phrase, previous, following, verb)
        elif phrase.lead:
            phrase.group = _adverb_group(phrase, previous)
        elif not has_subject:
            has_subject = True
        elif phrase.is_about_own_path or phrase.head in lex.MOTION_ADJECTIVES:
            phrase.group = Group.MOTION
        else:  # "the calf and the sheep", "holding a bag and a camera"
            phrase.group = Group.MOTION if verb and phrase.is_about_own_body else previous.group
    return phrases


def _adverb_group(phrase: Phrase, previous: Phrase) -> Group:
    words = {token.text for token in phrase.lead}
    if words & lex.PLACE_ADVERBS:
        return Group.RELATIONAL
    moves = words & (lex.DIRECTIONS | lex.MOTION_ADJECTIVES | lex.NEGATIONS)
    return Group.MOTION if moves or previous.group is Group.STATIC else previous.group


def _verb_group(phrase: Phrase, following: Phrase) -> Group:
    verb, adverbs = phrase.verbs[-1], {token.text for token in phrase.lead}
    if verb.base in lex.LOOK_VERBS:
        return Group.STATIC
    if verb.base in lex.INTERACTION_VERBS or "together" in adverbs:
        return Group.RELATIONAL
    if phrase.has_noun:
        own = phrase.is_about_own_body or phrase.is_about_own_path
        own |= phrase.head in lex.DIRECTIONS | lex.MOTION_ADJECTIVES | {"corner"}
        return Group.MOTION if own else Group.RELATIONAL
    if adverbs & lex.DIRECTIONS - lex.SIDES or verb.text in lex.MOTION_ADJECTIVES:
        return Group.MOTION

    participle = verb.text.endswith(("ed", "en", "wn"))
    acted_on = participle and ("by" in following.prepositions or phrase.opener == "being")
    reaches_object = verb.base in lex.CONTACT_VERBS and following.is_landmark
    contends = following.prepositions == ["in"] and following.head in lex.CONTESTS
    if acted_on or reaches_object or contends or verb.base in lex.PLACING_VERBS:
        return Group.RELATIONAL
    return Group.MOTION


def _preposition_group(
    phrase: Phrase, previous: Phrase, following: Phrase, verb: Phrase | None
) -> Group:
    preposition, head = phrase.prepositions[-1], phrase.head
    if phrase.prepositions == ["of"]:
        return previous.group
    if head in lex.CLOTHES | lex.COLOURS and preposition in ("in", "with"):
        describes_landmark = previous.group is Group.RELATIONAL and previous.is_landmark
        return Group.RELATIONAL if describes_landmark else Group.STATIC
    if preposition == "without" and previous.group is not Group.STATIC:
        return Group.MOTION
    if head in lex.CIRCUMSTANCES:
        return Group.MOTION if previous.group is Group.STATIC else previous.group
    if phrase.is_about_own_path:
        ranked = any(token.text in lex.RANKS for token in phrase.noun)  # "in the second position"
        return Group.RELATIONAL if ranked else Group.MOTION
    if preposition == "with" and previous.group is Group.STATIC and verb is None:
        # "with ivory tusks" describes the subject; "with food on its head" relates it.
        return Group.RELATIONAL if "on" in following.prepositions else Group.STATIC
    if not phrase.noun:
        return verb.group if verb else Group.RELATIONAL
    if following.prepositions == ["of"]:  # "to the left of the pole"
        return Group.RELATIONAL
    if phrase.is_about_own_body:
        return Group.MOTION if previous.group is Group.STATIC else previous.group
    if head in lex.FRAME_PLACES:
        travels = verb and {"from", "to", "towards", "toward"} & set(phrase.prepositions)
        return Group.MOTION if travels and not phrase.is_landmark else Group.RELATIONAL
    return Group.RELATIONAL
