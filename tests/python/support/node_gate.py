"""The npm package's Gate behind the face of Python's, so that one test holds both clients."""

import base64
import itertools
import json
import re
import subprocess
import threading
from concurrent.futures import Future
from pathlib import Path

from importgate import GateError, Refusal, SessionEndedError
from importgate._result import read_result  # noqa: PLC2701 - the same JSON makes both
from support.program import PATIENCE

ERRORS = {"GateError": GateError, "SessionEndedError": SessionEndedError}


def _camel_case(name):
    return re.sub("_(.)", lambda letter: letter[1].upper(), name)


class Node:
    """Callbacks are noted there, and called here once the call has ended."""

    def __init__(self):
        self._process = subprocess.Popen(
            ["node", Path(__file__).with_name("node_driver.mjs")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._ids, self._waiting, self._lock = itertools.count(), {}, threading.Lock()
        self._reader = threading.Thread(target=self._read)
        self._reader.start()
        self.root = NodeObject(self, 0)

    def _read(self):
        for line in self._process.stdout:
            answer = json.loads(line)
            self._waiting.pop(answer["id"]).set_result(answer)
        for future in self._waiting.values():
            future.set_exception(RuntimeError("Node has ended"))

    def call(self, target, method, args):
        callbacks = []

        def plain(value):
            if isinstance(value, bytes):
                return {"$bytes": base64.b64encode(value).decode()}
            callbacks.append(value)
            return {"$callback": len(callbacks) - 1}

        with self._lock:
            request = {"id": next(self._ids), "target": target, "method": method, "args": args}
            future = self._waiting[request["id"]] = Future()
            self._process.stdin.write(json.dumps(request, default=plain).encode() + b"\n")
            self._process.stdin.flush()
        answer = future.result(2 * PATIENCE)
        if error := answer.get("error"):
            assert error["name"] in ERRORS, error
            refusal = error["refusal"] and Refusal(**error["refusal"])
            raise ERRORS[error["name"]](error["message"], refusal)
        for index, arguments in answer["callbacks"]:
            callbacks[index](*arguments)
        return self._value_of(answer["value"])

    def _value_of(self, value):
        match value:
            case {"$bytes": text}:
                return base64.b64decode(text)
            case {"$object": number}:
                return NodeObject(self, number, value.get("id"))
            case {"ran": _}:
                if value["record"]:
                    del value["fault"]
                return read_result(value, json.dumps(value).encode())
        return value

    def close(self):
        self._process.kill()
        self._reader.join()
        self._process.communicate()


class NodeObject:
    """Keywords become a last argument, of options."""

    def __init__(self, node, number, session_id=None):
        self._node, self._number, self.id = node, number, session_id

    def __getattr__(self, name):
        def method(*args, **keywords):
            if "code" in keywords:
                args = (keywords.pop("code"),)
            options = {_camel_case(key): value for key, value in keywords.items()}
            return self._node.call(
                self._number, _camel_case(name), [*args, options] if options else args
            )

        return method

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()
