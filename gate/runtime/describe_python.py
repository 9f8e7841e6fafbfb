"""Tells the gate where an interpreter lives. It runs on the host, with -I -S: no .pth file runs."""

import os
import site
import sys

if sys.version_info[:2] < (3, 9):  # noqa: UP036
    sys.exit("Python 3.9 or later is needed")

library = os.path.dirname(os.__file__)
facts = [
    ".".join(map(str, sys.version_info[:3])),
    sys.executable,
    os.path.realpath(sys.base_prefix),
    os.path.basename(library),
    *site.getsitepackages([sys.base_prefix]),
]
sys.stdout.buffer.write(b"\0".join(map(os.fsencode, facts)))
