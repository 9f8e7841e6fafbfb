"""Scripts over a Ray cluster, with a gate on each node. See docs/integrations/ray.md."""

from importgate._for_models import needs_extra

with needs_extra("ray"):
    from importgate.ray._gate import RayGate
    from importgate.ray._script import Batch, Script

__all__ = ["Batch", "RayGate", "Script"]
