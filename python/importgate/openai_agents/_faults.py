"""Gets a GateRunError past the SDK, which makes a UserError of any exception but its own."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from agents import AgentsException

from importgate._gate_faults import GateRunError, running_no_code


class AgentsGateRunError(GateRunError, AgentsException):
    run_data = None


@contextmanager
def faults_kept_whole() -> Iterator[None]:
    """Any other GateError within is taken to have come before code was sent."""
    try:
        with running_no_code():
            yield
    except GateRunError as error:
        if isinstance(error, AgentsGateRunError):
            raise
        raise AgentsGateRunError(error.result) from error.__cause__
