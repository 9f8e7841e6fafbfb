"""A smolagents executor that runs code in a gate's session. See docs/integrations/smolagents.md."""

from importgate._for_models import needs_extra

with needs_extra("smolagents"):
    from importgate.smolagents._executor import GateExecutor

__all__ = ["GateExecutor"]
