"""Turn a user's videos, masks and table of labels into a dataset."""

from .layouts import import_dataset

__all__ = ["import_dataset"]
