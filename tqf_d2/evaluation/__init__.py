from .j_and_f import JAndFEvaluator
from .ranked_iou import RankedIoUEvaluator

# By a dataset's `evaluator_type`.
EVALUATORS = {"j_and_f": JAndFEvaluator, "ranked_iou": RankedIoUEvaluator}

__all__ = ["EVALUATORS", "JAndFEvaluator", "RankedIoUEvaluator"]
