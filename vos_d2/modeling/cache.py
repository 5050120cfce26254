"""Features that are worth keeping between prompts, up to a bound in bytes."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import is_dataclass
from typing import Any

from torch import Tensor


class FeatureCache:
    def __init__(self, megabytes: float, evict: bool = True) -> None:
        """evict: make room by dropping the least recently used.

        A video that is read from start to end again and again is better off keeping its start.
        """
        self.room = self.budget = int(megabytes * 2**20)
        self.evict = evict
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()

    def get[T](self, key: Hashable | None, make: Callable[[], T]) -> T:
        """With no key, nothing is kept."""
        if key in self._entries:
            self._entries.move_to_end(key)
            return self._entries[key][0]
        value = make()
        if key is None or not self.budget:
            return value
        storages = (tensor.untyped_storage() for tensor in _tensors(value))
        size = sum({storage.data_ptr(): storage.nbytes() for storage in storages}.values())
        while self.evict and self.room < size <= self.budget:
            self.room += self._entries.popitem(last=False)[1][1]
        if size <= self.room:
            self._entries[key], self.room = (value, size), self.room - size
        return value

    def clear(self) -> None:
        self._entries.clear()
        self.room = self.budget


def _tensors(value: Any) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif is_dataclass(value) or isinstance(value, dict):
        yield from _tensors([*(value if isinstance(value, dict) else vars(value)).values()])
    elif isinstance(value, list | tuple):
        for part in value:
            yield from _tensors(part)
