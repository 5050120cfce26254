"""`shapes`: generated videos in which look-alikes differ only in motion or in their neighbours."""

from .dataset import SPLITS, Split, ensure_split, write_split

__all__ = ["SPLITS", "Split", "ensure_split", "write_split"]
