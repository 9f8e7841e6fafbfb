"""Which failures an adapter leaves to the model, and which it raises in the application."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from importgate._answers import not_run, outcome_text
from importgate._errors import GateError, SessionEndedError
from importgate._result import Result


class GateRunError(GateError):
    """The gate failed, not the code. `result.ran` says whether the code may have run."""

    def __init__(self, result: Result) -> None:
        super().__init__(f"the gate failed. {outcome_text(result)}", result.refusal)
        self.result = result

    def __reduce__(self) -> tuple[type[GateRunError], tuple[Result]]:
        return type(self), (self.result,)


@contextmanager
def running_no_code() -> Iterator[None]:
    """Around a call such as opening a session. Its failure then says that nothing ran."""
    try:
        yield
    except (GateRunError, SessionEndedError):
        raise
    except GateError as error:
        raise GateRunError(not_run(error)) from error


def raise_if_gate_failed(result: Result, *, model_wrote_request: bool) -> None:
    """A model can correct its code, and start again in a new session. It cannot mend a daemon."""
    if result.refusal is None:
        failed = result.ran is not True or result.status in ("lost", "cancelled")
    else:
        reason = result.refusal.reason
        correctable = reason in ("policy", "invalid") or (
            reason == "request" and model_wrote_request
        )
        failed = not correctable and not result.session_ended
    if failed:
        raise GateRunError(result)
