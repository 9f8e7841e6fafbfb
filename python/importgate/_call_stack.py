"""What a framework knows and does not tell a tool, read from the frames that called the tool."""

from __future__ import annotations

import inspect
import traceback
from collections.abc import Iterator
from typing import Any


def arguments_on_stack() -> Iterator[list[object]]:
    """Each frame's positional arguments, the innermost frame first."""
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        code = frame.f_code
        # importgate: allow introspection -- these frames are the application's own
        yield [frame.f_locals.get(name) for name in code.co_varnames[: code.co_argcount]]


def calling_instance(kind: Any) -> Any:
    """The nearest instance of `kind` whose method led to this call, or None."""
    selves = (arguments[0] for arguments in arguments_on_stack() if arguments)
    return next((each for each in selves if isinstance(each, kind)), None)
