"""Stands in for the compiled analyzer, which Python prefers to this file where there is one."""

from typing import NoReturn


def __getattr__(name: str) -> NoReturn:
    if name.startswith("__"):
        raise AttributeError(name)
    raise ImportError(
        "this installation of importgate has only the client for a remote gate, and no analyzer. "
        "Gate(url).check() scans on the daemon. For importgate.check(), a private daemon, or "
        "telling a model a policy that the gate sends, install the wheel for this platform",
        name=__name__,
    )
