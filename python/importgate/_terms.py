"""What a model is told beforehand: the limits, its files, and what its code may import."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from importgate._answers import PIP_WORKS, Advice
from importgate._description import AvailableLanguage, Description, Mount, PolicyLists
from importgate._for_models import listed, size_text
from importgate._gate import AsyncGate, Gate
from importgate._module_names import (
    WELL_KNOWN_PACKAGES,
    by_use,
    installed_modules,
    is_well_known,
    is_worth_naming,
    packages_first,
)
from importgate._rules import binding_rules, granted_hosts

# Azure OpenAI takes 1,024 characters in a tool's description.
_MOST_CHARACTERS = 1023
# Past this many, most of an environment's packages are only the dependencies of others.
_MOST_PACKAGES = 40
_PACKAGES_ROOM = 600


def terms(
    purpose: str,
    gate: Gate | AsyncGate,
    description: Description,
    *,
    files: Iterable[str] = (),
    languages: Sequence[str] = ("python",),
    has_shell: bool = False,
) -> str:
    """`purpose`, then the terms. Their lists are all shortened until the whole fits. No I/O.

    `has_shell` says whether the model can run commands in a session.
    """
    limits = description.limits
    on_limits = (
        f"Limits: {limits.timeout_ms / 1000:g} s, {limits.memory_bytes >> 20} MiB of memory. "
        "Imports are checked first, and a refusal says what to change."
    )
    hosts = granted_hosts(gate, description)
    policies = binding_rules(gate, description)
    effects = sorted({effect for rules in policies for effect in rules.denied_effects})
    names = [repr(name) for name in files]
    room = _MOST_CHARACTERS
    while True:
        # A model cannot find a host out for itself, as it can a module, so hosts get more room.
        head = f"{purpose}\n{network_terms(hosts, has_shell, 2 * room)} {on_limits}"
        lines = [head, *_data_lines(description.mounts, names, room)]
        if effects:
            lines.append(f"Code with these effects is refused: {', '.join(effects)}.")
        for language in description.languages:
            if language.name in languages:
                lists = [rules.lists[language.name] for rules in policies]
                lines.append(_language_terms(language, lists, room))
        if len(text := "\n".join(lines)) <= _MOST_CHARACTERS or not room:
            return text
        room = room * 9 // 10


def network_terms(hosts: Sequence[str], has_shell: bool, room: int = _MOST_CHARACTERS) -> str:
    if not hosts:
        return "No network, and nothing can be installed."
    installing = PIP_WORKS if has_shell else "Nothing can be installed."
    return f"HTTP(S) reaches only: {listed(hosts, room)}. {installing}"


def advice_for(
    gate: Gate | AsyncGate, description: Description, on_files: str, *, has_shell: bool = False
) -> Advice:
    hosts = granted_hosts(gate, description)
    return Advice(on_files, _packages_text(gate, description), hosts, has_shell and bool(hosts))


def data_terms(description: Description, files: Iterable[str]) -> list[str]:
    """Only the lines on mounts and files."""
    return _data_lines(description.mounts, [repr(name) for name in files], _MOST_CHARACTERS // 3)


def _packages_text(gate: Gate | AsyncGate, description: Description) -> str:
    """The answer to a missing package: those that are both installed and allowed."""
    policies = [rules.lists["python"] for rules in binding_rules(gate, description)]
    pythons = [language for language in description.languages if language.name == "python"]
    usable = _usable_packages(pythons[0], policies) if pythons else []
    if not usable:
        return "No package is both installed and allowed: use the standard library."
    return f"These packages are installed and allowed: {_package_list(usable, _PACKAGES_ROOM)}."


def _data_lines(mounts: Sequence[Mount], files: Sequence[str], room: int) -> list[str]:
    lines = []
    if mounts:
        # Each mount's own name comes before any that is inside another.
        tops = [_mount_text(mount) for mount in mounts]
        inside = [
            f"{entry.path!r} ({size_text(entry.size_bytes)})"
            for mount in mounts
            for entry in mount.entries
            if entry.kind == "file" and entry.path != mount.path
        ]
        text = listed(tops, room)
        line = f"Read-only in /data: {text}."
        if inside and room > len(text):
            some = "Among its files" if any(mount.truncated for mount in mounts) else "Files"
            line += f" {some}: {listed(inside, room - len(text))}."
        lines.append(line)
    if files:
        lines.append(f"In the working folder: {listed(files, room)}.")
    return lines


def _mount_text(mount: Mount) -> str:
    sizes = [e.size_bytes for e in mount.entries if (e.path, e.kind) == (mount.path, "file")]
    details = [size_text(sizes[0]) if sizes else "a folder"]
    if mount.warning:
        details.append("not all readable")
    return f"{mount.path!r} ({', '.join(details)})"


def _language_terms(language: AvailableLanguage, policies: Sequence[PolicyLists], room: int) -> str:
    installed = ""
    if language.name == "python":
        title, separator = "Python", "."
        absent = set(WELL_KNOWN_PACKAGES) - installed_modules(language)
        policies = [_without(absent, lists) for lists in policies]
        # An allowlist names its packages itself.
        usable = _usable_packages(language, policies)
        if usable and not any(map(_is_closed, policies)):
            installed = f" Installed: {_package_list(usable, room)}."
            room = room * 2 // 3
    else:
        title, separator, room = "JavaScript", "/", room // 4
        if language.packages and not any(map(_is_closed, policies)):
            denied = {entry for lists in policies for entry in lists.deny}
            names = [package.name for package in language.packages if package.name not in denied]
            installed = f" Installed: {listed(names, room, sort=True)}."
    rules = dict.fromkeys(filter(None, (_rule(lists, separator, room) for lists in policies)))
    text = " By a second policy, which must pass too, it ".join(rules)
    return f"{title} {language.version} {text or 'may import anything.'}{installed}"


def _without(absent: set[str], lists: PolicyLists) -> PolicyLists:
    def present(entries: Iterable[str]) -> tuple[str, ...]:
        return tuple(entry for entry in entries if entry.partition(".")[0] not in absent)

    return replace(lists, allow=present(lists.allow), deny=present(lists.deny))


def _is_closed(lists: PolicyLists) -> bool:
    return lists.mode == "allowlist" and "*" not in lists.allow


def _rule(lists: PolicyLists, separator: str, room: int) -> str:
    allowed, denied = _entries(lists.allow, separator), _entries(lists.deny, separator)
    fits = len(allowed) + len(denied) <= room
    if not fits:
        denied = _best_known(sorted(lists.deny, key=by_use), is_well_known, room)
    if lists.mode == "allowlist":
        if not allowed:
            return "may import nothing."
        if not fits:
            allowed = _summary(lists.allow, separator, room)
            # The denied parts of listed modules are rare enough to be left to refusals.
            denied = denied if {"*", "@stdlib"} & set(lists.allow) else ""
        return f"may import only: {allowed}." + (f" Not these parts: {denied}." if denied else "")
    if lists.mode == "denylist" and denied:
        exceptions = f" These parts are allowed: {allowed}." if allowed and fits else ""
        return f"may import anything but: {denied}.{exceptions}"
    return ""


def _entries(entries: Iterable[str], separator: str) -> str:
    """Such as `math, os.{read,write}`."""
    members: dict[str, list[str]] = {}
    given = set(entries)
    for entry in sorted(given):
        parent, _, member = entry.rpartition(separator)
        if parent in given:
            continue
        if parent and not entry.startswith("re:"):
            members.setdefault(parent + separator, []).append(member)
        else:
            members[_spelled_out(entry)] = [""]
    return ", ".join(
        parent + (names[0] if len(names) == 1 else "{" + ",".join(names) + "}")
        for parent, names in members.items()
    )


def _summary(entries: Sequence[str], separator: str, room: int) -> str:
    """Such as `json, math and 60 more; parts of os, sys`."""
    whole = {entry for entry in entries if separator not in entry or entry.startswith("re:")}
    in_part = {entry.partition(separator)[0] for entry in set(entries) - whole} - whole
    order = packages_first if separator == "." else by_use
    is_known = is_worth_naming if separator == "." else is_well_known
    texts = []
    if whole:
        names = [_spelled_out(entry) for entry in sorted(whole, key=order)]
        texts.append(_best_known(names, is_known, room * 0.8))
    if in_part and room >= 100:
        texts.append(f"parts of {listed(sorted(in_part, key=by_use), room * 0.2, sort=True)}")
    elif in_part:
        texts.append(f"parts of {len(in_part)} modules")
    return "; ".join(texts)


def _spelled_out(entry: str) -> str:
    return {"@stdlib": "the standard library", "*": "any module"}.get(entry, entry)


def _usable_packages(python: AvailableLanguage, policies: Sequence[PolicyLists]) -> list[str]:
    modules = installed_modules(python)
    for lists in policies:
        if lists.mode != "none":
            modules -= set(lists.deny)
        if _is_closed(lists):
            modules &= {entry.partition(".")[0] for entry in lists.allow}
    return sorted(modules, key=by_use)


def _package_list(usable: Sequence[str], room: int) -> str:
    if len(usable) > _MOST_PACKAGES:
        return _best_known(usable, is_well_known, room)
    return listed(usable, room, sort=True)


def _best_known(names: Sequence[str], is_known: Callable[[str], bool], room: float) -> str:
    """Known names come first in `names`. If there are any, the others are only counted."""
    if known := [name for name in names if is_known(name)]:
        room = min(room, len(", ".join(known)))
    return listed(names, room, sort=True)
