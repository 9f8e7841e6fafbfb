"""A framework's tool as a script's function: its name, signature, arguments and value."""

from __future__ import annotations

import json
import keyword
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum
from typing import Any

from importgate._functions import is_function_name

Schema = Mapping[str, Any]

_PREAMBLE = (
    "The code can call these functions, which are already defined and run outside the sandbox. "
    "Arguments and values are plain data, and a failure raises an exception."
)
_IN_JAVASCRIPT = " In JavaScript they are async, and take only positional arguments."
_TYPES = {
    "array": "list",
    "boolean": "bool",
    "integer": "int",
    "null": "None",
    "number": "float",
    "object": "dict",
    "string": "str",
}


class EndsAgentRun(BaseException):
    """Carries an error that would end the agent's run if the model had made the call.

    It is no Exception, so it stops the script, which could otherwise catch it and go on.
    """

    def __init__(self, error: Exception) -> None:
        self.error = error


class Signature:
    """One order of parameters, for the prompt and for a script's calls."""

    def __init__(
        self, tool_name: str, description: str, arguments: Schema, returns: Schema | None = None
    ) -> None:
        """`arguments` is the JSON Schema that a model would get: it has no injected parameter."""
        self.tool_name = tool_name
        self.name = python_name(tool_name)
        if not is_function_name(self.name):
            raise ValueError(f"the tool {tool_name!r} needs a shorter name to be a function")
        self._description = description
        self._arguments = arguments
        self._returns = returns
        self._required = set(arguments.get("required") or ())
        keys = sorted(arguments.get("properties") or (), key=lambda key: key not in self._required)
        self._keys = _by_python_name(keys, f"{tool_name}'s parameters")
        self._takes_more = bool(arguments.get("additionalProperties"))

    def bind(self, args: Sequence[object], kwargs: Mapping[str, object]) -> dict[str, Any]:
        """The arguments by the tool's own names. The framework is left to check their values."""
        if len(args) > len(self._keys):
            raise TypeError(
                f"{self.name}() takes at most {len(self._keys)} positional arguments, "
                f"not {len(args)}"
            )
        bound = dict(zip(self._keys.values(), args, strict=False))
        for name, value in kwargs.items():
            key = self._keys.get(name, name)
            if key not in self._keys.values() and not self._takes_more:
                raise TypeError(f"{self.name}() got an unexpected keyword argument {name!r}")
            if key in bound:
                raise TypeError(f"{self.name}() got multiple values for argument {name!r}")
            bound[key] = value
        missing = [name for name, key in self._keys.items() if key in self._required - set(bound)]
        if missing:
            raise TypeError(f"{self.name}() is missing required arguments: {', '.join(missing)}")
        return bound

    def __str__(self) -> str:
        parameters, notes = [], [self._description.strip()]
        for name, key in self._keys.items():
            schema = _as_schema(self._arguments["properties"][key])
            default = repr(schema["default"]) if "default" in schema else "..."
            ending = "" if key in self._required else f" = {default}"
            parameters.append(f"{name}: {_annotation(schema)}{ending}")
            notes += _notes(name, schema)
        if self._takes_more:
            parameters.append("**others")
        arrow = ""
        if self._returns:
            arrow = f" -> {_annotation(self._returns)}"
            notes += _notes("Returns", self._returns)
        for name in "$defs", "definitions":
            if name in self._arguments:
                notes.append(f"{name}: {_compact(self._arguments[name])}")
        docstring = '"""' + "\n".join(filter(None, notes)) + '"""'
        head = f"def {self.name}({', '.join(parameters)}){arrow}:"
        return f"{head}\n{textwrap.indent(docstring, '    ')}"


def python_name(name: str) -> str:
    """Depends on nothing but the name, so that adding a tool renames no other."""
    name = re.sub(r"^_{2,}", "_", re.sub(r"[^A-Za-z0-9_]", "_", name))
    if not name or name[0].isdigit():
        return f"_{name}"
    return f"{name}_" if keyword.iskeyword(name) else name


def expect_no_clash(signatures: Iterable[Signature]) -> list[Signature]:
    checked = list(signatures)
    _by_python_name((each.tool_name for each in checked), "the tools")
    return checked


def _by_python_name(names: Iterable[str], what: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for given in names:
        if (name := python_name(given)) in found:
            raise ValueError(
                f"{what} {found[name]!r} and {given!r} would both be {name} in a script: rename one"
            )
        found[name] = given
    return found


def signatures_text(signatures: Iterable[Signature], *, javascript: bool = False) -> str:
    return "\n\n".join([_PREAMBLE + (_IN_JAVASCRIPT if javascript else ""), *map(str, signatures)])


def needs_approval(name: str, what: str = "approval") -> PermissionError:
    return PermissionError(
        f"{name}() needs {what}, which cannot be asked for from inside a script, so the call was "
        "stopped. Call it as a tool of its own if you have one, or else tell the user"
    )


def plain_value(name: str, value: object) -> Any:
    """What the function `name` returned, as plain data. Raises TypeError rather than drop any."""
    try:
        return _plain(value)
    except (RecursionError, TypeError, ValueError) as error:
        raise TypeError(f"{name}() ran, but its value is not plain data: {error}") from None


def _plain(value: Any) -> Any:
    if isinstance(value, Enum):
        return _plain(value.value)
    if value is None or isinstance(value, str | int | float | bytes | bytearray):
        return value
    if isinstance(value, Mapping):
        pairs = {_plain_key(key): _plain(item) for key, item in value.items()}
        if len(pairs) < len(value):
            raise ValueError("two of a mapping's keys would become one")
        return pairs
    if isinstance(value, list | tuple | set | frozenset | Iterator):
        return [_plain(item) for item in value]
    package = type(value).__module__.partition(".")[0]
    if package == "pandas" and hasattr(value, "to_dict"):
        # The default form is by label, and would lose rows that share one.
        return _plain(value.to_dict(orient="split") if value.ndim == 2 else list(value.items()))
    if package in ("numpy", "torch") and hasattr(value, "tolist"):
        is_time = getattr(value.dtype, "kind", None) in ("m", "M")
        return _plain((value.astype(str) if is_time else value).tolist())
    # Not at the top, since smolagents' executor needs it only for tools on the host.
    from pydantic import TypeAdapter

    adapter = TypeAdapter[Any](Any)
    # JSON mode alone would turn a model's bytes into text, and its nan into None.
    opened = adapter.dump_python(value)
    is_opened = type(opened) is not type(value)
    return _plain(opened if is_opened else adapter.dump_python(value, mode="json"))


def _plain_key(key: object) -> object:
    return tuple(map(_plain_key, key)) if isinstance(key, tuple | frozenset) else _plain(key)


def _as_schema(schema: object) -> Schema:
    """`true` is a schema too."""
    return schema if isinstance(schema, Mapping) else {}


def _annotation(schema: Schema) -> str:
    if "enum" in schema:
        return f"Literal[{', '.join(map(repr, schema['enum']))}]"
    if "$ref" in schema:
        return str(schema["$ref"]).rpartition("/")[2]
    kind = schema.get("type")
    if isinstance(kind, list):
        return " | ".join(_annotation({**schema, "type": each}) for each in kind)
    if "anyOf" in schema:
        return " | ".join(_annotation(_as_schema(each)) for each in schema["anyOf"])
    if kind == "array" and schema.get("items"):
        return f"list[{_annotation(_as_schema(schema['items']))}]"
    return _TYPES.get(str(kind), "Any")


def _is_said_by_annotation(schema: Schema) -> bool:
    inner = [_as_schema(each) for each in (schema.get("items"), *schema.get("anyOf", ()))]
    said = {"$ref", "anyOf", "enum", "items", "title", "type"}
    return all(
        key in said or (key, value) == ("additionalProperties", True)
        for key, value in schema.items()
    ) and all(_is_said_by_annotation(each) for each in inner if each)


def _notes(name: str, schema: Schema) -> list[str]:
    rest = {key: value for key, value in schema.items() if key not in ("default", "description")}
    parts = [schema.get("description"), "" if _is_said_by_annotation(rest) else _compact(rest)]
    return [f"{name}: {' '.join(filter(None, parts))}"] if any(parts) else []


def _compact(schema: Schema) -> str:
    return json.dumps(schema, ensure_ascii=False, separators=(",", ":"), default=str)
