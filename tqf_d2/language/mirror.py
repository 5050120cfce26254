"""What a sentence becomes when its video is flipped left to right."""

import re
from functools import lru_cache

from . import lexicon as lex
from .tagging import Role, Token, tag
from .text import normalize_expression

_HANDED = re.compile(r"left|right|clock|east|west|starboard")
_SIDE = re.compile(
    r"((?:upper|lower|top|bottom|far)-)?(left|right)(most|wards?|-most|-side|-hand)?"
)
_INNOCENT = re.compile(
    r"(b|f|up|w|sp|down)right\w*|cleft|(b|l|f|y|br)east\w*|lowest|newest|slowest"
)
_OTHER_WAY = {"left": "right", "right": "left"}
# After these, "right" may mean "exactly".
_EXACTLY = lex.PREPOSITIONS | {"now", "here", "there", "away", "ahead", "back", "where", "when"}


@lru_cache(maxsize=65536)
def mirror_expression(text: str) -> str | None:
    """The sentence with its directions swapped, or None where a word's sense is unsure."""
    text = normalize_expression(text)
    text = re.sub(r"\b(counter|anti) clockwise", r"\1-clockwise", text)
    if not _HANDED.search(text):
        return text
    tokens = tag(text)
    for index in reversed(range(len(tokens))):  # from the end, so that earlier offsets hold
        token = tokens[index]
        if not _HANDED.search(token.text) or _INNOCENT.fullmatch(token.text):
            continue
        if token.text in lex.ROTATIONS:
            swapped = "counter-clockwise" if token.text == "clockwise" else "clockwise"
        elif not (side := _SIDE.fullmatch(token.text)) or (
            token.text in lex.SIDES and not _is_direction(tokens, index)
        ):
            return None
        else:
            swapped = token.text.replace(side[2], _OTHER_WAY[side[2]])
        text = text[: token.start] + swapped + text[token.start + len(token.text) :]
    return text


def _is_direction(tokens: list[Token], index: int) -> bool:
    token = tokens[index]
    after = tokens[index + 1].text if index + 1 < len(tokens) else ""
    if token.role is Role.NOUN or after == "of":
        return after not in ("time", "moment", "way", "amount", "place")
    if token.role is Role.VERB or after in lex.DETERMINERS:
        return False
    if token.text == "right" and after in _EXACTLY - {"to"}:
        return False
    if token.text == "left" and after in ("behind", "alone", "over", "out"):
        return False
    # "Turning left" is sure; "the bird left" and "the one that is left" are not.
    skipped = (Role.ADVERB, Role.PREPOSITION)
    before = [t for t in tokens[:index] if t.role not in skipped or t.text in lex.SIDES]
    if (
        len(before) > 1
        and before[-1].text in ("and", "or", "then")
        and before[-2].text in lex.SIDES
    ):
        return True
    return (
        bool(before) and before[-1].role is Role.VERB and before[-1].base not in ("get", "remain")
    )
