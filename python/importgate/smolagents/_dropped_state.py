"""Finds the state that a tool loses when its source is copied into the sandbox."""

from __future__ import annotations

import ast

from smolagents import Tool
from smolagents.utils import instance_to_source

_MAKERS = ("__init__", "setup")
_MUTATORS = (
    *("add", "append", "appendleft", "clear", "discard", "extend", "insert", "pop", "popitem"),
    *("popleft", "put", "remove", "reverse", "setdefault", "sort", "update", "write"),
)
_UNKNOWN = object()


def dropped_state(tool: Tool) -> list[str]:
    """The attributes that a copy may start without, or that it changes only for itself."""
    made: dict[str, object] = {}
    changed: set[str | None] = set()
    for method in ast.walk(ast.parse(instance_to_source(tool, base_cls=Tool))):
        if isinstance(method, ast.FunctionDef) and method.name in _MAKERS:
            made |= _assigned(method)
        elif isinstance(method, ast.FunctionDef):
            changed |= set(map(_changed_by, ast.walk(method)))
    for name, value in vars(tool).items():
        literal = made.get(name, _UNKNOWN)
        if type(literal) is not type(value) or literal != value:
            changed.add(name)
    return sorted(name for name in changed if name and name != "is_initialized")


def _assigned(method: ast.FunctionDef) -> dict[str, object]:
    values: dict[str, object] = {}
    for node in ast.walk(method):
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value is not None:
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            if name := _attribute_of_self(target):
                try:
                    values[name] = ast.literal_eval(node.value)
                except (TypeError, ValueError):
                    values[name] = _UNKNOWN
    return values


def _changed_by(node: ast.AST) -> str | None:
    if not isinstance(node, ast.Attribute | ast.Subscript):
        return None
    if isinstance(node, ast.Attribute) and node.attr in _MUTATORS:
        return _attribute_of_self(node.value)
    return None if isinstance(node.ctx, ast.Load) else _attribute_of_self(node)


def _attribute_of_self(node: ast.AST) -> str | None:
    """Such as `a`, for `self.a.b[0]`."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        owner = node.value
        if isinstance(node, ast.Attribute) and isinstance(owner, ast.Name) and owner.id == "self":
            return node.attr
        node = owner
    return None
