import pytest
import torch

from tqf_d2.language.tokenizer import ExpressionTokenizer


@pytest.fixture(scope="module")
def tokenize():
    return ExpressionTokenizer("FacebookAI/roberta-base")


def test_groups_cover_all_pieces_of_their_words(tokenize):
    tokens = tokenize("The zebras somersaulting leftwards beside a giraffe")
    groups = [tokenize.tokenizer.decode(tokens.token_ids[mask]) for mask in tokens.groups.T]
    assert groups == [" zebras", " beside giraffe", " somersaulting leftwards"]
    assert tokens.groups[:, 2].sum() > 2


def test_case_spacing_and_full_stop_change_nothing(tokenize):
    plain, typed = tokenize("the bear walking left"), tokenize(" The  BEAR walking left. ")
    assert torch.equal(plain.token_ids, typed.token_ids)
    assert torch.equal(plain.groups, typed.groups)
