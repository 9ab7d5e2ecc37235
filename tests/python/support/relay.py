"""Stands between a client and a gateway on loopback, and loses what a test tells it to."""
import contextlib
import socket
import socketserver
import threading


class Relay(socketserver.ThreadingTCPServer):
    """`loses_reply(request)` sees the start of each request. If it says so, the gateway acts, but nobody hears."""

    daemon_threads = True

    def __init__(self, port, loses_reply=lambda request: False):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.port, self.loses_reply = port, loses_reply
        self.requests, self.open = [], set()
        self.replies = 0
        self.refusing = False
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def verify_request(self, request, client_address):
        return not self.refusing

    def count(self, part):
        return sum(part in request for request in self.requests)

    def cut(self):
        for connection in self.open.copy():
            _hang_up(connection)

    def server_close(self):
        self.shutdown()
        self.cut()
        super().server_close()


class _Handler(socketserver.BaseRequestHandler):
    losing = False

    def handle(self):
        self.server.open.add(self.request)
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.server.port)) as gateway:
            for end in self.request, gateway:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self.pass_replies, args=[gateway], daemon=True).start()
            while data := self.request.recv(65536):
                if data.startswith((b"GET /", b"POST /", b"PATCH /")):
                    self.losing = self.server.loses_reply(data)
                    self.server.requests.append(data)
                gateway.sendall(data)
            _hang_up(gateway)
        self.server.open.discard(self.request)

    def pass_replies(self, gateway):
        with contextlib.suppress(OSError):
            while (data := gateway.recv(65536)) and not self.losing:
                self.request.sendall(data)
                self.server.replies += data.startswith(b"HTTP/")
        _hang_up(self.request)


def _hang_up(connection):
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def first(count, part):
    """Chooses the first `count` requests that contain `part`."""
    turns = iter(range(count))
    return lambda request: part in request and next(turns, None) is not None
