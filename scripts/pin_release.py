"""Prints release.json, which names each platform's program and its checksum."""

from __future__ import annotations

import argparse
import json
import re
from pathlib import Path

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checksums", type=Path, help="the SHA256SUMS of `make dist`")
    parser.add_argument("url", help="of the folder that the files are published in")
    options = parser.parse_args()
    found = re.findall(r"(?m)^(\w+)  (importgate-[^-]+-(\S+)\.zip)$", options.checksums.read_text())
    if not found:
        parser.error(f"{options.checksums} lists no program")
    programs = {
        platform: {"url": f"{options.url}/{name}", "sha256": digest}
        for digest, name, platform in found
    }
    print(json.dumps({"version": 1, "programs": programs}, indent=2))
