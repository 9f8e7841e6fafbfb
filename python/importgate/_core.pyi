from collections.abc import Callable, Sequence
from typing import Literal, final

from importgate._report import Language, Verdict

_Decision = Literal["allowed", "refused", "skipped"]
_Finding = tuple[int, int, int, int, str, str | None, _Decision, str, str, str | None]

MAX_POLICY_BYTES: int

@final
class Policy: ...

def load_policy(
    name_or_path: bytes,
    read: Callable[[bytes], bytes],
    language: Language,
    allow: Sequence[str],
    deny: Sequence[str],
    /,
) -> Policy: ...

# Gives `shell`, `deny_effects`, and for each language its name, mode, and allow and deny entries.
def request_rules(
    name_or_text: bytes, /
) -> tuple[bool, list[str], list[tuple[Language, str, list[str], list[str]]]]: ...

# Gives the policy's name, the path, the verdict, the findings and the effects.
def scan(
    code: bytes, is_text: bool, path: bytes, language: Language, policy: Policy, /
) -> tuple[str, str, Verdict, list[_Finding], list[tuple[int, str]]]: ...
def require_secrets(policy: Policy, /) -> None: ...

# The hosts and routes that both policies grant.
def common_grants(granted: bytes, wanted: bytes, /) -> list[str]: ...
