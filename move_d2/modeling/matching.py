"""The matching score (eq. 6)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .courses import PATH_WIDTH
from .prototypes import Prototypes

SHARPNESS = 10  # a cosine's range is too narrow for a logit
CLS_SHARE = 0.15  # beside signatures, which little data cannot overfit as it can the [CLS] token


class MatchingScore(nn.Module):
    """The logit that two regions move alike: the soft minimum of up to three opinions."""

    def __init__(self, *, aligned: bool, paths: bool, signatures: bool = False) -> None:
        super().__init__()
        self.aligned = aligned
        self.signatures = signatures
        self.path_metric = nn.Parameter(0.3 * torch.eye(PATH_WIDTH)) if paths else None
        count = 1 + aligned + paths
        self.log_scales = nn.Parameter(torch.zeros(count))
        self.thresholds = nn.Parameter(
            torch.tensor([0.2 if signatures else 0.65] + [0.65] * (count - 1))
        )

    def opinions(self, first: Prototypes, second: Prototypes) -> Tensor:
        """Logits [..., up to 3]. The leading dimensions of the two broadcast."""
        first, second = first.map(Tensor.float), second.map(Tensor.float)  # 0 / 0 in float16
        similarities = [F.cosine_similarity(first.cls, second.cls, -1)]
        if self.signatures:
            similarities = [
                (first.signature * second.signature).sum(-1) + CLS_SHARE * similarities[0]
            ]
        if self.aligned:
            similarities.append(F.cosine_similarity(first.course, second.course, -1).mean(-1))
        if self.path_metric is not None:
            gaps = (first.path - second.path) @ self.path_metric
            similarities.append(1 - torch.linalg.vector_norm(gaps, dim=-1).mean(-1))
        margins = torch.stack([each.float() for each in similarities], -1) - self.thresholds
        return SHARPNESS * self.log_scales.exp() * margins

    def forward(self, first: Prototypes, second: Prototypes) -> Tensor:
        return -(-self.opinions(first, second)).logsumexp(-1)
