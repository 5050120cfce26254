"""The MOVE paper's Figure 5: do prototypes gather by their object's looks, or by its motion?"""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from detectron2.config import CfgNode
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import TSNE

from move_d2.trainer import DMATrainer
from vos_d2.data.writing import atomic_file
from vos_d2.engine.checkpoint import last_checkpoint
from vos_d2.modeling.cache import FeatureCache

MARKERS = "os^PX*"  # one for each motion that is drawn


def plot_prototypes(runs: dict[str, CfgNode], path: Path) -> None:
    """A panel for each run, of its test episodes' supports."""
    figure = Figure((4.2 * len(runs) + 1.8, 4.4), layout="constrained")
    panels = figure.subplots(1, len(runs), squeeze=False)[0]
    for axes, (row, cfg) in zip(panels, runs.items(), strict=True):
        prototypes, colours, motions = _prototypes(cfg)
        points = TSNE(perplexity=min(15, len(motions) / 2), random_state=0).fit_transform(
            prototypes
        )
        markers = dict(zip(sorted(set(motions)), MARKERS, strict=False))
        for motion, marker in markers.items():
            own = motions == motion
            axes.scatter(*points[own].T, c=colours[own], marker=marker, edgecolors="k", lw=0.4)
        same = [f"{neighbour_agreement(prototypes, labels):.0%}" for labels in (motions, colours)]
        axes.set(xticks=[], yticks=[], title=row)
        axes.set_xlabel("Nearest neighbour: same motion {}, same colour {}".format(*same), size=9)
    keys = [Line2D([], [], color="grey", ls="", marker=m, label=n) for n, m in markers.items()]
    figure.legend(handles=keys, loc="outside right center", frameon=False, fontsize=8)
    with atomic_file(path) as file:
        figure.savefig(file, format="png", dpi=90)


def neighbour_agreement(points: np.ndarray, labels: np.ndarray) -> float:
    distances = squareform(pdist(points))
    np.fill_diagonal(distances, np.inf)
    return float(np.mean(labels[distances.argmin(1)] == labels))


@torch.no_grad()
def _prototypes(cfg: CfgNode) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """P_dma of each support, with its object's colour and its motion."""
    model: Any = DMATrainer.load_model(cfg, str(last_checkpoint(cfg.OUTPUT_DIR)))
    loader, found = DMATrainer.build_test_loader(cfg, cfg.DATASETS.TEST[0]), {}
    motions = sorted({way.action for trial in loader.records for way in trial.episode.ways})
    drawn = motions[:: max(1, len(motions) // len(MARKERS))][: len(MARKERS)]
    for [clip] in loader:
        for way, [example, *_] in zip(clip["trial"].episode.ways, clip["ways"], strict=True):
            if way.action in drawn and example.key not in found:
                prototypes = model.segmenter.describe([[example]], FeatureCache(0))
                colour, _ = way.shots[0].video.actions[way.action][0].category.split()
                found[example.key] = prototypes.dma.flatten().cpu().numpy(), colour, way.action
    prototypes, colours, actions = map(np.array, zip(*found.values(), strict=True))
    return prototypes, colours, actions
