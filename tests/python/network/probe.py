"""Runs in a sandbox. Sends each request of its standard input to the proxy, exactly as given."""

import glob
import json
import os
import socket
import ssl
import sys
from urllib.parse import urlsplit

order = json.load(sys.stdin)
proxy = urlsplit(os.environ["HTTPS_PROXY"])


def connect():
    return socket.create_connection((proxy.hostname, proxy.port))


def read_all(connection):
    return b"".join(iter(lambda: connection.recv(1 << 16), b"")).decode("latin-1")


def send(request):
    with connect() as connection:
        connection.sendall(request.encode("latin-1"))
        connection.shutdown(socket.SHUT_WR)
        return read_all(connection)


def tunnel(authority, server_name, path):
    context = ssl.create_default_context()
    context.check_hostname = False
    with connect() as connection:
        connection.sendall(f"CONNECT {authority} HTTP/1.1\r\n\r\n".encode())
        if b" 200 " not in (answer := connection.recv(4096)):
            return answer.decode()
        try:
            secure = context.wrap_socket(connection, server_hostname=server_name)
        except OSError:
            return "no handshake"
        secure.sendall(f"GET {path} HTTP/1.1\r\nConnection: close\r\n\r\n".encode())
        return read_all(secure)


def fails(action):
    try:
        action()
    except OSError:
        return True
    return False


def text_of(path):
    try:
        with open(path, "rb") as file:
            return file.read().decode("latin-1")
    except OSError:
        return ""


files = [*glob.glob("/proc/[0-9]*/environ"), *glob.glob("/proc/[0-9]*/cmdline")]
files += [*glob.glob("/etc/*"), os.environ["SSL_CERT_FILE"]]
answers = {name: send(request) for name, request in order["requests"].items()}
answers |= {name: tunnel(*arguments) for name, arguments in order["tunnels"].items()}
answers["cannot resolve"] = fails(lambda: socket.getaddrinfo("api.test", 80))
answers["cannot connect"] = fails(lambda: socket.create_connection(("127.0.0.1", order["port"])))
answers["routes"] = [line.split()[0] for line in text_of("/proc/net/route").splitlines()[1:]]
answers["in sight"] = "".join(map(text_of, files))
print(json.dumps(answers))
