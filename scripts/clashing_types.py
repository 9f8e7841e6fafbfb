"""Fails if two C++ files define a type of one name in one namespace.

The linker would keep one's inline functions for both, without a word. This goes by the layout that
clang-format gives: whatever is at namespace scope starts in the first column.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

# A namespace of one line has no closing comment.
SHORT_NAMESPACE = re.compile(r"^namespace [\w:]* ?\{\n.*\n\}$", re.MULTILINE)
OPENING = re.compile(r"namespace ([\w:]*) ?\{")
DEFINITION = re.compile(r"(?:class|struct|union|enum class|enum) ([\w:]+)(?: final)?(?: :| \{)")


def types_in(path: str) -> Iterator[str]:
    namespaces: list[str] = []
    for line in SHORT_NAMESPACE.sub("", Path(path).read_text()).splitlines():
        if opening := OPENING.match(line):
            namespaces.append(opening[1])
        elif line.startswith("}  // namespace"):
            namespaces.pop()
        elif (definition := DEFINITION.match(line)) and all(namespaces):
            yield "::".join([*namespaces, definition[1]])


def main() -> None:
    homes = defaultdict(list)
    for path in sys.argv[1:]:
        for name in types_in(path):
            homes[name].append(path)
    clashes = [f"{name} is defined in {paths}" for name, paths in homes.items() if len(paths) > 1]
    sys.exit("\n".join(clashes) or None)


if __name__ == "__main__":
    main()
