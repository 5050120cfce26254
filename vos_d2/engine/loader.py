"""Data loaders. A training sample depends only on the seed and its position in the run."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import Any

import numpy as np
from detectron2.config import CfgNode
from detectron2.data.samplers import InferenceSampler
from detectron2.utils import comm
from torch.utils.data import DataLoader, Dataset

from ..errors import UserError

Clip = dict[str, Any]


class _Clips(Dataset):
    def __init__(self, make: Callable[[int], Clip]) -> None:
        self.make = make

    def __getitem__(self, index: int) -> Clip | UserError:
        try:
            return self.make(index)
        except UserError as error:
            return error  # raised in a worker, its message would come back inside a traceback


def _batches(
    make: Callable[[int], Clip], indices: Iterable[list[int]], workers: int
) -> Iterator[list[Clip]]:
    loader = DataLoader(_Clips(make), batch_sampler=indices, num_workers=workers, collate_fn=list)
    for batch in loader:
        for clip in batch:
            if isinstance(clip, UserError):
                raise clip
        yield batch


@lru_cache(maxsize=2)
def _permutation(length: int, seed: int, epoch: int) -> np.ndarray:
    return np.random.default_rng([seed, epoch, 0]).permutation(length)


@dataclass
class TrainLoader:
    """Endless batches. An epoch visits each entry of `records` once, in random order."""

    records: Sequence[Any]
    mapper: Callable[[Any, np.random.Generator], Clip]
    batch_size: int  # over all ranks
    workers: int
    seed: int
    first_iteration: int = 0  # read when the first batch is drawn

    @classmethod
    def from_config(
        cls,
        cfg: CfgNode,
        records: Sequence[Any],
        mapper: Callable[[Any, np.random.Generator], Clip],
    ) -> "TrainLoader":
        seed = cfg.SEED if cfg.SEED >= 0 else int(comm.shared_random_seed())
        return cls(records, mapper, cfg.SOLVER.IMS_PER_BATCH, cfg.DATALOADER.NUM_WORKERS, seed)

    def __post_init__(self) -> None:
        if self.batch_size < 1 or self.batch_size % comm.get_world_size():
            raise UserError(
                f"SOLVER.IMS_PER_BATCH is {self.batch_size}. Make it a multiple of the number of "
                f"processes, {comm.get_world_size()}."
            )

    def sample(self, position: int) -> Clip:
        epoch, place = divmod(position, len(self.records))
        record = self.records[_permutation(len(self.records), self.seed, epoch)[place]]
        return self.mapper(record, np.random.default_rng([self.seed, position, 1]))

    def __iter__(self) -> Iterator[list[Clip]]:
        own = range(comm.get_rank(), self.batch_size, comm.get_world_size())
        indices = (
            [step * self.batch_size + i for i in own] for step in count(self.first_iteration)
        )
        yield from _batches(self.sample, indices, self.workers)


@dataclass(frozen=True)
class EvalLoader:
    """This rank's share of the records, one at a time."""

    records: Sequence[Any]
    mapper: Callable[[Any], Clip]
    workers: int

    def sample(self, index: int) -> Clip:
        return self.mapper(self.records[index])

    def __len__(self) -> int:
        return len(InferenceSampler(len(self.records)))

    def __iter__(self) -> Iterator[list[Clip]]:
        indices = [[index] for index in InferenceSampler(len(self.records))]
        return _batches(self.sample, indices, self.workers)
