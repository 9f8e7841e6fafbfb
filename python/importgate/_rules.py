"""The policies that bind a gate's code, for an adapter to tell a model. All of them must pass."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass

from importgate._description import Description, PolicyLists
from importgate._gate import AsyncGate, Gate, client_of_gate
from importgate._policy_source import FixedPolicy


@dataclass(frozen=True, slots=True)
class Rules:
    shell: bool
    denied_effects: tuple[str, ...]
    lists: Mapping[str, PolicyLists]
    """By language."""


def binding_rules(gate: Gate | AsyncGate, description: Description) -> tuple[Rules, ...]:
    """The daemon's rules, then those of the policy that the gate sends, if any. No I/O."""
    sent = client_of_gate(gate).policy_with(None)
    rules, lists = description.policy.rules, description.policy.lists
    described = Rules(rules.get("shell") is True, tuple(rules.get("deny_effects", ())), lists)
    return (described,) if sent is None else (described, _read(sent))


def allows_shell(gate: Gate | AsyncGate, description: Description) -> bool:
    return all(rules.shell for rules in binding_rules(gate, description))


def granted_hosts(gate: Gate | AsyncGate, description: Description) -> tuple[str, ...]:
    """As `Description.network`, less what the policy that the gate sends leaves out. No I/O."""
    sent = client_of_gate(gate).policy_with(None)
    if sent is None or not description.network:
        return description.network
    from importgate import _core

    granted = {"network": description.policy.rules["network"]}
    return tuple(_core.common_grants(_text_of(granted), _text_of(sent)))


def _text_of(policy: FixedPolicy) -> bytes:
    return (policy if isinstance(policy, str) else json.dumps(policy)).encode()


def _read(policy: FixedPolicy) -> Rules:
    # A remote client has no other use for the binding.
    from importgate import _core

    shell, effects, lists = _core.request_rules(_text_of(policy))
    return Rules(
        shell,
        tuple(effects),
        {name: PolicyLists(mode, tuple(allow), tuple(deny)) for name, mode, allow, deny in lists},
    )
