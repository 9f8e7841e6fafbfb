"""An OpenTelemetry span for each request, in programs that use OpenTelemetry.

No span holds code, output, a file's name or a refusal's message.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from typing import TypeVar

from importgate._address import Address
from importgate._request import Request
from importgate._result import Result
from importgate._verify import Recorded

Verified = TypeVar("Verified", bound=Recorded)

# A program that has not imported this has no tracer, and need not wait for the import.
_API = "opentelemetry.trace"


def traced(request: Request, address: Address, ask: Callable[[], Verified]) -> Verified:
    if (trace := sys.modules.get(_API)) is None:
        return ask()
    route = re.sub(r"/sessions/\w+", "/sessions/{id}", request.path, count=1)
    route = re.sub(r"/files/.*", "/files/{path}", route)
    with trace.get_tracer("importgate").start_as_current_span(
        f"importgate {request.method} {route}",
        kind=trace.SpanKind.CLIENT,
        attributes={"server.address": address.socket_path or address.host},
        record_exception=False,
        set_status_on_exception=False,
    ) as span:
        try:
            answer = ask()
        except Exception as error:
            span.set_attribute("error.type", type(error).__name__)
            span.set_status(trace.StatusCode.ERROR)
            raise
        span.set_attributes(_attributes_of(answer))
        if isinstance(answer, Result) and answer.ran == "unknown":
            span.set_status(trace.StatusCode.ERROR)
        return answer


def trace_headers() -> list[tuple[str, str]]:
    if (trace := sys.modules.get(_API)) is None:
        return []
    span = trace.get_current_span().get_span_context()
    parent = f"00-{span.trace_id:032x}-{span.span_id:016x}-{span.trace_flags:02x}"
    return [("traceparent", parent)] if span.is_valid else []


def _attributes_of(answer: Recorded) -> dict[str, str]:
    found: dict[str, str | None] = {}
    if (record := answer.record) is not None:
        found |= {"record.id": record.id, "isolation": record.isolation, "session": record.session}
    if isinstance(answer, Result):
        reason = answer.refusal.reason if answer.refusal else None
        found |= {"status": answer.status, "refusal": reason}
    return {f"importgate.{name}": value for name, value in found.items() if value is not None}
