"""`python -m importgate` becomes the native program."""

import os
import signal
import sys

from importgate._program import find_program

_USAGE_STATUS = 2


def _main() -> None:
    if sys.argv[1:2] == ["mcp"]:
        # The program would only look for an interpreter, and this is the right one.
        from importgate._mcp_command import main

        return main(sys.argv[2:])
    program = find_program()
    if program is None:
        print(
            "importgate: this installation has no program; Gate(url) works without it",
            file=sys.stderr,
        )
        sys.exit(_USAGE_STATUS)
    if sys.platform == "win32":
        # There, execv would return to the shell at once.
        import subprocess

        sys.exit(subprocess.call([program, *sys.argv[1:]]))
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, ["importgate", *sys.argv[1:]])


if __name__ == "__main__":
    _main()
