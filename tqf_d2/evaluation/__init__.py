from typing import Any

from .davis import DavisEvaluator
from .j_and_f import JAndFEvaluator
from .ranked_iou import RankedIoUEvaluator

# By a dataset's `evaluator_type`.
EVALUATORS: dict[str, Any] = {
    "j_and_f": JAndFEvaluator,
    "ranked_iou": RankedIoUEvaluator,
    "davis": DavisEvaluator,
}

__all__ = ["EVALUATORS", "DavisEvaluator", "JAndFEvaluator", "RankedIoUEvaluator"]
