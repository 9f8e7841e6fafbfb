"""A LangChain model that gives the replies that a test wrote."""

from langchain_core.language_models import GenericFakeChatModel

QUESTION = {"messages": [("user", "Compute")]}


class ScriptedModel(GenericFakeChatModel):
    def bind_tools(self, tools, **_):
        return self
