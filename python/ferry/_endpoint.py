"""Finds the gateway, and decides how a token may travel to it."""
from __future__ import annotations

import ipaddress
import json
import os
import re
import ssl
import subprocess
import weakref
from typing import Union

import httpx

from ._errors import ConfigurationError

Verify = Union[bool, str, "os.PathLike[str]", ssl.SSLContext]

# Each stream holds a connection, so a bound would let streams starve the other requests.
_LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=8)
_SOCKET_ADDRESS_BYTES = 107


def open_endpoint(url: str | None, token: str | None, verify: Verify) -> tuple[httpx.Client, str]:
    """Returns an HTTP client for the API, and the gateway's address for messages."""
    url = url or os.environ.get("FERRY_URL")
    token = (os.environ.get("FERRY_TOKEN", "") if token is None else token).strip()
    # The HTTP library would quote a bad header in its exception.
    if not re.fullmatch("[!-~]*", token):
        raise ConfigurationError("The token has characters that no token has; `ferry token create` prints one")
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    if not url:
        path = _socket_path()
        return httpx.Client(base_url="http://localhost/api/v1/", headers=headers, transport=_transport_to(path),
                            trust_env=False, follow_redirects=False), path

    address = _parse(url)
    encrypted, local = address.scheme == "https", _is_loopback(address.host)
    if token and not encrypted and not local:
        raise ConfigurationError(f"A token is not sent to {address.host} in the clear; use an https:// URL")
    url = str(address).rstrip("/")
    # A proxy only tunnels TLS, but it would read a plain request, and its loopback is not ours.
    return httpx.Client(base_url=f"{url}/api/v1/", headers=headers, verify=_tls_context(verify), limits=_LIMITS,
                        trust_env=encrypted and not local, follow_redirects=False), url


def _parse(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url)
        if address.scheme in ("http", "https") and address.host and not re.search("[@?#]", url):
            return address
    except (httpx.InvalidURL, ValueError):
        pass
    # The text is not quoted, since it may be a token in the wrong place.
    raise ConfigurationError("The URL must be like https://HOST:PORT, with no user, password or query")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _tls_context(verify: Verify) -> ssl.SSLContext | bool:
    if isinstance(verify, ssl.SSLContext) or verify is False:
        return verify
    try:
        return ssl.create_default_context(cafile=None if isinstance(verify, bool) else os.fspath(verify))
    except OSError as error:
        raise ConfigurationError(f"verify: Cannot read certificates from {verify}: {error}") from None


def _socket_path() -> str:
    advice = "Away from the gateway's host, set FERRY_URL and FERRY_TOKEN"
    try:
        answer = subprocess.run(["ferry", "env", "--json"], stdin=subprocess.DEVNULL, capture_output=True)
    except OSError as error:
        raise ConfigurationError(f"No URL is given, and `ferry` cannot be run: {error.strerror}. {advice}") from None
    if answer.returncode != 0:
        problem = answer.stderr.decode(errors="replace").strip()
        raise ConfigurationError(f"No URL is given, and `ferry env --json` failed: {problem}\n{advice}")
    path: str | None = json.loads(answer.stdout).get("api_socket")
    if not path or not os.path.isdir(os.path.dirname(path)):
        raise ConfigurationError(f"No URL is given, and this host has no gateway. {advice}")
    return path


def _transport_to(path: str) -> httpx.HTTPTransport:
    if len(os.fsencode(path)) <= _SOCKET_ADDRESS_BYTES:
        return httpx.HTTPTransport(uds=path, limits=_LIMITS, verify=False)
    # It is the folder that is held open, since a gateway that restarts makes a new socket.
    folder = os.open(os.path.dirname(path), os.O_PATH)
    transport = _transport_to(f"/proc/self/fd/{folder}/{os.path.basename(path)}")
    # An executor may still need it while the program exits.
    setattr(weakref.finalize(transport, os.close, folder), "atexit", False)
    return transport
