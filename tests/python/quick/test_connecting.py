"""Finding the gateway, and keeping the token safe."""
import getpass
import http.server
import os
import pickle
import socket
import threading
from unittest import mock

import cloudpickle

import ferry
from support.gateways import PATIENCE, Gateway, GatewayTest
from support.relay import Relay


def environment(**variables):
    return mock.patch.dict(os.environ, variables, clear=True)


class Connecting(GatewayTest):
    def test_the_environment_names_the_gateway(self):
        with environment(FERRY_URL=self.east.url + "/", FERRY_TOKEN=self.east.token("--read-only") + "\n"):
            self.assertEqual(self.enter(ferry.Client()).me(), {"user": getpass.getuser(), "read_only": True})

    def test_the_gateways_host_needs_no_set_up_even_with_a_long_path(self):
        deep = Gateway(self.site, "deep", folder="d" * 120).start()
        for gateway in self.east, deep:
            with environment(**gateway.environment):
                client = self.enter(ferry.Client())
            self.assertEqual(client.clusters()[0]["name"], gateway.name)
        deep.crash()
        deep.start()
        self.assertEqual(client.submit(["true"]).wait(PATIENCE)["state"], "DONE")

    def test_without_a_gateway_the_error_says_what_to_set(self):
        for variables in {"PATH": str(self.work)}, {**self.east.environment, "FERRY_ENVDIR": str(self.work)}:
            with environment(**variables), self.assertRaisesRegex(ferry.ConfigurationError, "FERRY_URL"):
                ferry.Client()

    def test_a_token_is_not_sent_in_the_clear(self):
        # Making a client opens no connection, so these names are never looked up.
        for url in "http://gateway.invalid", "http://127.0.0.1.invalid", "http://localhost.invalid":
            with self.subTest(url), self.assertRaisesRegex(ferry.ConfigurationError, "in the clear"):
                ferry.Client(url, "secret")

    def test_the_environments_proxy_is_not_used_in_the_clear(self):
        proxy = self.enter(Relay(self.east.port))
        with environment(http_proxy=proxy.url, HTTP_PROXY=proxy.url, ALL_PROXY=proxy.url):
            with mock.patch.object(proxy, "verify_request", return_value=False) as connected:
                self.assertEqual(self.east.client(retry_seconds=0).me()["user"], getpass.getuser())
        connected.assert_not_called()

    def test_a_redirect_is_not_followed(self):
        target = self.enter(Relay(self.east.port))

        class Redirect(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response_only(307)
                self.send_header("Location", target.url + self.path)
                self.end_headers()

        server = self.enter(http.server.HTTPServer(("127.0.0.1", 0), Redirect))
        threading.Thread(target=server.handle_request).start()
        with self.assertRaisesRegex(ferry.GatewayError, "redirects are not followed"):
            self.east.client(f"http://127.0.0.1:{server.server_port}").me()
        self.assertEqual(target.requests, [])

    def test_the_certificate_is_checked(self):
        secure = Gateway(self.site, "secure")
        secure.use_tls()
        secure.start()
        client = secure.client()
        with self.assertRaises(ferry.Timeout):
            client.submit(["true"], hold=True).wait(0.1)
        with self.assertRaisesRegex(ferry.ConfigurationError, "CERTIFICATE_VERIFY_FAILED"):
            self.enter(ferry.Client(secure.url, secure.token())).me()

    def test_the_token_is_in_no_repr_exception_or_pickle(self):
        token = self.east.token()
        client = self.east.client(token=token)
        job = client.submit(["true"], hold=True)
        for holder in client, job, self.enter(client.events()), self.enter(ferry.Executor(client)):
            self.assertNotIn(token, f"{holder!r} {vars(holder)}")
            self.assertRaises(TypeError, cloudpickle.dumps, holder)

        closed = self.enter(socket.socket())
        closed.bind(("127.0.0.1", 0))
        away = self.east.client("http://%s:%d" % closed.getsockname(), token, retry_seconds=0)
        for act in [away.me, lambda: away.submit(["true"]), lambda: client.submit(["true"], queue=token),
                    lambda: list(client.jobs(state=token)), lambda: ferry.Client(token),
                    lambda: ferry.Client(self.east.url, f"{token}\n{token}"),
                    lambda: ferry.Client(self.east.url.replace("//", f"//ann:{token}@"))]:
            with self.assertRaises(ferry.FerryError) as caught:
                act()
            self.assertNotIn(token[-20:].encode(), pickle.dumps(caught.exception))
            self.assertEqual((caught.exception.__cause__, caught.exception.__context__), (None, None))
