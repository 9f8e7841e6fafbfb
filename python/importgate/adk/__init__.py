"""Gated execution for Google's Agent Development Kit. docs/integrations/adk.md is its manual."""

from importgate._for_models import needs_extra

with needs_extra("adk"):
    from importgate._gate_faults import GateRunError
    from importgate.adk._environment import GateEnvironment, GateExecutionResult
    from importgate.adk._executor import GateCodeExecutor
    from importgate.adk._plugin import GatePlugin
    from importgate.adk._tools import gate_tools

__all__ = [
    "GateCodeExecutor",
    "GateEnvironment",
    "GateExecutionResult",
    "GatePlugin",
    "GateRunError",
    "gate_tools",
]
