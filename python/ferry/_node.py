"""Runs an executor's calls on a node. Its source travels in the job's script, so it imports nothing of Ferry."""
from __future__ import annotations

import binascii
import contextlib
import io
import os
import pickle
import pkgutil
import signal
import sys
import traceback
import types
import zlib
from typing import Any

import cloudpickle

# In base64 and with its mark, a piece is shorter than PIPE_BUF. So nothing that the function's threads or
# children print can land inside it.
PIECE_BYTES = 3000


class Pickler(cloudpickle.CloudPickler):  # type: ignore[misc]
    """Refers by name to a library's sentinels, such as `dataclasses.MISSING`, which are compared by identity."""

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if kind is object:
            homes = list(sys.modules)
        elif kind.__module__ == "dataclasses" or (
                kind.__bases__ == (object,) and getattr(value, "__dict__", None) == {}):
            homes = [kind.__module__]
        else:
            return super().reducer_override(value)
        travelling = {"__main__", "__mp_main__", *cloudpickle.list_registry_pickle_by_value()}
        for home in homes:
            module = sys.modules.get(home)
            # The exact type leaves out lazy modules, which any look at them would load.
            if home not in travelling and type(module) in [types.ModuleType]:
                for name, one in vars(module).copy().items():
                    if one is value:
                        return pkgutil.resolve_name, (f"{home}:{name}",)
        return super().reducer_override(value)


class _ResultPickler(Pickler):
    """Refers to the classes that came from the caller. Sent back whole, they would overwrite the originals."""

    numbers: dict[int, int]

    def persistent_id(self, value: object) -> int | None:
        return self.numbers.get(id(value))


def main(mark: str, function_line: bytes, calls_line: bytes) -> int:
    # Killing a job begins with SIGINT, which must not reach the caller as its own KeyboardInterrupt.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # The function may close or redirect its standard output.
    results, pid = os.dup(1), os.getpid()
    classes: dict[int, type] = {}

    def load(line: bytes) -> Any:
        value, its_classes = pickle.loads(zlib.decompress(binascii.a2b_base64(line)))
        classes.update(its_classes)
        return value

    def dump(value: object) -> bytes:
        file = io.BytesIO()
        pickler = _ResultPickler(file)
        pickler.numbers = {id(one): number for number, one in classes.items()}
        pickler.dump(value)
        return file.getvalue()

    pickled, trace = None, None
    try:
        function = load(function_line)
        pickled = dump([function(*arguments, **keywords) for arguments, keywords in load(calls_line)])
    except BaseException as error:
        trace = traceback.format_exc()
        # The traceback alone still tells the caller what happened.
        with contextlib.suppress(Exception):
            pickled = dump(error)
    # A child that the function forked may also come back here.
    if os.getpid() == pid:
        _send(results, mark, zlib.compress(pickle.dumps((pickled, trace)), 1))
    return 0 if trace is None else 1


def _send(descriptor: int, mark: str, outcome: bytes) -> None:
    for stream in sys.stdout, sys.stderr:
        with contextlib.suppress(Exception):
            stream.flush()
    os.set_blocking(descriptor, True)
    # The last piece is empty, which shows that none is missing.
    for start in range(0, len(outcome) + PIECE_BYTES, PIECE_BYTES):
        os.write(descriptor, b"\n%s:%s" % (mark.encode(), binascii.b2a_base64(outcome[start:start + PIECE_BYTES])))
