"""Ends waiting, at a set time or on another thread's word."""
from __future__ import annotations

import contextlib
import math
import random
import socket
import threading
import time
from collections.abc import Iterator

import httpx

from ._errors import Timeout


class Deadline:
    def __init__(self, seconds: float | None = None, what: str = "The gateway did not answer") -> None:
        self._end = math.inf if seconds is None else time.monotonic() + seconds
        self._message = what if seconds is None else f"{what} within {seconds:g} s"
        self._expired = threading.Event()
        self._lock = threading.Lock()
        self._reading: httpx.Response | None = None

    def copy(self) -> Deadline:
        """Returns one with the same end, which can be made to expire without this one."""
        copy = Deadline(None, self._message)
        copy._end = self._end
        return copy

    def remaining(self) -> float:
        return 0 if self._expired.is_set() else max(self._end - time.monotonic(), 0)

    def check(self) -> None:
        if self.remaining() == 0:
            raise Timeout(self._message)

    def pause(self, failures: int, at_least: float = 0) -> None:
        """Backs off after so many failures in a row. Chance keeps many clients from returning together."""
        seconds = min(0.05 * 2 ** min(failures, 6), 2) * random.SystemRandom().uniform(0.5, 1)
        self._expired.wait(min(max(seconds, at_least), self.remaining()))
        self.check()

    def expire(self) -> None:
        with self._lock:
            self._expired.set()
            # Once a reply is closed, its connection may be serving another request.
            if self._reading is not None and not self._reading.is_closed:
                connection = self._reading.extensions["network_stream"].get_extra_info("socket")
                # Closing would not wake a blocked reader, and SSLSocket's own method is not safe beside one.
                with contextlib.suppress(OSError):
                    socket.socket.shutdown(connection, socket.SHUT_RDWR)

    def read(self, response: httpx.Response) -> Iterator[bytes]:
        """Yields a reply's body. The library's own timeout cannot bound that, since each piece renews it."""
        timer = threading.Timer(self.remaining(), self.expire)
        timer.daemon = True
        with self._lock:
            self._reading = response
        try:
            self.check()
            if self._end < math.inf:
                timer.start()
            for piece in response.iter_bytes():
                yield piece
                self.check()
        finally:
            timer.cancel()
            with self._lock:
                if self._reading is response:
                    self._reading = None
            response.close()
