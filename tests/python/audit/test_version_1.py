"""Files that the first release wrote. Every later one must read them, so never write them again."""

import shutil
from pathlib import Path

from support.audit import verify
from support.program import importgate

FROZEN = Path(__file__).with_name("version-1")
# Made up for this test. It opens nothing else.
TOKEN = "igt_" + "0123456789abcdef" * 4


def test_a_signed_log_verifies():
    key, answer = FROZEN / "public.pem", FROZEN / "answer.json"
    said = verify(FROZEN / "signed.jsonl", "--public-key", key, "--result", answer)
    assert "3 entries" in said
    assert "its record is entry 2" in said


def test_a_token_admits_its_caller_and_a_log_goes_on(serve, log):
    listed = importgate("token", "list", "--tokens", FROZEN / "tokens.toml").stdout
    assert listed.split()[4:] == ["agent", "container", "2", "calculator", "plain", "-", "-", "-"]
    shutil.copy(FROZEN / "unsigned.jsonl", log)
    daemon = serve("--tokens", FROZEN / "tokens.toml", "--audit-log", log)
    answer = daemon.run("import re", token=TOKEN).json
    assert answer["refusal"]["reason"] == "policy"
    assert answer["record"]["token"] == "agent"
    assert "4 entries" in verify(log)
    assert daemon.run("import re", token=TOKEN[:-1] + "0").status == 401
