"""Read a pickle as data. Python's own loader would run whatever code the file names."""

import pickle
from pathlib import Path
from typing import Any

from ..errors import UserError

_ALLOWED = {
    ("_codecs", "encode"),
    ("collections", "OrderedDict"),
    ("numpy", "dtype"),
    ("numpy", "ndarray"),
    ("numpy._core.multiarray", "_reconstruct"),
    ("numpy._core.multiarray", "scalar"),
    ("numpy._core.numeric", "_frombuffer"),
}


class _DataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module.replace("numpy.core", "numpy._core"), name) not in _ALLOWED:
            raise pickle.UnpicklingError(f"it would call {module}.{name}")
        return super().find_class(module.replace("numpy.core", "numpy._core"), name)


def read_pickle(path: str | Path) -> Any:
    """Containers, numbers, text and NumPy arrays, also as Python 2 wrote them."""
    try:
        with Path(path).open("rb") as file:
            return _DataUnpickler(file, encoding="latin1").load()
    except Exception as error:  # damaged bytes can raise nearly anything
        raise UserError(f"Cannot read {path} as plain data: {error}. Download it again.") from error
