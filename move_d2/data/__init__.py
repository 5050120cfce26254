"""Readers, episodes and the mapper."""
