"""DMA, the Decoupled Motion-Appearance network: segment whatever moves like an example."""

from typing import TYPE_CHECKING

from vos_d2.lazy import import_on_use

if TYPE_CHECKING:
    from .config import add_dma_config

__all__ = ["add_dma_config"]
__getattr__ = import_on_use(__name__, add_dma_config=".config")
