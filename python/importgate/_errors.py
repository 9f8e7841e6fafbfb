"""The package's exceptions. A refused or lost run is a result, never one of these."""


class PolicyError(ValueError):
    """A policy cannot be read. The message names the place."""


class GateError(RuntimeError):
    """A gate is closed, or could not start, describe itself or scan."""
