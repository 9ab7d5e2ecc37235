"""Pickles functions and arguments for a node that has none of the user's files."""
from __future__ import annotations

import base64
import contextlib
import functools
import io
import os
import sys
import sysconfig
import threading
import types
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, cast

import cloudpickle

from ._node import Pickler

_CachedFunction: Any = type(functools.lru_cache(len))
_DISPATCHER_CODE = cast(types.FunctionType, functools.singledispatch(len)).__code__
# cloudpickle has one registry for the whole process.
_registry_lock = threading.RLock()


class Pickled(NamedTuple):
    line: str
    # The classes that travel whole, under the numbers by which a result refers to them.
    classes: dict[int, type]


def _travels(function: Any) -> bool:
    return function.__module__ == "__main__" or function.__module__ in cloudpickle.list_registry_pickle_by_value()


class _Pickler(Pickler):
    classes: dict[int, type]
    modules: list[str]

    def reducer_override(self, value: Any) -> Any:
        # cloudpickle would send only the name of a function under `functools.cache`.
        if isinstance(value, _CachedFunction) and _travels(value):
            return (lambda function, options: functools.lru_cache(**options)(function),
                    (value.__wrapped__, value.cache_parameters()))
        # These two hold a lock and weak references, which cannot be pickled.
        if isinstance(value, functools.cached_property):
            return type(value), (value.func,), {"attrname": value.attrname}
        if isinstance(value, types.FunctionType) and value.__code__ is _DISPATCHER_CODE and _travels(value):
            return (functools.singledispatch, (vars(value)["__wrapped__"],), dict(vars(value)["registry"]), None, None,
                    lambda dispatcher, cases: [dispatcher.register(*case) for case in cases.items()])
        # cloudpickle would recurse for ever into modules that import each other.
        if isinstance(value, types.ModuleType) and value.__name__ in cloudpickle.list_registry_pickle_by_value():
            self.modules.append(value.__name__)
            contents = {name: one for name, one in vars(value).items() if name != "__builtins__"}
            return types.ModuleType, (value.__name__,), contents
        reduced = super().reducer_override(value)
        if isinstance(value, type) and reduced is not NotImplemented:
            self.classes[id(value)] = value
        return reduced


def pickle_line(value: object) -> Pickled:
    file = io.BytesIO()
    pickler = _Pickler(file)
    pickler.classes, pickler.modules = {}, []
    try:
        # The dictionary is full by the time the pickler reaches it.
        pickler.dump((value, pickler.classes))
    except TypeError as error:
        if not pickler.modules:
            raise
        raise TypeError(f"{error}. All variables of {', '.join(pickler.modules)} travel with the function; "
                        f"`from {pickler.modules[-1]} import NAME` sends only what it uses") from error
    return Pickled(base64.b64encode(zlib.compress(file.getvalue(), 1)).decode(), pickler.classes)


@contextlib.contextmanager
def own_modules_by_value() -> Iterator[None]:
    """Meanwhile, what the user's own modules define is pickled whole, and not by name."""
    with _registry_lock:
        registered = cloudpickle.list_registry_pickle_by_value()
        own = [module for name, module in sys.modules.copy().items()
               if name not in registered and _is_own(name, module)]
        for module in own:
            cloudpickle.register_pickle_by_value(module)
        try:
            yield
        finally:
            for module in own:
                cloudpickle.unregister_pickle_by_value(module)


def _is_own(name: str, module: object) -> bool:
    # The exact type leaves out lazy modules, which any look at them would load.
    facts = vars(module) if type(module) in [types.ModuleType] else {}
    if facts.get("__name__") != name or name.partition(".")[0] in ("__main__", "ferry", "cloudpickle"):
        return False
    if isinstance(file := facts.get("__file__"), str):
        return file.endswith(".py") and not _is_installed(file)
    # A package with no __init__.py has only folders.
    folders = list(getattr(facts.get("__spec__"), "submodule_search_locations", None) or ())
    return bool(folders) and not any(map(_is_installed, folders))


@functools.lru_cache(maxsize=None)
def _is_installed(file: str) -> bool:
    path = Path(file).resolve()
    return (not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts + path.parts)
            or any(place.is_relative_to(os.path.realpath(sysconfig.get_path("stdlib")))
                   for place in (path, Path(file))))
