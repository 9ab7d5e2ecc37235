"""The package's exceptions. They hold plain values only, so none can carry a request with its token."""
from __future__ import annotations


class FerryError(Exception):
    """The base of all that this package raises about a gateway or a job."""


class ConfigurationError(FerryError):
    """The URL, the token or the certificate cannot be used, or no gateway was found."""


class Timeout(FerryError, TimeoutError):
    """The `timeout` has passed. The job is not affected."""


class OutcomeUnknown(FerryError):
    """The request may have taken effect. Repeating it with `key` makes it take effect once."""

    def __init__(self, message: str, key: str = "") -> None:
        super().__init__(message)
        self.key = key


class GatewayError(FerryError):
    """A request failed. `status` is the HTTP status, or None if there was no reply."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class BadRequest(GatewayError):
    """A value is malformed or too large."""


class Unauthorized(GatewayError):
    """The token is missing, unknown, expired or revoked."""


class Forbidden(GatewayError):
    """The job is another user's, or the token is read-only."""


class NotFound(GatewayError):
    """There is no such job."""


class Conflict(GatewayError):
    """The job's state rules the request out."""


class OutputGone(GatewayError):
    """The job never started, its output is in a file that it named, or it is no longer kept."""


class Refused(GatewayError):
    """A rule or a hook of the site refuses the job."""


class Unavailable(GatewayError):
    """The gateway stayed away or busy for the whole of `retry_seconds`."""


class JobFailed(FerryError):
    """An executor's job left no result, as when it was killed or lost."""

    def __init__(self, message: str, job_id: str = "", exit_code: int | None = None) -> None:
        super().__init__(message)
        self.job_id = job_id
        self.exit_code = exit_code


class RemoteError(FerryError):
    """Stands for a function's exception that could not be pickled there, or unpickled here."""


class RemoteTraceback(Exception):
    """The `__cause__` of a function's exception. Its text is the traceback on the node."""


def error_for(status: int, message: str) -> GatewayError:
    classes = {400: BadRequest, 401: Unauthorized, 403: Forbidden, 404: NotFound, 409: Conflict, 410: OutputGone,
               413: BadRequest, 422: Refused, 429: Unavailable, 502: Unavailable, 503: Unavailable, 504: Unavailable}
    return classes.get(status, GatewayError)(message, status)
