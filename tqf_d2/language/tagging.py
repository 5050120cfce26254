"""Word classes: spaCy's tags, mended where fragments such as "bear walking left" mislead it."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import Any

import spacy
from spacy.util import compile_infix_regex

from vos_d2.errors import UserError

from . import lexicon as lex


class Role(Enum):
    DETERMINER = auto()
    NOUN = auto()  # with its adjectives and numbers
    VERB = auto()
    ADVERB = auto()
    PREPOSITION = auto()
    AUXILIARY = auto()
    BREAK = auto()  # conjunctions and punctuation


@dataclass(frozen=True)
class Token:
    text: str  # in lower case
    start: int
    role: Role
    base: str  # of a verb
    is_modifier: bool  # an adjective or a number


@cache
def _pipeline() -> Any:
    try:
        pipeline = spacy.load("en_core_web_sm", exclude=["parser", "ner", "senter"])
    except OSError as error:
        raise UserError(
            "spaCy's English model is missing. Run: python -m spacy download en_core_web_sm"
        ) from error
    # Keep "counter-clockwise" and "t-shirt" whole.
    infixes = [pattern for pattern in pipeline.Defaults.infixes if "-|" not in pattern]
    pipeline.tokenizer.infix_finditer = compile_infix_regex(infixes).finditer
    return pipeline


def tag(text: str) -> list[Token]:
    # Lowered letter by letter, so that offsets hold for the few capitals that expand.
    lowered = "".join(character.lower()[0] for character in text)
    words = [word for word in _pipeline()(lowered) if not word.is_space]
    tokens: list[Token] = []
    for word, following in zip(words, [*words[1:], None], strict=False):
        role = _role(word, tokens, following)
        modifier = word.pos_ in ("ADJ", "NUM") and word.text != "one"
        modifier |= word.text in lex.COLOURS | lex.MOTION_ADJECTIVES
        tokens.append(Token(word.text, word.idx, role, _base(word), modifier))
    return tokens


def _base(word: Any) -> str:
    stem = (
        word.text.removesuffix("ing") if word.text.endswith("ing") else word.text.removesuffix("s")
    )
    known = lex.MOTION_VERBS | lex.INTERACTION_VERBS | lex.LOOK_VERBS
    guesses = (stem, stem + "e", stem[:-1])[: 3 if word.text.endswith("ing") else 1]
    return next((guess for guess in guesses if guess in known), word.lemma_)


def _role(word: Any, before: list[Token], following: Any) -> Role:
    text, after = word.text, following.text if following is not None else ""
    previous = before[-1] if before else None
    opens_noun = previous is None or previous.role is Role.DETERMINER
    in_noun = opens_noun or (
        previous is not None and previous.role is Role.NOUN and previous.is_modifier
    )

    if not any(character.isalnum() for character in text):
        return Role.BREAK
    if text in lex.DETERMINERS:
        is_pronoun = (text, after) == ("each", "other") or (
            word.pos_ == "PRON" and not after.isalpha()
        )
        return Role.NOUN if is_pronoun else Role.DETERMINER
    if text == "that" and previous is None:
        return Role.DETERMINER
    if text == "'s" and word.tag_ == "POS":
        return Role.DETERMINER
    if text in lex.CONJUNCTIONS | lex.SUBJECT_PRONOUNS or _opens_clause(text, following):
        return Role.BREAK
    if text == "it" and previous and previous.role is Role.BREAK:
        return Role.BREAK
    if text in lex.AUXILIARIES:
        return Role.AUXILIARY
    if text == "to" and following is not None and _is_infinitive(following):
        return Role.AUXILIARY
    if text in lex.PREPOSITIONS and not (previous and previous.role is Role.DETERMINER):
        return Role.PREPOSITION
    if after in ("to", "of", "from", "by") and text in lex.RELATIVE_PLACES:
        return Role.PREPOSITION
    if text in lex.DIRECTIONS:
        return _direction_role(text, before, after)
    if text in lex.NEGATIONS or (text in lex.PLACE_ADVERBS and not opens_noun):
        return Role.ADVERB
    if text in lex.NOUNS_IN_ING:
        return Role.NOUN
    if text.endswith("ing") and len(text) > 4:
        return Role.VERB
    if text in lex.MOTION_ADJECTIVES and not opens_noun and not _starts_noun(following):
        return Role.ADVERB
    if word.pos_ == "ADV" and not (in_noun and previous is not None):
        return Role.ADVERB
    if _is_verb(word, before, opens_noun, in_noun):
        return Role.VERB
    return Role.NOUN


def _opens_clause(text: str, following: Any) -> bool:
    if text not in lex.CLAUSE_OPENERS or following is None:
        return False
    return following.text.endswith("ing") or following.text in lex.SUBJECT_PRONOUNS | {"it"}


def _is_infinitive(word: Any) -> bool:
    return word.tag_ == "VB" and word.text not in lex.DIRECTIONS | lex.FRAME_PLACES


def _starts_noun(word: Any) -> bool:
    return word is not None and word.pos_ in ("NOUN", "PROPN", "ADJ")


def _direction_role(text: str, before: list[Token], after: str) -> Role:
    previous = before[-1] if before else None
    if previous is None or previous.role is Role.DETERMINER:
        return Role.NOUN
    if text == "left" and after in lex.DETERMINERS and previous.role is not Role.VERB:
        return Role.VERB  # "the parrot that left the pole"
    if previous.text in ("from", "to", "on", "at", "in", "of", "towards", "toward"):
        return Role.NOUN
    if after == "of":
        return Role.PREPOSITION
    if previous.role is Role.NOUN and previous.text in ("far", "upper", "lower", "top", "bottom"):
        return Role.NOUN
    return Role.ADVERB


def _is_verb(word: Any, before: list[Token], opens_noun: bool, in_noun: bool) -> bool:
    if opens_noun:
        return (
            word.tag_ == "VBN" and word.text.endswith(("ed", "en")) and word.text not in lex.COLOURS
        )
    if word.text in lex.COLOURS | lex.CLOTHES or before[-1].role is Role.PREPOSITION:
        return False
    if in_noun:
        return word.tag_ in ("VBD", "VBN", "VBZ") and word.text.endswith("ed")
    if word.pos_ == "VERB":
        return True
    clause_has_verb = False
    for token in before:
        clause_has_verb = token.role is Role.VERB or (
            clause_has_verb and token.role is not Role.BREAK
        )
    return not clause_has_verb and _base(word) in lex.MOTION_VERBS | lex.INTERACTION_VERBS
