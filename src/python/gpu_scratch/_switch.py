"""Turns the hooks on and off. Each goes in when its framework is imported, and does nothing while disabled."""

import importlib.util
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from importlib.machinery import ModuleSpec
from types import ModuleType

from . import _cupy, _native, _numba, _session
from ._optimize import OptionValue, as_text

#: The hooks that are not in yet, by the module that each needs.
_pending: dict[str, tuple[str, Callable[[ModuleType], None]]] = {
    "cupy.cuda.compiler": ("CuPy", _cupy.install),
    "numba.cuda.codegen": ("Numba", _numba.install),
}


def enable(**options: OptionValue) -> AbstractContextManager[object]:
    """Covers the kernels that CuPy and numba-cuda compile from now on, in every thread.

    The keywords are scratch's options, such as `policy="eliminate"` or `block_size=256`; a bad one raises
    `ValueError`. In a `with` statement, the end of the block restores the earlier state.
    """
    given = as_text(options)
    _native.fingerprint(given, _native.__file__)
    restore = ExitStack()
    restore.callback(setattr, _session, "options", _session.options)
    _session.options = given
    if _watcher not in sys.meta_path:
        sys.meta_path.insert(0, _watcher)
    for name in list(_pending):
        if name in sys.modules:
            # This waits if another thread is still importing it.
            _install(importlib.import_module(name))
    return restore


def disable() -> None:
    """Kernels that are compiled from now on take their framework's usual path. Those already loaded stay."""
    _session.options = None


def _install(module: ModuleType) -> None:
    if hook := _pending.pop(module.__name__, None):
        framework, install = hook
        with _session.harmless(framework):
            install(module)


class _Watcher(threading.local):
    """Importing a framework ourselves would cost seconds, and come before the program has set its variables."""

    is_searching = False

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _pending or self.is_searching:
            return None
        self.is_searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.is_searching = False
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_install(module: ModuleType) -> None:
                execute(module)
                _install(module)

            spec.loader.exec_module = execute_and_install  # type: ignore[method-assign]
        return spec


_watcher = _Watcher()
