from vos_d2.errors import UserError

MOST_CHARACTERS = 500  # benchmark sentences stay under 300


def normalize_expression(text: str) -> str:
    """Case, spacing and a closing full stop must not change what a sentence finds."""
    if len(text) > MOST_CHARACTERS:
        raise UserError(
            f"The sentence has {len(text)} characters. Shorten it to {MOST_CHARACTERS} or fewer."
        )
    if not any(character.isalnum() for character in text):
        raise UserError(
            "The sentence is empty. Describe the object, as in 'the bear walking left'."
        )
    return " ".join(text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").split()).rstrip(
        ". "
    )
