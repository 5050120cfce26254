"""Search a folder of videos for a motion (Figure 2 of the paper)."""

from .library import Hit, MotionLibrary

__all__ = ["Hit", "MotionLibrary"]
