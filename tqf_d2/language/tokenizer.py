"""Carry the word groups over to the language model's sub-word tokens."""

import torch
from transformers import AutoTokenizer

from vos_d2.errors import UserError
from vos_d2.modeling.hub import from_hub

from ..modeling.text import TokenizedExpression
from .split import Group, split_expression
from .text import normalize_expression

MOST_TOKENS = 512


class ExpressionTokenizer:
    def __init__(self, name: str) -> None:
        # With the prefix space, a word gets the same tokens at the start as anywhere else.
        self.tokenizer = from_hub(AutoTokenizer, name, add_prefix_space=True)

    def __call__(self, text: str) -> TokenizedExpression:
        text = normalize_expression(text)
        encoded = self.tokenizer(text, return_offsets_mapping=True, verbose=False)
        if len(encoded.input_ids) > MOST_TOKENS:
            raise UserError(f"'{text[:30]}...' makes more than {MOST_TOKENS} tokens. Shorten it.")
        words = split_expression(text).words
        found = [
            {word.group for word in words if word.start < end and start < word.end}
            for start, end in encoded.offset_mapping
        ]
        groups = [[group in groups for group in Group] for groups in found]
        return TokenizedExpression(torch.tensor(encoded.input_ids), torch.tensor(groups))
