"""`importgate token`, and the file that it keeps."""

import hashlib
import os
import re
import resource
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import tomllib
from support.program import PATIENCE, PROGRAM, importgate

DIGEST = "ab" * 32
TOKEN = "igt_" + "cd" * 32
ALICE = f'[[tokens]]\nname = "alice"\nsha256 = "{DIGEST}"\n'
BY_HAND = f"# Ours: é\nversion = 1  # the first\n\n{ALICE}# for now\nconcurrency = 2\n"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "tokens.toml"


def token(file, *arguments, status=0, **options):
    done = importgate("token", *arguments, "--tokens", file, **options)
    assert done.returncode == status, done.stderr
    assert (done.stdout if status else done.stderr) == ""
    return done.stderr if status else done.stdout


def stored(file):
    return tomllib.loads(file.read_text()).get("tokens", [])


def test_a_token_is_printed_once_and_stored_as_a_digest(file):
    flags = ["--policy", "calculator", "--min-isolation", "kernel", "--concurrency", "3"]
    printed = token(file, "create", "ci@build-1", *flags)
    assert re.fullmatch(r"igt_[0-9a-f]{64}\n", printed)
    assert printed[4:-1] not in file.read_text()
    assert file.stat().st_mode & 0o777 == 0o600
    assert tomllib.loads(file.read_text()) == {
        "version": 1,
        "tokens": [
            {
                "name": "ci@build-1",
                "sha256": hashlib.sha256(printed.strip().encode()).hexdigest(),
                "policy": "calculator",
                "minimum_isolation": "kernel",
                "concurrency": 3,
            }
        ],
    }
    assert token(file, "list").split()[4:] == ["ci@build-1", "kernel", "3", "calculator"]
    token(file, "revoke", "ci@build-1")
    assert stored(file) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_what_was_written_by_hand_survives(file, encoding, newline):
    file.write_text(BY_HAND, encoding, newline=newline)
    token(file, "create", "bob")
    token(file, "revoke", "bob")
    assert file.read_bytes().decode() == BY_HAND.replace("\n", newline)
    token(file, "create", "bob")
    token(file, "revoke", "alice")
    assert [entry["name"] for entry in stored(file)] == ["bob"]
    assert "# for now" in file.read_text()


def test_a_link_and_its_target_s_mode_are_kept(file, tmp_path):
    target = tmp_path / "real.toml"
    target.write_text(ALICE.rstrip())
    target.chmod(0o640)
    file.symlink_to(target.name)
    token(file, "create", "bob")
    assert file.is_symlink()
    assert target.stat().st_mode & 0o777 == 0o640
    assert len(stored(target)) == 2


def test_commands_at_once_lose_nothing(file):
    def work(number):
        printed = token(file, "create", f"kept-{number}")
        token(file, "create", f"gone-{number}")
        token(file, "revoke", f"gone-{number}")
        return hashlib.sha256(printed.strip().encode()).hexdigest()

    with ThreadPoolExecutor(12) as pool:
        digests = list(pool.map(work, range(12)))
    assert sorted(entry["sha256"] for entry in stored(file)) == sorted(digests)
    assert os.listdir(file.parent) == [file.name]


def test_a_policy_s_path_is_stored_from_the_token_file_s_folder(tmp_path):
    (tmp_path / "etc").mkdir()
    odd = 'a "b"\\\n\x7fé.toml'
    for number, (given, kept) in enumerate([(odd, "../" + odd), ("etc/none", "./none")]):
        (tmp_path / given).write_text('allow = ["math"]')
        token("etc/tokens.toml", "create", f"n{number}", "--policy", given, cwd=tmp_path)
        assert stored(tmp_path / "etc/tokens.toml")[number]["policy"] == kept


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["create", "alice"], "already has a token named `alice`"),
        (["create", "a b"], "cannot name a token"),
        (["create", ""], "cannot name a token"),
        (["create", "bob", "--policy", "calculater"], "did you mean `calculator`"),
        (["create", "bob", "--policy", ""], "not a built-in"),
        (["create", "bob", "--min-isolation", "kernal"], "did you mean `kernel`"),
        (["create", "bob", "--concurrency", "0"], "1 or more"),
        (["create", "bob", "--concurrency", "-1"], "1 or more"),
        (["create", "bob", "--concurrency", "9" * 19], "1 or more"),
        (["revok", "alice"], "did you mean `revoke`"),
        (["revoke", "alice", "bob"], "not expected"),
        (["revoke", "bob"], "no token named `bob`"),
        (["revoke", TOKEN], "that is a token"),
    ],
)
def test_a_bad_command_changes_nothing(file, arguments, cause):
    file.write_text(ALICE)
    assert cause in token(file, *arguments, status=2)
    assert file.read_text() == ALICE


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ALICE + "concurency = 1", ":4: unknown key `concurency`; did you mean `concurrency`"),
        (ALICE.replace("tokens", "token"), "did you mean `tokens`"),
        (ALICE.replace("[[tokens]]", "[tokens]"), "`[[tokens]]`"),
        ("version = 2\nnew = 1", "version 1, not 2"),
        (ALICE + 'concurrency = "2"', ":4: `concurrency` must be"),
        (ALICE + 'minimum_isolation = "Kernel"', "did you mean `kernel`"),
        (ALICE + ALICE.replace("ab", "ba"), "same `name` as that at line 1"),
        (ALICE + ALICE.replace("alice", "eve").replace("ab", "AB"), "same `sha256`"),
        (ALICE.replace(DIGEST, "abc"), "64 hexadecimal digits"),
        (ALICE.replace(DIGEST, hashlib.sha256().hexdigest()), "an empty token"),
        ('[[tokens]]\nname = "a"', "no `sha256`"),
        (ALICE.replace(DIGEST, TOKEN), "holds a token itself"),
        (ALICE + f"{TOKEN} = 1", "unknown key"),
        (TOKEN, "not valid TOML"),
        ("\0", "save the token file as UTF-8"),
        pytest.param("#" * (2 << 20), "1048576 bytes", id="large"),
    ],
)
def test_a_bad_file_is_explained_and_left_alone(file, text, cause):
    file.write_text(text)
    for arguments in [["list"], ["create", "bob"], ["revoke", "alice"]]:
        said = token(file, *arguments, status=2)
        assert cause in said
        assert TOKEN[:24] not in said
    assert file.read_text() == text


def test_a_layout_that_cannot_be_edited_is_left_alone(file):
    text = f'tokens = [{{name = "a", sha256 = "{DIGEST}"}}, {{name = "b", sha256 = "{"1" * 64}"}}]'
    file.write_text(text)
    assert len(token(file, "list").splitlines()) == 3
    for arguments in [["create", "c"], ["revoke", "a"]]:
        assert "edit it by hand" in token(file, *arguments, status=2)
    assert file.read_text() == text


def test_only_create_makes_the_file(file):
    for arguments in [["list"], ["revoke", "a"], ["create", "a", "--concurrency", "x"]]:
        token(file, *arguments, status=2)
    assert not file.exists()
    os.mkfifo(file)
    assert "not a regular file" in token(file, "create", "a", status=2)


def test_a_failed_write_leaves_the_file_as_it_was(file):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(ALICE) + 9,) * 2)

    file.write_text(ALICE)
    assert "cannot write" in token(file, "create", "bob", status=2, preexec_fn=limit_files)
    with open("/dev/full", "w") as full:
        command = [PROGRAM, "token", "create", "bob", "--tokens", file]
        assert subprocess.run(command, stdout=full, timeout=PATIENCE).returncode == 2
    assert file.read_text() == ALICE
    assert os.listdir(file.parent) == [file.name]
