"""An agent's variables and tools as source, to be scanned like any other cell."""

from __future__ import annotations

import ast
import inspect
import keyword

from smolagents import Tool
from smolagents.tool_validation import validate_tool_attributes
from smolagents.utils import BASE_BUILTIN_MODULES, instance_to_source

_TOOL_BASE = """class Tool:
    is_initialized = False

    def setup(self):
        pass

    def __call__(self, *arguments, **keywords):
        if not self.is_initialized:
            self.setup()
            self.is_initialized = True
        return self.forward(*arguments, **keywords)
"""


def variable_cell(name: str, value: object) -> str:
    if not isinstance(name, str) or not name.isidentifier() or keyword.iskeyword(name):
        raise ValueError(f"{name!r} cannot be a variable's name")
    try:
        return f"{name} = {_literal(value)}"
    except (TypeError, RecursionError) as error:
        raise TypeError(
            f"the variable {name!r} cannot enter the sandbox ({error}): "
            "give plain data, or put it in one of the executor's `files`"
        ) from None


def tool_cell(name: str, tool: object) -> str:
    problem = f"{name!r} cannot be copied into the sandbox, and needs GateExecutor(tools='host')"
    if not isinstance(tool, Tool):
        raise TypeError(f"{problem}: it is not a Tool, and managed agents run only in this process")
    constructor = inspect.unwrap(type(tool).__init__)
    if constructor is not Tool.__init__ and len(inspect.signature(constructor).parameters) > 1:
        raise ValueError(f"{problem}: it is made anew there, without its constructor's arguments")
    if type(tool).__bases__ != (Tool,):
        raise ValueError(f"{problem}: only its own class is sent, so its one base must be Tool")
    try:
        validate_tool_attributes(type(tool), check_imports=False)
        source = _without_annotations(instance_to_source(tool, base_cls=Tool))
        names = {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}
    except (OSError, SyntaxError, TypeError, ValueError) as error:
        raise ValueError(f"{problem}: its source is not self-contained. {error}") from None
    # smolagents lets a tool use these without importing them.
    imports = "".join(f"import {module}\n" for module in BASE_BUILTIN_MODULES if module in names)
    source = source.removeprefix(f"from {Tool.__module__} import Tool")
    return f"{_TOOL_BASE}{imports}{source}\n{name} = {type(tool).__name__}()"


def _without_annotations(source: str) -> str:
    """Annotations may name what only the application has imported."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            node.returns = None
        elif isinstance(node, ast.AnnAssign):
            node.annotation = ast.Constant(None)
    return ast.unparse(tree)


def _literal(value: object) -> str:
    if value is None or isinstance(value, bool):
        return repr(value)
    if isinstance(value, float):
        text = float.__repr__(value)
        return text.replace("inf", "1e999").replace("nan", "(1e999 * 0)")
    for plain in (int, str, bytes):
        if isinstance(value, plain):
            # Not a subclass's own, which need not be a literal.
            return plain.__repr__(value)
    if isinstance(value, dict):
        return "{" + "".join(f"{_literal(k)}: {_literal(v)}, " for k, v in value.items()) + "}"
    for kind, shape in ((list, "[%s]"), (tuple, "(%s)"), (set, "{*(%s)}")):
        if isinstance(value, kind):
            return shape % "".join(f"{_literal(item)}, " for item in value)
    raise TypeError(f"it holds a {type(value).__name__}")
