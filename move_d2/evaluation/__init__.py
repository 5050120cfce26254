from .evaluator import EpisodeEvaluator

__all__ = ["EpisodeEvaluator"]
