from .region_boundary import j_and_f

__all__ = ["j_and_f"]
