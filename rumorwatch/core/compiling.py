"""Compiles a function with numba, and caches the result where it can. Every kernel is made here.

numba notices a change only to a kernel's own file, though it builds in the functions and constants of others.
So the name under which a kernel is cached holds a digest of every module that its own imports, at any depth.
"""

import hashlib
import os
import re
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, overload

import numba
import numpy as np

import rumorwatch

_Function = TypeVar("_Function", bound=Callable[..., Any])

_ROOT = Path(rumorwatch.__file__).parents[1]
_IMPORT = re.compile(r"^ *(?:from|import) (rumorwatch\.[\w.]+)(?: import (\([^)]*\)|.*))?", re.MULTILINE)


@overload
def kernel(function: _Function, /, **options: Any) -> _Function: ...
@overload
def kernel(**options: Any) -> Callable[[_Function], _Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """A decorator, bare or with the options of `numba.njit`."""
    if function is None:
        return partial(kernel, **options)
    if digest := _digest(function.__module__):
        named = FunctionType(function.__code__, function.__globals__, None, function.__defaults__)
        named.__qualname__ = f"{function.__qualname__}_{digest}"
        for compile_cached in (_in_usual_folder, _in_temporary_folder):
            with suppress(RuntimeError, OSError):  # that folder cannot be written
                return compile_cached(named, options)
    return numba.njit(**options)(function)


def _in_usual_folder(function: Any, options: dict[str, Any]) -> Any:
    """`NUMBA_CACHE_DIR`, beside the package, or the user's cache folder."""
    return numba.njit(cache=True, **options)(function)


def _in_temporary_folder(function: Any, options: dict[str, Any]) -> Any:
    folder = Path(tempfile.gettempdir(), f"rumorwatch-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if found.st_uid != os.getuid() or found.st_mode & 0o077 or not stat.S_ISDIR(found.st_mode):
        raise PermissionError(f"others could put code into {folder}")
    config: Any = numba.config
    usual, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        return _in_usual_folder(function, options)
    finally:
        config.CACHE_DIR = usual


@cache
def _digest(module: str) -> str | None:
    """None if the sources on disk may not be those that this process has loaded."""
    sources: dict[Path, bytes] = {}
    waiting = [*_files_of(module)]
    while waiting:
        if (path := waiting.pop()) not in sources:
            sources[path] = path.read_bytes()
            for package, names in _IMPORT.findall(sources[path].decode()):
                for name in (package, *(f"{package}.{each}" for each in re.findall(r"\w+", names))):
                    waiting += _files_of(name)
    if not sources or any(path.stat().st_ctime > rumorwatch._imported_at for path in sources):
        return None
    return hashlib.sha256(b"\0".join([np.__version__.encode(), *sorted(sources.values())])).hexdigest()[:16]


def _files_of(module: str) -> Iterator[Path]:
    path = _ROOT.joinpath(*module.split("."))
    return filter(Path.is_file, (path.with_suffix(".py"), path / "__init__.py"))
