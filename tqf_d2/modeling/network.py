"""The Triple Query Former's network, in plain PyTorch."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from vos_d2.modeling.frames import MASK_STRIDE
from vos_d2.modeling.layers import sample_points

from .criterion import Outputs
from .encoder import VideoEncoder, VideoFeatures
from .frame_decoder import FrameDecoder, FrameMemory, FramePrediction
from .geometry import coarse_masks, measure_masks
from .head import Candidates
from .inter_frame import InterFrameAggregation
from .intra_frame import IntraFrameAggregation
from .linking import Objects
from .looks import PooledLooks
from .queries import AppearanceQueries, InterFrameQueries, IntraFrameQueries
from .text import TextEncoder, TextFeatures, TokenizedExpression
from .tracker import GridTracker, PointTracks
from .tracks import TrackGrid, TrackSelector


class TripleQueryFormer(nn.Module):
    """
    1. Encode the frames and track a grid of points, once for all sentences.
    2. Segment each frame with appearance queries, and relate its objects with intra-frame queries.
    3. Link the objects through time, and let inter-frame queries choose among them.
    """

    def __init__(
        self,
        *,
        encoder: VideoEncoder,
        text_encoder: TextEncoder,
        tracker: GridTracker | None,
        track_selector: TrackSelector | None,
        appearance_queries: AppearanceQueries,
        intra_frame_queries: IntraFrameQueries | None,
        inter_frame_queries: InterFrameQueries,
        frame_decoder: FrameDecoder,
        looks: PooledLooks | None,
        intra_frame: IntraFrameAggregation | None,
        inter_frame: InterFrameAggregation,
        head: nn.Module,
        frame_head: nn.Module | None,
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.text_encoder = text_encoder
        self.tracker = tracker
        self.track_selector = track_selector
        self.appearance_queries = appearance_queries
        self.intra_frame_queries = intra_frame_queries
        self.inter_frame_queries = inter_frame_queries
        self.frame_decoder = frame_decoder
        self.looks = looks
        self.intra_frame = intra_frame
        self.inter_frame = inter_frame
        self.head = head
        self.frame_head = frame_head

    def forward(
        self, frames: Tensor, times: Tensor, expressions: list[TokenizedExpression]
    ) -> Outputs:
        """A short clip in one pass. frames: uint8 RGB [T, 3, height, width]. times: [T], 0 to 1."""
        video = self.encoder(frames)
        points = self.tracker(frames) if self.tracker else None
        text = self.text_encoder(expressions)  # eq. 1
        objects, predictions = self.find_objects(video, self.frame_decoder.remember(video), text)
        grid = _track_grid(points, video.pixels.split(1)) if points else None
        candidates, trajectories, similarity = self.choose(objects, grid, text, times)
        references = None if self.frame_head is None else self.frame_head(objects.tokens)[..., 0]
        return Outputs(
            video.pixels, predictions, references, points, similarity, trajectories, candidates
        )

    def find_objects(
        self, video: VideoFeatures, memory: FrameMemory, text: TextFeatures
    ) -> tuple[Objects, list[FramePrediction]]:
        """Everything that happens within single frames."""
        decoded = self.frame_decoder(self.appearance_queries(video, text), memory)  # eq. 2-4
        last = decoded.predictions[-1]
        masks = coarse_masks(last.mask_embeddings, video.pixels)
        layout, tokens = measure_masks(masks), decoded.tokens
        if self.looks is not None:
            tokens = tokens + self.looks(masks, layout.boxes, video)
        related = tokens
        if self.intra_frame and self.intra_frame_queries:
            queries = self.intra_frame_queries(text)  # eq. 5
            related = self.intra_frame(tokens, layout, queries, text)  # eq. 9-12
        confidence = last.logits.detach().float().sigmoid()
        objects = Objects(related, tokens, last.mask_embeddings, layout.boxes, confidence)
        return objects, decoded.predictions

    def choose(
        self, objects: Objects, grid: TrackGrid | None, text: TextFeatures, times: Tensor
    ) -> tuple[Candidates, Tensor, Tensor | None]:
        """Everything across frames. Also gives the linked tokens and the tracks' similarity."""
        tracks = self.track_selector(grid, text, times) if self.track_selector else None
        queries = self.inter_frame_queries(tracks, text)  # eq. 6-8
        trajectories = self.inter_frame(objects, queries, times)  # eq. 13-15
        return self.head(trajectories), trajectories.tokens, tracks.similarity if tracks else None

    def encode(self, frames: Tensor) -> tuple[VideoFeatures, FrameMemory]:
        """All that happens to frames before a sentence enters."""
        video = self.encoder(frames)
        return video, self.frame_decoder.remember(video)

    @torch.no_grad()
    def infer(
        self,
        frames: Tensor,
        texts: list[TextFeatures],
        frames_per_pass: int,
        remember: Callable[[Hashable, Callable[[], Any]], Any] = lambda key, make: make(),
    ) -> tuple[list[Candidates], list[Tensor]]:
        """`forward` in passes: each text's candidates, and each frame's pixel features.

        remember: may return what it was given under that key for these frames before.
        """
        found: list[list[Objects]] = [[] for _ in texts]
        pixels: list[Tensor] = []
        for number, chunk in enumerate(frames.split(frames_per_pass)):
            video, memory = remember(number, partial(self.encode, chunk))
            for text, parts in zip(texts, found, strict=True):
                parts.append(self.find_objects(video, memory, text)[0])
            pixels += video.pixels.split(1)

        tracker, times = self.tracker, torch.linspace(0, 1, len(frames), device=frames.device)
        grid = remember("grid", lambda: _track_grid(tracker(frames), pixels)) if tracker else None
        candidates = [
            self.choose(Objects.join(parts), grid, text, times)[0]
            for text, parts in zip(texts, found, strict=True)
        ]
        return candidates, [frame[0] for frame in pixels]


def _track_grid(tracks: PointTracks, pixels: Sequence[Tensor]) -> TrackGrid:
    """pixels: per frame, [1, C, h, w]."""
    height, width = (MASK_STRIDE * side for side in pixels[0].shape[-2:])
    points = tracks.points / tracks.points.new_tensor([width, height])
    features = [sample_points(maps, points[None, :, t])[0].T for t, maps in enumerate(pixels)]
    return TrackGrid(tracks.points / min(height, width), tracks.visible, torch.stack(features, 1))
