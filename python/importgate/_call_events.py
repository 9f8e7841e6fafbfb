"""The `call` events of one answer, and the requests that answer them."""

from __future__ import annotations

import hashlib
import json
import re
import time
from collections.abc import Callable

from importgate._call import Call
from importgate._failures import NotRun
from importgate._functions import IncomingCall, error_answer
from importgate._json_body import JsonText
from importgate._request import Request
from importgate._verify import Answer, SeenCall

# The arguments are the script's, so they are cut out as text, and parsed where a fault in them
# fails only that call.
_EVENT = re.compile(
    rb'\{"event":"call","id":"([0-9a-f]+-([0-9]{1,9}))","name":"(\w+)","arguments":'
)
_DELIVERY_SECONDS = 30.0
_PAUSE_SECONDS = 0.1
_TAKEN, _GONE, _TOO_LARGE, _MISDIRECTED = 200, 410, 413, 421
_WORTH_REPEATING = (_MISDIRECTED, 502, 503, 504)


class CallEvents:
    def __init__(self, request: Request, call: Call, post: Callable[[Request], Answer]) -> None:
        self.seen: dict[int, SeenCall] = {}
        """By number, for comparing with the record."""
        self._names = request.function_names
        self.is_over = False
        self._call = call
        self._post = post

    def take(self, line: bytes) -> bool:
        """False for another kind of event. Raises OSError for a call that must not be made."""
        if (event := _EVENT.match(line)) is None:
            return False
        path, number, name = f"/v1/calls/{event[1].decode()}", int(event[2]), event[3].decode()
        if number in self.seen or name not in self._names or self._call.on_function_call is None:
            raise OSError("a call came twice, or is of a function that was not given")
        arguments = line[event.end() : -1]
        seen = self.seen[number] = SeenCall(name, hashlib.sha256(arguments).hexdigest())
        self._call.on_function_call(
            IncomingCall(name, arguments, lambda text: self._deliver(path, seen, text))
        )
        return True

    def _deliver(self, path: str, seen: SeenCall, text: bytes) -> None:
        """An answer can be sent again, since the daemon takes only the first."""
        seen.answer_sha256 = hashlib.sha256(text).hexdigest()
        deadline = time.monotonic() + _DELIVERY_SECONDS
        while True:
            try:
                answer = self._post(Request("POST", path, JsonText(text)))
                status, cause = answer.status, f"HTTP {answer.status}"
            except NotRun as failure:
                status, cause = 503, str(failure)
            if status in (_TAKEN, _GONE):
                return
            if status == _TOO_LARGE and "value" in json.loads(text):
                fault = f"{seen.name}() ran, but its value is larger than the daemon takes"
                return self._deliver(path, seen, error_answer("ValueError", fault))
            if status not in _WORTH_REPEATING or time.monotonic() > deadline:
                return self._call.abandon(f"the answer of {seen.name}() was not taken: {cause}")
            if self.is_over:
                return
            # Behind a load balancer, the next connection may lead to the right daemon.
            time.sleep(_PAUSE_SECONDS / (20 if status == _MISDIRECTED else 1))
