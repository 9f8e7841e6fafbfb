"""Servers on loopback for scripts to reach, and names for them that only a test's daemon knows."""

import ctypes
import http.server
import os
import ssl
import struct
import threading
from contextlib import suppress
from dataclasses import dataclass

from support.audit import openssl

HOSTS = {
    "127.0.0.1": "localhost api.test a.wild.test deep.b.wild.test wild.test evilwild.test "
    "10.0.0.1.wild.test other.test crm.test uncertified.test",
    "127.0.0.2": "inside.wild.test",
}
CERTIFIED = "DNS:api.test,DNS:*.wild.test,DNS:other.test,DNS:crm.test,DNS:far.test,IP:127.0.0.1"
# The arguments are a folder, and the command.
OWN_NAMES = 'for n in hosts nsswitch.conf; do mount --bind "$0/$n" /etc/$n || exit; done; exec "$@"'


@dataclass
class Seen:
    method: str
    path: str
    headers: object
    body: bytes


class Origin(http.server.ThreadingHTTPServer):
    """Answers with its request's method and path, unless `pages` has that path."""

    request_queue_size = 256

    def __init__(self, certificate=None, address="127.0.0.1"):
        super().__init__((address, 0), _Handler)
        self.port = self.server_port
        self.seen, self.connections = [], 0
        # Each is a body, or a function that takes the handler and answers by itself.
        self.pages = {}
        self._tls = certificate and ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        if certificate:
            self._tls.load_cert_chain(certificate)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def server_bind(self):
        # The usual method looks the address up.
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def get_request(self):
        connection, peer = super().get_request()
        self.connections += 1
        if self._tls:
            connection = self._tls.wrap_socket(connection, True, do_handshake_on_connect=False)
        return connection, peer

    def handle_error(self, *_):
        """Scripts hang up, and refuse certificates, on purpose."""

    def paths(self):
        return [seen.path for seen in self.seen]

    def close(self):
        self.shutdown()
        self.socket.close()


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def reply(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def read_body(self):
        if "Transfer-Encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def answer(self):
        self.server.seen.append(Seen(self.command, self.path, self.headers, self.read_body()))
        page = self.server.pages.get(self.path.partition("?")[0])
        if callable(page):
            return page(self)
        return self.reply(f"{self.command} {self.path}".encode() if page is None else page)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = do_TRACE = do_CONNECT = answer

    def log_message(self, *_):
        pass


def zeros(size):
    def page(handler):
        handler.reply(b"", **{"Content-Length": size})
        for _ in range(size >> 20):
            handler.wfile.write(bytes(1 << 20))

    return page


class World:
    """A certificate, and a hosts file with no DNS behind it."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "hosts").write_text("".join(f"{a} {names}\n" for a, names in HOSTS.items()))
        (folder / "nsswitch.conf").write_text("passwd: files\ngroup: files\nhosts: files\n")
        (folder / "no-authorities").mkdir()
        key, certificate = folder / "key.pem", folder / "certificate.pem"
        openssl(
            *("req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"),
            *("-subj", "/CN=test", "-addext", f"subjectAltName={CERTIFIED}"),
            *("-out", certificate, "-keyout", key),
        )
        # With the key, as operators often keep them.
        self.certificate = folder / "both.pem"
        self.certificate.write_text(certificate.read_text() + key.read_text())

    def environment(self, **more):
        own = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
        trust = {"SSL_CERT_FILE": self.certificate, "SSL_CERT_DIR": self.folder / "no-authorities"}
        return own | trust | more

    def launcher(self, user_id=None):
        """Starts a command with these names alone, and then with no more rights than its user."""
        if os.geteuid() != 0:
            enter, leave = ["--map-current-user", "--keep-caps"], ["--ambient-caps=-all"]
        else:
            ids = [f"--reuid={user_id}", f"--regid={user_id}", "--clear-groups"]
            enter, leave = [], ids if user_id else []
        return ["unshare", "--mount", *enter, "sh", "-c", OWN_NAMES, self.folder, "setpriv", *leave]


class Openings:
    """Counts how often any process opens a file."""

    # Closings are watched too, since the kernel merges equal events that follow each other.
    IN_OPEN, IN_CLOSE_NOWRITE = 0x20, 0x10

    def __init__(self, path):
        libc = ctypes.CDLL(None)
        self._fd = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        assert (
            libc.inotify_add_watch(self._fd, bytes(path), self.IN_OPEN | self.IN_CLOSE_NOWRITE) > 0
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self._fd)

    def count(self):
        events = b""
        with suppress(BlockingIOError):
            events = os.read(self._fd, 1 << 16)
        return sum(mask == self.IN_OPEN for _, mask, _, _ in struct.iter_unpack("iIII", events))
