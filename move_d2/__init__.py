"""DMA, the Decoupled Motion-Appearance network: segment whatever moves like an example."""

from typing import TYPE_CHECKING

from vos_d2.lazy import import_on_use

if TYPE_CHECKING:
    from .config import add_dma_config
    from .data.marks import Box, Click
    from .predictor import DMAPredictor
    from .search import MotionLibrary

__all__ = ["Box", "Click", "DMAPredictor", "MotionLibrary", "add_dma_config"]
__getattr__ = import_on_use(
    __name__,
    Box=".data.marks",
    Click=".data.marks",
    DMAPredictor=".predictor",
    MotionLibrary=".search",
    add_dma_config=".config",
)
