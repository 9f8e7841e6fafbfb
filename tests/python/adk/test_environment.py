from pathlib import Path

import pytest
from adk.harness import Chat, agent, call, is_open, run, sessions_opened, sessions_used
from google.adk.code_executors import UnsafeLocalCodeExecutor
from google.adk.environment import EnvironmentScope
from google.adk.tools.environment import EnvironmentToolset

from importgate import SessionEndedError
from importgate.adk import GateEnvironment


def chat_with(environment, **options):
    return Chat(agent(tools=[EnvironmentToolset(environment=environment)], **options))


def test_a_refused_model_corrects_itself_and_the_runner_ends_the_session(proxied, proxy, gate):
    chat = chat_with(GateEnvironment(proxied))
    heard = chat.say(
        call("WriteFile", path="../out.txt", content="6 * 9"),
        lambda heard: heard["error"] and call("WriteFile", path="a/sum.txt", content="6 * 9"),
        call("EditFile", path="/workspace/a/sum.txt", old_string="9", new_string="7"),
        call("EditFile", path="a", old_string="9", new_string="7"),
        call("Execute", command="echo $(($(cat a/sum.txt))) >answer"),
        call("ReadFile", path="answer"),
    )
    assert [each["status"] for each in heard] == ["error", "ok", "ok", "error", "ok", "ok"]
    assert "42" in heard[-1]["content"] and "/workspace" in chat.model.instructions[0]
    [session] = sessions_used(proxy)
    run(chat.runner.close())
    assert not is_open(gate, session)


def test_results_and_files(proxied, proxy, gate):
    async def main(environment):
        await environment.write_file(Path("data"), bytes(range(256)))
        assert await environment.read_file(Path("/workspace/data")) == bytes(range(256))
        with pytest.raises(FileNotFoundError):
            await environment.read_file(Path("absent"))
        with pytest.raises(ValueError, match="workspace"):
            await environment.read_file(Path("/elsewhere"))

        failed = await environment.execute("echo out; echo err >&2; exit 3")
        assert (failed.exit_code, failed.stdout, failed.stderr) == (3, "out\n", "err\n")
        assert failed.result.record.unscanned and not failed.truncated and not failed.timed_out
        long = await environment.execute("yes | head -c 5000000", timeout=10**6)
        assert long.truncated and set(long.stdout) == {"y", "\n"} and long.stderr == ""
        slow = await environment.execute("sleep 600", timeout=0.2)
        assert slow.timed_out and slow.exit_code != 0
        await environment.close()
        await environment.close()

    run(main(GateEnvironment(proxied)))
    assert [is_open(gate, each) for each in sessions_used(proxy)] == [False]


def test_the_model_hears_that_its_session_ended(proxied, proxy, gate):
    chat = chat_with(GateEnvironment(proxied))
    chat.say(call("Execute", command="true"))
    for step in (
        call("Execute", command="true"),
        call("EditFile", path="a", old_string="a", new_string="b"),
    ):
        gate.attach(sessions_used(proxy)[-1]).close()
        ended, again = chat.say(step, call("Execute", command="true"))
        assert ended["status"] == "error" and "new, empty sandbox" in str(ended)
        assert again["status"] == "ok"
    run(chat.runner.close())


def test_a_scope_keeps_users_apart(proxied, proxy, gate):
    environment = GateEnvironment(proxied, scope=EnvironmentScope.SESSION)

    async def forget(tool_context):
        """Releases the sandbox."""
        await environment.release(tool_context)

    chat = Chat(agent(tools=[EnvironmentToolset(environment=environment), forget]))
    chat.say(call("WriteFile", path="secret", content="1"))
    assert "not found" in chat.say(call("ReadFile", path="secret"), user="bob")[0]["error"]
    chat.say(call("forget"))
    assert [is_open(gate, each) for each in sessions_used(proxy)] == [False, True]
    run(chat.runner.close())


def test_a_borrowed_session_is_never_destroyed_or_replaced(gate, proxied, proxy):
    with gate.session() as session:
        environments = GateEnvironment.wrap(session), GateEnvironment.attach(session.id, proxied)
        for environment in environments:
            chat = chat_with(environment)
            chat.say(call("Execute", command="echo hi >>log"))
            run(chat.runner.close())
        assert session.read_file("log") == b"hi\nhi\n"
    for _ in range(2):
        with pytest.raises(SessionEndedError):
            run(environments[1].read_file("log"))
    assert sessions_opened(proxy) == 0


def test_it_says_when_built_that_it_needs_a_shell(no_shell):
    with pytest.raises(ValueError, match="shell = true"):
        GateEnvironment(no_shell)
    with no_shell.session() as session, pytest.raises(ValueError, match="shell = true"):
        GateEnvironment.attach(session.id, no_shell)


def test_another_executor_is_caught(gate):
    chat = chat_with(GateEnvironment(gate), code_executor=UnsafeLocalCodeExecutor())
    with pytest.raises(ValueError, match="UnsafeLocalCodeExecutor"):
        chat.say(call("Execute", command="true"))
