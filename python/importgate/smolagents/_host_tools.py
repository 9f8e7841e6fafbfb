"""An agent's tools and managed agents as host functions."""

from __future__ import annotations

import hashlib
import io
from collections.abc import Callable, Mapping
from typing import Any

from PIL import Image
from smolagents import Tool
from smolagents.agent_types import AgentType

from importgate._functions import Functions, fixed_functions
from importgate._script_tools import Signature, plain_value

_PNG_MODES = ("1", "L", "LA", "I;16", "P", "RGB", "RGBA")


class HostTools:
    """An image crosses as the bytes of a PNG, and is an image again when it comes back."""

    def __init__(self) -> None:
        self.functions: Functions = {}
        self._image_digests: set[bytes] = set()

    def replace(self, tools: Mapping[str, Any]) -> None:
        # The agent's prompt has these names, so one that cannot be a function's is an error.
        self.functions = fixed_functions(
            {name: self._function(name, tool) for name, tool in tools.items()}
        )

    def with_images(self, value: Any) -> Any:
        """Each image that a tool made is an image again. Other bytes are not parsed."""
        if isinstance(value, bytes) and hashlib.sha256(value).digest() in self._image_digests:
            return Image.open(io.BytesIO(value))
        return _map(self.with_images, value)

    def _function(self, name: str, tool: Any) -> Callable[..., object]:
        inputs = tool.inputs
        # None is marked as required: an MCP tool's inputs do not say which are.
        signature = Signature(name, "", {"properties": inputs})

        def function(*args: Any, **kwargs: object) -> object:
            # smolagents' own shorthand, which it does not offer for managed agents.
            only = args[0] if len(args) == 1 and not kwargs else None
            if isinstance(only, dict) and isinstance(tool, Tool) and only.keys() <= inputs.keys():
                args, kwargs = (), only
            # Only its inputs get through, and so not `max_steps` or `sanitize_inputs_outputs`.
            arguments = self.with_images(signature.bind(args, kwargs))
            for key, value in arguments.items():
                if inputs[key]["type"] == "image" and isinstance(value, bytes):
                    arguments[key] = Image.open(io.BytesIO(value), formats=("PNG", "JPEG"))
            return plain_value(name, self._without_images(tool(**arguments)))

        return function

    def _without_images(self, value: Any) -> Any:
        if isinstance(value, AgentType):
            value = value.to_raw()
        if not isinstance(value, Image.Image):
            return _map(self._without_images, value)
        png = io.BytesIO()
        (value if value.mode in _PNG_MODES else value.convert("RGB")).save(png, "PNG")
        self._image_digests.add(hashlib.sha256(png.getvalue()).digest())
        return png.getvalue()


def _map(change: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: change(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [change(item) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return value
