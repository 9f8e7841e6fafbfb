"""A tool and a sandbox for the OpenAI Agents SDK. See docs/integrations/openai-agents.md."""

from importgate._for_models import needs_extra

with needs_extra("openai-agents"):
    from importgate.openai_agents._client import GateSandboxClient
    from importgate.openai_agents._tool import GateCodeTool

__all__ = ["GateCodeTool", "GateSandboxClient"]
