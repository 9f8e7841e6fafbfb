"""A smolagents executor that runs code in a gate's session. docs/smolagents.md is its manual."""

from importgate._for_models import needs_extra

with needs_extra("smolagents"):
    from importgate.smolagents._executor import GateExecutor

__all__ = ["GateExecutor"]
