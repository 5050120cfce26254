from typing import Any

from vos_d2.evaluation.evaluator import MASKS_FOLDER, RowEvaluator

from .predictions import save_predictions


class ReferringEvaluator[Row](RowEvaluator[Row]):
    """Also saves the masks: if asked to, or if there is nothing to score them against."""

    task = "referring"

    def __init__(self, save_masks: bool = False) -> None:
        super().__init__()
        self.save_masks = save_masks

    def process(self, inputs: list[dict[str, Any]], outputs: list[Any]) -> None:
        for clip, results in zip(inputs, outputs, strict=True):
            if self.journal and (self.save_masks or clip["record"]["annotation"] is None):
                save_predictions(self.journal.with_name(MASKS_FOLDER), clip["record"], results)
        super().process(inputs, outputs)
