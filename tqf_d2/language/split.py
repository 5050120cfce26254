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
    follows_break: bool = False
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
        return any(t.role is Role.NOUN and (not t.is_modifier or t.text == "one") for t in self.noun)

    @property
    def is_about_own_body(self) -> bool:
        owner = self.noun[0].text if len(self.noun) > 1 else "its"
        return self.head in lex.BODY_PARTS and owner in lex.POSSESSIVES

    @property
    def is_about_own_path(self) -> bool:
        owned = any(token.text == "'s" for token in self.noun)
        return self.head in lex.PATH_NOUNS and not owned and "on" not in self.prepositions

    def word_groups(self) -> dict[Token, Group]:
        groups = dict.fromkeys(self.lead, self.group)
        for token in self.noun:
            if token.role is not Role.DETERMINER:
                groups[token] = _attribute_group(token) if self.group is Group.STATIC else self.group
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
            phrases.append(Phrase(follows_break=True))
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
    if token.role is Role.PREPOSITION or phrase.has_noun or not ahead:
        return False
    if token.role is Role.ADVERB:
        return bool(phrase.noun) and phrase.noun[-1].role is Role.DETERMINER
    first = not phrase.lead and not phrase.follows_break
    return ahead[0].role is Role.NOUN and (bool(phrase.noun) or first)


def _ends_lead(token: Token, phrase: Phrase, ahead: list[Token]) -> bool:
    if not phrase.verbs:
        return False
    if token.role is Role.PREPOSITION:  # a particle stays with its verb: "turning around"
        governs = bool(ahead) and ahead[0].role in (Role.NOUN, Role.DETERMINER)
        return governs or token.text not in lex.PARTICLES
    qualifies_place = token.text in ("just", "directly") and bool(ahead)
    return token.role is Role.VERB or qualifies_place


def _classify(phrases: list[Phrase]) -> list[Phrase]:
    has_subject, verb = False, None
    for index, phrase in enumerate(phrases):
        previous = phrases[index - 1] if index else None
        following = phrases[index + 1] if index + 1 < len(phrases) else None
        if phrase.verbs:
            phrase.group, verb = _verb_group(phrase, following), phrase
        elif phrase.prepositions:
            phrase.group = _preposition_group(phrase, previous, following, verb)
        elif phrase.lead:  # adverbs alone go with what they qualify
            moves = any(t.text in lex.DIRECTIONS | lex.MOTION_ADJECTIVES for t in phrase.lead)
            phrase.group = previous.group if previous and verb and not moves else Group.MOTION
        elif previous and has_subject:
            phrase.group = Group.MOTION if phrase.head in lex.MOTION_ADJECTIVES else previous.group
        else:
            has_subject = True
    return phrases


def _verb_group(phrase: Phrase, following: Phrase | None) -> Group:
    verb = phrase.verbs[-1]
    if verb.base in lex.LOOK_VERBS:
        return Group.STATIC
    passive = verb.text.endswith(("ed", "en", "wn")) and following and "by" in following.prepositions
    company = any(token.text in lex.COMPANY for token in phrase.lead)
    if verb.base in lex.INTERACTION_VERBS or passive or company:
        return Group.RELATIONAL
    if verb.base in lex.PLACING_VERBS and not phrase.noun:
        return Group.RELATIONAL
    own = phrase.is_about_own_body or phrase.is_about_own_path
    if not phrase.has_noun or own or phrase.head in lex.DIRECTIONS | lex.MOTION_ADJECTIVES:
        return Group.MOTION
    return Group.RELATIONAL


def _preposition_group(
    phrase: Phrase, previous: Phrase | None, following: Phrase | None, verb: Phrase | None
) -> Group:
    preposition, head = phrase.prepositions[-1], phrase.head
    if phrase.prepositions == ["of"] and previous:
        return previous.group
    if head in lex.CLOTHES | lex.COLOURS and preposition in ("in", "with"):
        return Group.STATIC
    if phrase.is_about_own_path or head in lex.TIME_NOUNS:
        return Group.MOTION
    if verb is None and previous and previous.group is Group.STATIC and preposition == "with":
        return Group.STATIC
    if not phrase.noun:
        return verb.group if verb else Group.RELATIONAL
    if following and following.prepositions == ["of"]:
        return Group.RELATIONAL  # "to the left of the pole"
    if head in lex.FRAME_PLACES and not phrase.is_about_own_body:
        travels = verb and phrase.prepositions[0] in ("from", "to", "towards", "toward")
        return Group.MOTION if travels else Group.RELATIONAL
    if phrase.is_about_own_body:
        return verb.group if verb else Group.STATIC
    return Group.RELATIONAL
