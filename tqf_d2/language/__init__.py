"""Sentences, before the network sees them."""
