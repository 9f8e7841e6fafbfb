"""A toolset and a workspace for Pydantic AI. docs/integrations/pydantic-ai.md is their manual."""

from importgate._for_models import needs_extra

with needs_extra("pydantic-ai"):
    from importgate.pydantic_ai._toolset import GateToolset
    from importgate.pydantic_ai._workspace import GateWorkspace, GateWorkspaceBackend

__all__ = ["GateToolset", "GateWorkspace", "GateWorkspaceBackend"]
