"""Score one dataset, in a way that survives being stopped."""

import hashlib
import json
import logging
import pickle
import re
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from detectron2.config import CfgNode
from detectron2.evaluation import inference_on_dataset
from detectron2.utils import comm
from torch import nn

from ..data.writing import atomic_file, file_name
from ..evaluation.evaluator import MASKS_FOLDER, RowEvaluator
from .checkpoint import weights_hash
from .loader import EvalLoader
from .stored_config import flatten

_NO_EFFECT_ON_SCORES = (
    "OUTPUT_DIR",
    "SOLVER.",
    "DATALOADER.",
    "DATASETS.",
    "MODEL.WEIGHTS",
    "FEATURE_STORE.",
)

logger = logging.getLogger(__name__)


def metrics_file(output_dir: str | Path, dataset: str) -> Path:
    """A dataset given by its path is escaped into a single folder name."""
    return Path(output_dir, "inference", file_name(dataset), "metrics.json")


def score_dataset(
    cfg: CfgNode, name: str, model: nn.Module, loader: EvalLoader, evaluator: RowEvaluator[Any]
) -> dict[str, Any]:
    path, weights = metrics_file(cfg.OUTPUT_DIR, name), weights_hash(model)
    settings = {k: v for k, v in flatten(cfg).items() if not k.startswith(_NO_EFFECT_ON_SCORES)}
    job = hashlib.sha256(pickle.dumps([weights, json.dumps(settings), loader.records]))
    unfinished = path.with_name(f"unfinished-{comm.all_gather(job.hexdigest()[:16])[0]}")
    done = evaluator.keep_journal(unfinished)
    if done:
        logger.info(f"{name}: {len(done)} of {len(loader.records)} were scored before it stopped.")
    results = inference_on_dataset(model, replace(loader, done=done), evaluator)
    if not comm.is_main_process():
        return results

    masks, scores = path.with_name(MASKS_FOLDER), results[evaluator.task]
    report = {"dataset": name, "protocol": evaluator.protocol, "weights_sha256": weights}
    for journal in unfinished.glob("*.jsonl"):  # first, so that it never outlives its masks
        journal.unlink()
    if (unfinished / MASKS_FOLDER).exists():
        shutil.rmtree(masks, ignore_errors=True)
        (unfinished / MASKS_FOLDER).rename(masks)
        logger.info(f"{name}: the masks are in {masks}")
    with atomic_file(path) as file:
        file.write(json.dumps(scores | report, indent=2).encode() + b"\n")
    shutil.rmtree(unfinished)
    logger.info(
        f"{name}: {headline(scores) or 'its true masks are withheld, so there is no score'}"
    )
    return results


def headline(scores: dict[str, float]) -> str:
    """Each score with its interval, if it has one. Those of single folds are left to the file.

    Detectron2's own table drops names that hold a hyphen, such as N-Acc.
    """
    return ", ".join(
        f"{name} {value:.1f}" + (f" ± {scores[ci]:.1f}" if (ci := f"{name} ci95") in scores else "")
        for name, value in scores.items()
        if not re.search(r" (ci95|fold \d+)$", name)
    )
