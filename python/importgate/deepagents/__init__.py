"""A code tool and a sandbox for deepagents. docs/integrations/deepagents.md is their manual."""

from importgate._for_models import needs_extra

with needs_extra("deepagents"):
    from importgate.deepagents._sandbox import GateSandbox
    from importgate.deepagents._tool import GateCodeTool

__all__ = ["GateCodeTool", "GateSandbox"]
