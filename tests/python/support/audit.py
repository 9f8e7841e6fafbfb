"""Audit logs as docs/reference/audit.md defines them, with none of importgate's own code."""

import base64
import hashlib
import json
import subprocess

from support.program import PATIENCE, digest, importgate


def openssl(*arguments):
    command = ["openssl", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, check=True, timeout=PATIENCE).stdout


class KeyPair:
    def __init__(self, folder):
        self.folder = folder
        self.private = folder / "private.pem"
        self.public = folder / "public.pem"
        openssl("genpkey", "-algorithm", "ed25519", "-out", self.private)
        openssl("pkey", "-in", self.private, "-pubout", "-out", self.public)
        der = openssl("pkey", "-pubin", "-in", self.public, "-outform", "DER")
        self.sha256 = hashlib.sha256(der).hexdigest()

    def sign(self, sha256):
        """Ed25519 is deterministic, so this checks a signature too."""
        message = self.folder / "message"
        message.write_text("importgate-audit-v1:" + sha256)
        signature = openssl("pkeyutl", "-sign", "-rawin", "-inkey", self.private, "-in", message)
        return base64.b64encode(signature).decode()


def line_of(entry):
    return json.dumps(entry, sort_keys=True, separators=(",", ":")).encode() + b"\n"


def entry_digest(entry):
    return digest({key: entry[key] for key in entry.keys() - {"sha256", "signature"}})


def chain_of(records, key=None):
    lines, previous = [], None
    for sequence, record in enumerate(records, 1):
        entry = {
            "version": 1,
            "sequence": sequence,
            "previous": previous,
            "key_sha256": key and key.sha256,
            "record": record,
        }
        previous = entry_digest(entry)
        lines.append(line_of(entry | {"sha256": previous, "signature": key and key.sign(previous)}))
    return lines


def record_of(answer):
    return {key: value for key, value in answer["record"].items() if key != "audit"}


def entries_of(log):
    return [json.loads(line) for line in log.read_bytes().splitlines()]


def verify(*arguments, status=0, **options):
    done = importgate("verify", *arguments, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr if status == 2 else done.stdout
