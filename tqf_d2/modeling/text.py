"""The text encoder, and the three word groups of eq. 1."""

from collections import OrderedDict
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from vos_d2.modeling.hub import leave_out_of_checkpoints
from vos_d2.modeling.layers import masked_mean

CACHED_SENTENCES = 16384  # about 600 MB at a dozen tokens each


@dataclass(frozen=True)
class TokenizedExpression:
    token_ids: Tensor  # [W]
    groups: Tensor  # [W, 3] bool: is the token part of a static, relational or motion word?


@dataclass(frozen=True)
class TextFeatures:
    """The last of the W tokens is the pooled sentence. It is in every group, so none is empty."""

    words: Tensor  # F_l: [S, W, C]
    static: Tensor  # [S, W] bool, like the next two
    relational: Tensor
    motion: Tensor

    @property
    def sentence(self) -> Tensor:
        return self.words[:, -1]

    @property
    def appearance(self) -> Tensor:
        """[S, C]: the static words, pooled."""
        return masked_mean(self.words, self.static)


class TextEncoder(nn.Module):
    """A frozen language model and a learned projection. Recent sentences are encoded only once."""

    def __init__(self, language_model: nn.Module, language_dim: int, dim: int) -> None:
        super().__init__()
        self.language_model = language_model.requires_grad_(False).eval()
        leave_out_of_checkpoints(language_model)
        self.projection = nn.Sequential(nn.Linear(language_dim, dim), nn.LayerNorm(dim))
        self._cache: OrderedDict[tuple[bool, tuple[int, ...]], Tensor] = OrderedDict()

    def train(self, mode: bool = True) -> "TextEncoder":
        super().train(mode)
        self.language_model.eval()
        return self

    def forward(self, expressions: list[TokenizedExpression]) -> TextFeatures:
        device = next(self.projection.parameters()).device
        states = self._embed([tuple(e.token_ids.tolist()) for e in expressions], device)
        words = self.projection(pad_sequence(states, batch_first=True).to(device))
        sentence = masked_mean(words, _unpadded(states).to(device))
        groups = pad_sequence([e.groups for e in expressions], batch_first=True).to(device)
        groups = torch.cat([groups, groups.new_ones(len(groups), 1, 3)], 1)
        return TextFeatures(torch.cat([words, sentence[:, None]], 1), *groups.unbind(-1))

    @torch.no_grad()
    def _embed(self, sentences: list[tuple[int, ...]], device: torch.device) -> list[Tensor]:
        keys = [(self.training, ids) for ids in sentences]
        new = [key for key in dict.fromkeys(keys) if key not in self._cache]
        # Batching changes the last bits, and a resumed run meets its sentences in other company.
        for batch in [[key] for key in new] if self.training else filter(None, [new]):
            rows = [torch.tensor(ids) for _, ids in batch]
            with torch.autocast(device.type, enabled=False):  # the cache outlives any autocast
                states = self.language_model(
                    input_ids=pad_sequence(rows, batch_first=True).to(device),
                    attention_mask=_unpadded(rows).to(device),
                ).last_hidden_state
            for key, row, state in zip(batch, rows, states.cpu(), strict=True):
                self._cache[key] = state[: len(row)].clone()
        for key in keys:
            self._cache.move_to_end(key)
        found = [self._cache[key] for key in keys]
        while len(self._cache) > CACHED_SENTENCES:
            self._cache.popitem(last=False)
        return found


def _unpadded(rows: list[Tensor]) -> Tensor:
    lengths = torch.tensor([len(row) for row in rows])
    return torch.arange(int(lengths.max())) < lengths[:, None]
