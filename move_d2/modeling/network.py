"""The network of Figure 3."""

from dataclasses import dataclass

from torch import Tensor, nn
from torch.nn import functional as F

from vos_d2.modeling.frames import MASK_STRIDE, pad_frames

from .encoder import ClipEncoder, ClipFeatures
from .mask_decoder import MaskDecoder
from .matching import MatchingScore
from .proposals import ProposalGenerator
from .prototypes import PrototypeExtractor, Prototypes
from .transformer import PrototypeAttention


@dataclass(frozen=True)
class Query:
    """All that can be known of query clips without a support."""

    clips: ClipFeatures
    proposals: Tensor  # logits [V, T, h, w]
    prototypes: Prototypes  # [V, 1, ...], under the proposals


@dataclass(frozen=True)
class Prediction:
    masks: Tensor  # logits [V, N, T, h, w]
    matches: Tensor  # logits [V, N]


def mask_cells(masks: Tensor) -> Tensor:
    """[..., T, height, width] -> the share of each stride-4 cell that the masks cover."""
    cells = F.avg_pool2d(pad_frames(masks.flatten(0, -3).float()), MASK_STRIDE)
    return cells.unflatten(0, masks.shape[:-2])


class MotionAppearanceNetwork(nn.Module):
    """1. Encode each clip, query or support, on its own.
    2. Pool prototypes under the supports' masks, and under the query's proposal.
    3. For all ways at once, mix the two sets of prototypes and decode a mask.
    4. Score how well each way matches.
    """

    def __init__(
        self,
        *,
        encoder: ClipEncoder,
        proposal_generator: ProposalGenerator,
        prototypes: PrototypeExtractor,
        prototype_attention: PrototypeAttention,
        mask_decoder: MaskDecoder,
        matching_score: MatchingScore,
        rescore: bool,
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.proposal_generator = proposal_generator
        self.prototypes = prototypes
        self.prototype_attention = prototype_attention
        self.mask_decoder = mask_decoder
        self.matching_score = matching_score
        self.rescore = rescore

    def prepare_query(self, clips: ClipFeatures) -> Query:
        proposals = self.proposal_generator(clips.levels)
        return Query(clips, proposals, self.prototypes(clips, _as_regions(proposals[:, None])))

    def forward(self, query: Query, ways: Prototypes) -> Prediction:
        """ways: [V, N, ...], each the mean over its shots."""
        mixed = self.prototype_attention(query.prototypes.dma, ways.dma)
        masks = self.mask_decoder(query.clips, mixed, ways.course)
        found = (
            self.prototypes(query.clips, _as_regions(masks)) if self.rescore else query.prototypes
        )
        return Prediction(masks, self.matching_score(found, ways))


def _as_regions(logits: Tensor) -> Tensor:
    # Detached, or the score would learn to spoil masks that it dislikes.
    return logits.detach().float().sigmoid()
