"""TQF, the Triple Query Former: segment what a sentence describes."""

from typing import TYPE_CHECKING

from vos_d2.lazy import import_on_use

if TYPE_CHECKING:
    from .config import add_tqf_config
    from .language.split import split_expression
    from .predictor import TQFPredictor

__all__ = ["TQFPredictor", "add_tqf_config", "split_expression"]
__getattr__ = import_on_use(
    __name__,
    TQFPredictor=".predictor",
    add_tqf_config=".config",
    split_expression=".language.split",
)
