"""Finds the outcome of an executor's call among all that its job printed."""
from __future__ import annotations

import base64
import io
import pickle
import zlib
from collections.abc import Iterable, Mapping
from typing import Any

from ._errors import RemoteError, RemoteTraceback

_LONGEST_LINE = 4096
_TAIL_BYTES = 2000


def find_outcome(output: Iterable[bytes | None], mark: str) -> tuple[bytes | None, str]:
    """Returns the outcome if it is whole, and the end of the other output, which may say why it is not."""
    prefix = mark.encode() + b":"
    pieces: list[bytes] = []
    rest = tail = b""
    for chunk in output:
        if chunk is None:
            pieces, rest, tail = [], b"", b""
            continue
        *lines, rest = (rest + chunk).split(b"\n")
        # An unfinished line that is this long is not ours.
        rest = rest[-_LONGEST_LINE:]
        pieces += (line[len(prefix):] for line in lines if line.startswith(prefix))
        tail = b"\n".join([tail, *(line for line in lines if line and not line.startswith(prefix))])[-_TAIL_BYTES:]
    whole = pieces and not pieces[-1]
    return (base64.b64decode(b"".join(pieces)) if whole else None,
            (tail + b"\n" + rest[-_TAIL_BYTES:]).decode(errors="replace").strip())


class _Unpickler(pickle.Unpickler):
    classes: Mapping[int, type]

    def persistent_load(self, number: int) -> type:
        return self.classes[number]


def unpack(outcome: bytes, classes: Mapping[int, type], job_id: str) -> tuple[list[Any], BaseException | None]:
    """Returns the calls' results, or else the exception of the one that failed."""
    pickled, trace = pickle.loads(zlib.decompress(outcome))
    unpickler = _Unpickler(io.BytesIO(pickled or b""))
    unpickler.classes = classes
    if trace is None:
        return unpickler.load(), None
    try:
        error = unpickler.load()
    except Exception:
        error = None
    if not isinstance(error, BaseException):
        error = RemoteError(f"The function's exception cannot be brought back: {trace.strip().splitlines()[-1]}")
    # An exception's own __setattr__ may refuse, as that of a frozen dataclass does.
    BaseException.__setattr__(error, "__cause__", RemoteTraceback(f"In job {job_id}:\n{trace.rstrip()}"))
    return [], error
