"""Short training runs that leave out one part each. `tools/ablate.py` is their command."""
