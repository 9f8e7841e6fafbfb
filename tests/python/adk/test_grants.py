"""What ADK's ways in tell a model of network grants."""

from contextlib import closing

import pytest
from adk.harness import Chat, agent, block, call, run
from support.daemon import NO_POOLS, Daemon

from importgate.adk import GateCodeExecutor, GateEnvironment, GatePlugin, gate_tools

GRANT = {"extends": "agent", "network": {"allow": ["a.invalid"]}}
# The gate refuses the name without resolving it. A computed URL gets past the scan to the proxy.
FETCH = "import urllib.request as u; u.urlopen('https://%s.invalid/' % min('bc'))"
TOLD = "b.invalid:443 was refused (b.invalid:443 is not granted). Granted: a.invalid."


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("daemon")
    policy = folder / "policy.toml"
    policy.write_text('extends = "agent"\nshell = true\n[network]\nallow = ["a.invalid"]\n')
    with closing(Daemon(folder, "--policy", policy, *NO_POOLS)) as daemon:
        yield daemon.url


def test_pip_is_offered_only_with_a_shell(gate_to, url):
    for gate, has_pip in (gate_to(url), True), (gate_to(url, policy=GRANT), False):
        plugin = GatePlugin(gate)
        chat = Chat(agent(tools=plugin.get_tools()), plugin)
        missing, refused = chat.say(
            call("run_code", code="raise ModuleNotFoundError('a')"), call("run_code", code=FETCH)
        )
        with gate.session() as session:
            other = Chat(agent(tools=gate_tools(session)))
            other.say()
        for told in chat.model.instructions[0], other.model.instructions[0], missing["note"]:
            assert ("pip installs" in told, "othing can be installed" in told) == (
                has_pip,
                not has_pip,
            )
        assert "reaches only: a.invalid." in chat.model.instructions[0]
        assert refused["note"].endswith(TOLD)


def test_an_executor_has_no_shell_whatever_the_policy(gate_to, url):
    executor = GateCodeExecutor(gate_to(url))
    chat = Chat(agent(code_executor=executor, before_model_callback=executor.before_model))
    assert TOLD in chat.say(block(FETCH))[0]
    assert "only: a.invalid. Nothing can be installed." in chat.model.instructions[0]


def test_a_command_that_hides_a_refusal_is_followed_by_it(gate_to, url):
    environment = GateEnvironment(gate_to(url))
    chat = Chat(agent(before_model_callback=environment.before_model))
    chat.say()
    assert "only: a.invalid. In a shell command, pip" in chat.model.instructions[0]
    result = run(environment.execute(f'python3 -c "{FETCH}" 2>/dev/null'))
    run(environment.close())
    assert " ".join(result.stderr.splitlines()).endswith(TOLD)
