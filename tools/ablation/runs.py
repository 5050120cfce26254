"""Train and score each row with each seed, and tabulate the scores."""

import argparse
import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev

from detectron2.config import CfgNode
from detectron2.utils.env import seed_all_rng
from vos_tools.architectures import find_trainer

from vos_d2.config import read_config_file
from vos_d2.engine.scoring import metrics_file
from vos_d2.engine.setup import set_up_run
from vos_d2.engine.stored_config import flatten
from vos_d2.modeling.cache import FeatureCache

from .sharing import sharing_trainer
from .studies import Study

SHARED_MEGABYTES = 6144

logger = logging.getLogger("vos_d2.ablation")  # the name that commands print


@dataclass(frozen=True)
class Runs:
    study: Study
    folder: Path
    settings: Sequence[str]  # KEY VALUE pairs, for every row

    def config(self, **own: object) -> CfgNode:
        settings = [*self.settings, *(str(part) for item in own.items() for part in item)]
        return find_trainer(self.study.config).load_config(self.study.config, settings)

    def run_config(self, row: str, seed: int) -> CfgNode:
        folder = self.folder / row / str(seed)
        return self.config(**self.study.rows[row], SEED=seed, OUTPUT_DIR=folder)

    def scores(self, row: str, seed: int) -> dict[str, float] | None:
        """None unless that run has finished, and with these settings."""
        cfg = self.run_config(row, seed)
        path = metrics_file(cfg.OUTPUT_DIR, cfg.DATASETS.TEST[0])
        if not path.exists():
            return None
        stored = flatten(read_config_file(Path(cfg.OUTPUT_DIR, "config.yaml")))
        changed = {key for key, value in flatten(cfg).items() if stored.get(key, value) != value}
        return None if changed - {"OUTPUT_DIR"} else json.loads(path.read_text())

    def finish(self, rows: Sequence[str], seeds: Sequence[int]) -> None:
        arguments = argparse.Namespace(eval_only=False, rows=rows, seeds=seeds)
        set_up_run(self.config(OUTPUT_DIR=self.folder), arguments)
        for seed in seeds:
            cache = FeatureCache(SHARED_MEGABYTES, evict=False)
            kind = sharing_trainer(find_trainer(self.study.config), self.study, cache)
            for row in (row for row in rows if self.scores(row, seed) is None):
                logger.info(f"Training {row} with seed {seed}")
                cfg = self.run_config(row, seed)
                Path(cfg.OUTPUT_DIR).mkdir(parents=True, exist_ok=True)
                seed_all_rng(seed)
                kind(cfg).train()
            cache.clear()  # reference cycles would keep it alive through the next seed

    def table(self, rows: Sequence[str], seeds: Sequence[int]) -> str:
        """In Markdown: each score's mean over the seeds, and its standard deviation."""
        names = self.study.scores
        lines = [["Row", *names], ["---"] * (1 + len(names))]
        for row in rows:
            runs = [scores for seed in seeds if (scores := self.scores(row, seed))]
            lines.append([f"`{row}`", *(_spread([r[n] for r in runs if n in r]) for n in names)])
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _spread(values: list[float]) -> str:
    mean = f"{fmean(values):.1f}" if values else ""
    return f"{mean} ± {stdev(values):.1f}" if len(values) > 1 else mean
