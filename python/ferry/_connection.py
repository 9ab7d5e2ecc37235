"""Sends requests, repeats them safely, and turns failures into exceptions."""
from __future__ import annotations

import contextlib
import itertools
import json
import logging
import os
import re
import ssl
import time
import uuid
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, NoReturn

import httpx

from ._deadline import Deadline
from ._endpoint import Verify, open_endpoint
from ._errors import (BadRequest, ConfigurationError, Conflict, FerryError, GatewayError, NotFound, OutcomeUnknown,
                      Refused, Unavailable, error_for)

_CONNECT_SECONDS = 10
# The gateway gives a request, with its hooks, two minutes.
_REPLY_SECONDS = 130
# A stream of events is never silent for more than 15 seconds. A silent stream of output is asked for again.
_STREAM_SECONDS = 45
_WARN_AFTER_SECONDS = 3

log = logging.getLogger("ferry")


class _Failure(NamedTuple):
    error: FerryError
    may_have_acted: bool = False
    retry_after: float = 0


class Connection:
    def __init__(self, url: str | None, token: str | None, verify: Verify, retry_seconds: float) -> None:
        self._http, self.address = open_endpoint(url, token, verify)
        self._retry_seconds = retry_seconds

    def __reduce__(self) -> NoReturn:
        raise TypeError("A ferry.Client or Job cannot be pickled, since it may hold a token; pass the job's id")

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, query: Mapping[str, Any] | None = None, deadline: Deadline | None = None) -> Any:
        return self._document(self.send("GET", path, query=query, deadline=deadline))

    def act(self, method: str, path: str, body: Mapping[str, Any], key: str | None) -> Any:
        if key is not None and not re.fullmatch("[!-~]([ -~]*[!-~])?", key):
            raise ValueError("key: Expected printable ASCII, with no space at either end")
        content = json.dumps(body, default=_plain).encode()
        return self._document(self.send(method, path, content=content, key=key or str(uuid.uuid4())))

    def send(self, method: str, path: str, *, query: Mapping[str, Any] | None = None, content: bytes | None = None,
             key: str | None = None, stream: bool = False, deadline: Deadline | None = None) -> httpx.Response:
        """Returns a successful reply. With `stream`, its body is not yet read."""
        deadline = deadline or Deadline()
        headers = {"Idempotency-Key": key, "Content-Type": "application/json"} if key else {}
        given = {name: value for name, value in (query or {}).items() if value is not None}
        first_failure = None
        may_have_acted = warned = False
        for failures in itertools.count():
            # Even with no time left, one try gets long enough to succeed.
            seconds = min(_STREAM_SECONDS if stream else _REPLY_SECONDS, max(deadline.remaining(), 1))
            timeout = httpx.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))
            outcome = self._try(self._http.build_request(method, path, params=given, content=content,
                                                         headers=headers, timeout=timeout), stream)
            if isinstance(outcome, httpx.Response):
                return outcome
            error = outcome.error
            may_have_acted |= outcome.may_have_acted
            first_failure = first_failure or time.monotonic()
            waited = time.monotonic() - first_failure
            if not isinstance(error, Unavailable) or waited >= self._retry_seconds:
                break
            if waited > _WARN_AFTER_SECONDS and not warned:
                log.warning("%s. Trying again for up to %g s", error, self._retry_seconds)
                warned = True
            deadline.pause(failures, at_least=min(outcome.retry_after, self._retry_seconds - waited))
        # These come from after the gateway has looked for the key, so they settle what the earlier tries did.
        if key and may_have_acted and not isinstance(error, (BadRequest, NotFound, Conflict, Refused)):
            raise OutcomeUnknown(f"It is unknown whether {method} {path} took effect. Repeat it with key={key!r}, "
                                 f"and it takes effect once. The last failure: {error}", key)
        raise error

    def _try(self, request: httpx.Request, stream: bool) -> httpx.Response | _Failure:
        # Failures are returned, so that the library's exception, which holds the token, is chained to nothing.
        try:
            response = self._http.send(request, stream=stream)
            if response.is_success:
                return response
            with contextlib.closing(response):
                response.read()
        except httpx.RequestError as error:
            unsent = isinstance(error, (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError))
            cause = str(error) or type(error).__name__
            if unsent and (remedy := _remedy_for(error)):
                return _Failure(ConfigurationError(f"Cannot use the gateway at {self.address}: {cause}. {remedy}"))
            return _Failure(Unavailable(f"No answer from the gateway at {self.address}: {cause}"), not unsent)
        status, wait = response.status_code, response.headers.get("Retry-After", "")
        return _Failure(error_for(status, self._cause_in(response)), status >= 500,
                        int(wait) if wait.isdecimal() else 0)

    def _cause_in(self, response: httpx.Response) -> str:
        with contextlib.suppress(ValueError, KeyError, TypeError):
            cause = str(response.json()["error"])
            token = self._http.headers.get("Authorization", "").partition(" ")[2]
            return cause.replace(token, "(the token)") if token else cause
        hint = "; redirects are not followed, so give the final URL" if response.is_redirect else ""
        return f"{self.address} answered with HTTP status {response.status_code}{hint}"

    def _document(self, response: httpx.Response) -> Any:
        with contextlib.suppress(ValueError):
            return response.json()
        raise GatewayError(f"{self.address} did not answer with JSON, so it is no gateway", response.status_code)


def _remedy_for(error: BaseException | None) -> str:
    """What somebody must change after a failure to connect. Empty if it may pass, as a handshake cut by a restart."""
    while error is not None:
        if isinstance(error, ssl.SSLCertVerificationError):
            return "If your site has its own authority, name its certificate with verify="
        if isinstance(error, PermissionError):
            return "Ask an administrator for access"
        if isinstance(error, ssl.SSLError) and error.reason in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"):
            return "It may serve http:// and not https://"
        error = error.__cause__ or error.__context__
    return ""


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence) and not isinstance(value, (bytes, bytearray)):
        return list(value)
    raise TypeError(f"A value of the type {type(value).__name__} cannot be sent to a gateway")
