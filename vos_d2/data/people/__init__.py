"""Datasets composed from JHMDB's clips, in which a prompt has to pick its person."""

from .dataset import PEOPLE_SPLITS, ensure_people_split

__all__ = ["PEOPLE_SPLITS", "ensure_people_split"]
