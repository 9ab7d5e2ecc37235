"""Submit and follow jobs, and run functions, on a federation of batch clusters."""
from ._client import Client
from ._errors import (BadRequest, ConfigurationError, Conflict, FerryError, Forbidden, GatewayError, JobFailed,
                      NotFound, OutcomeUnknown, OutputGone, Refused, RemoteError, RemoteTraceback, Timeout,
                      Unauthorized, Unavailable)
from ._events import Event, EventStream, Reset
from ._executor import Executor
from ._future import JobFuture
from ._job import Job

__version__ = "0.3.0"

__all__ = [
    "BadRequest", "Client", "ConfigurationError", "Conflict", "Event", "EventStream", "Executor", "FerryError",
    "Forbidden", "GatewayError", "Job", "JobFailed", "JobFuture", "NotFound", "OutcomeUnknown", "OutputGone",
    "Refused", "RemoteError", "RemoteTraceback", "Reset", "Timeout", "Unauthorized", "Unavailable",
]

# Tracebacks then show the names that a user imports.
for _name in __all__:
    if issubclass(globals()[_name], Exception):
        globals()[_name].__module__ = __name__
