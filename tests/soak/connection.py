"""One connection to the daemon. It never sends anything again, and notices every extra byte."""

import json
import select
import socket

import h11

# No request waits this long: its script's timeout and its wait in the queue are less together.
PATIENCE = 300
RESULT_EVENT = b'{"event":"result","result":'


class NoAnswer(Exception):
    pass


class Connection:
    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE)
        self._http = h11.Connection(h11.CLIENT)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    @property
    def is_reusable(self):
        return self._http.our_state is h11.IDLE

    def send(self, method, path, body=b"", nonce=None, *, keep_back=0, wants_events=False):
        headers = {"Host": "localhost", "Content-Type": "application/json"}
        headers |= {"Content-Length": str(len(body))} | (
            {"Importgate-Nonce": nonce} if nonce else {}
        )
        if wants_events:
            headers["Accept"] = "application/x-ndjson"
        head = h11.Request(method=method, target=path, headers=list(headers.items()))
        data = b"".join(map(self._http.send, [head, h11.Data(body), h11.EndOfMessage()]))
        self.socket.sendall(data[: len(data) - keep_back])

    def has_news(self, seconds):
        waiting = select.poll()
        waiting.register(self.socket, select.POLLIN)
        return bool(waiting.poll(seconds * 1000))

    def receive(self, on_event=None):
        """The status and the body. With `on_event`, the body is the last event's result."""
        status, body = None, b""
        try:
            while not isinstance(event := self._http.next_event(), h11.EndOfMessage):
                if event is h11.NEED_DATA:
                    self._http.receive_data(self.socket.recv(1 << 16))
                elif isinstance(event, h11.Response):
                    status = event.status_code
                elif isinstance(event, h11.Data):
                    body += event.data
                    while on_event and b"\n" in body and not body.startswith(RESULT_EVENT):
                        line, _, body = body.partition(b"\n")
                        on_event(json.loads(line))
                else:
                    raise NoAnswer(repr(event))
        except h11.RemoteProtocolError as error:
            raise NoAnswer(str(error)) from None
        if self._http.states == {h11.CLIENT: h11.DONE, h11.SERVER: h11.DONE}:
            self._http.start_next_cycle()
        return status, body.removeprefix(RESULT_EVENT).removesuffix(b"}\n") if on_event else body

    def finish(self):
        """Closes it, and gives what the daemon sent after its last answer."""
        extra = self._http.trailing_data[0]
        with self.socket:
            try:
                self.socket.shutdown(socket.SHUT_WR)
                while more := self.socket.recv(1 << 16):
                    extra += more
            except OSError:
                # The daemon was killed, or had closed it.
                pass
        return extra


def encode(fields):
    return json.dumps(fields).encode()
