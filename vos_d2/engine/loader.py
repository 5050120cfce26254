"""Data loaders. A training sample depends only on the seed and its position in the run."""

import signal
import sys
from collections.abc import Callable, Container, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import Any

import numpy as np
from detectron2.config import CfgNode
from detectron2.utils import comm
from torch.utils.data import DataLoader, Dataset

from ..errors import DamagedVideo, UserError

Clip = dict[str, Any]

MOST_ATTEMPTS = 20  # to find an intact video for one place in a batch


class _Clips(Dataset):
    def __init__(self, make: Callable[[int], Clip]) -> None:
        self.make = make

    def __getitem__(self, index: int) -> Clip | UserError:
        try:
            return self.make(index) | {"index": index}
        except UserError as error:
            return error  # raised in a worker, its message would come back inside a traceback


def _batches(
    make: Callable[[int], Clip], indices: Iterable[list[int]], workers: int, **options: Any
) -> Generator[list[Clip], None, None]:
    options |= {"batch_sampler": indices, "num_workers": workers, "collate_fn": list}
    if workers and sys.platform == "linux":
        # With Python 3.14's default, each worker imports everything again and copies the records.
        options["multiprocessing_context"] = "fork"
    for batch in DataLoader(_Clips(make), **options):
        for clip in batch:
            if isinstance(clip, UserError):
                raise clip
        yield batch


def _outlive_sigterm(worker: int) -> None:
    """A cluster signals every process of a job, and the trainer needs one more step to save."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)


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
    first_position: int = 0  # read when the first batch is drawn

    @classmethod
    def from_config(
        cls,
        cfg: CfgNode,
        records: Sequence[Any],
        mapper: Callable[[Any, np.random.Generator], Clip],
    ) -> "TrainLoader":
        seed = cfg.SEED if cfg.SEED >= 0 else int(comm.shared_random_seed())
        return cls(records, mapper, cfg.SOLVER.IMS_PER_BATCH, cfg.DATALOADER.NUM_WORKERS, seed)

    def sample(self, position: int) -> Clip:
        """With a "seed" for the model, and under "damaged" the videos that it had to pass over."""
        epoch, place = divmod(position, len(self.records))
        index = _permutation(len(self.records), self.seed, epoch)[place]
        rng = np.random.default_rng([self.seed, position, 1])
        damaged: dict[str, str] = {}
        for _ in range(MOST_ATTEMPTS):
            try:
                clip = self.mapper(self.records[index], rng)
                return clip | {"seed": int(rng.integers(2**63)), "damaged": damaged}
            except DamagedVideo as error:
                damaged[error.video] = last = str(error)
                index = rng.integers(len(self.records))
        raise UserError(f"{MOST_ATTEMPTS} training videos in a row are damaged. The last: {last}")

    @property
    def own_places(self) -> range:
        """This rank's, in a batch. With more ranks than clips, some have none."""
        return range(comm.get_rank(), self.batch_size, comm.get_world_size())

    def __iter__(self) -> Generator[list[Clip], None, None]:
        places = self.own_places or [0]
        starts = count(self.first_position, self.batch_size)
        indices = ([start + place for place in places] for start in starts)
        yield from _batches(self.sample, indices, self.workers, worker_init_fn=_outlive_sigterm)


@dataclass(frozen=True)
class EvalLoader:
    """This rank's share of the records that are not yet done, one at a time."""

    records: Sequence[Any]
    mapper: Callable[[Any], Clip]
    workers: int
    done: Container[int] = ()

    def sample(self, index: int) -> Clip:
        return self.mapper(self.records[index])

    def _share(self) -> list[int]:
        waiting = [index for index in range(len(self.records)) if index not in self.done]
        return np.array_split(np.array(waiting, int), comm.get_world_size())[
            comm.get_rank()
        ].tolist()

    def __len__(self) -> int:
        return len(self._share())

    def __iter__(self) -> Iterator[list[Clip]]:
        return _batches(self.sample, [[index] for index in self._share()], self.workers)
