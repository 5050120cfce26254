"""The parts of `benchmark.py`. Its GPU cases need neither Detectron2 nor spaCy."""
