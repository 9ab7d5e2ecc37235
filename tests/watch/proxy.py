"""A reverse proxy that serves a gateway under /ferry/, notes each request, and can misbehave."""
import base64
import collections
import contextlib
import http.client
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

Request = collections.namedtuple("Request", "method path headers")


class Proxy(ThreadingHTTPServer):
    def __init__(self, test, gateway):
        super().__init__(("127.0.0.1", 0), Forwarder)
        self.gateway_port = gateway.port
        self.url = f"http://127.0.0.1:{self.server_port}/ferry/"
        self.requests = []
        self.login = None  # If it is "user:password", the proxy asks for Basic authentication.
        self.default_headers = {}
        self.loses_answers_to_posts = False
        self.stalled_parts, self.released = (), threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        test.addCleanup(self.server_close)
        test.addCleanup(self.shutdown)

    @contextlib.contextmanager
    def stalling(self, *parts):
        """Holds back the requests whose path has one of these parts."""
        self.released.clear()
        self.stalled_parts = parts
        try:
            yield
        finally:
            self.stalled_parts = ()
            self.released.set()


class Forwarder(BaseHTTPRequestHandler):
    def do_GET(self):
        proxy = self.server
        proxy.requests.append(Request(self.command, self.path, self.headers))
        if proxy.login and self.headers["Authorization"] != "Basic " + base64.b64encode(proxy.login.encode()).decode():
            return self.answer(401, [("WWW-Authenticate", 'Basic realm="Ferry"')], b"<h1>Unauthorized</h1>")
        if not self.path.startswith("/ferry/"):
            return self.answer(404, [], b"<h1>Not Found</h1>")
        if any(part in self.path for part in proxy.stalled_parts):
            proxy.released.wait()
        try:
            with contextlib.closing(http.client.HTTPConnection("127.0.0.1", proxy.gateway_port)) as gateway:
                gateway.request(self.command, self.path.removeprefix("/ferry"),
                                headers={**proxy.default_headers, **self.headers})
                response = gateway.getresponse()
                body = response.read()
        except (OSError, http.client.HTTPException):
            return self.answer(502, [], b"<h1>Bad Gateway</h1>")
        if self.command == "POST" and proxy.loses_answers_to_posts:
            return self.answer(504, [], b"<h1>Gateway Timeout</h1>")
        self.answer(response.status, [one for one in response.getheaders() if one[0] != "Connection"], body)

    do_POST = do_GET

    def answer(self, status, headers, body):
        # The browser may have given up.
        with contextlib.suppress(OSError):
            self.send_response_only(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)
