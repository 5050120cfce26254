"""Frames, masks, clip augmentation and the generated dataset."""
