"""Loads one name from the user's code, and describes it or calls it.

It runs in the project's interpreter, where noworse may not be installed, so it uses only the
standard library of Python 3.9. Each line in or out is a number, a space and JSON.
Number 0 is the greeting.
"""

from __future__ import annotations

import asyncio
import dataclasses
import enum
import functools
import importlib
import importlib.util
import inspect
import json
import os
import queue
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, BinaryIO

_AT_START = dict(os.environ)


def load(task: dict[str, Any]) -> Any:
    sys.path[:0] = task["paths"]
    module = (
        import_file(Path(task["file"])) if task["file"] else importlib.import_module(task["module"])
    )
    return functools.reduce(getattr, task["name"].split("."), module)


def import_file(file: Path) -> ModuleType:
    """By its name in its package, so that relative imports work and it loads only once."""
    root = file.parent
    while (root / "__init__.py").exists():
        root = root.parent
    sys.path.insert(0, str(root))
    name = ".".join(file.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
    if root != file.parent:
        return importlib.import_module(name)
    spec = importlib.util.spec_from_file_location(f"_{name}" if name in sys.modules else name, file)
    if spec is None or spec.loader is None:
        raise ImportError(f"{file} is not Python source")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def plain(value: Any) -> Any:
    """What JSON should hold for a value that it has no type for."""
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, enum.EnumMeta):
        members: Any = value.__members__.values()
        return [m.value if isinstance(m.value, str) else m.name for m in members]
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (set, frozenset)):
        return sorted(value, key=str)
    for method in ("model_dump", "tolist", "isoformat"):
        if hasattr(value, method):
            return getattr(value, method)()
    if type(value).__module__ in ("decimal", "uuid"):
        return str(value)
    raise TypeError(f"a {type(value).__name__} is not text, a number, a list or a dict")


def parameters_of(function: Any) -> list[dict[str, Any]]:
    return [
        {
            "name": parameter.name,
            "kind": parameter.kind.name,
            "required": parameter.default is parameter.empty,
            "takes_text": parameter.annotation in (str, "str"),
        }
        for parameter in inspect.signature(function).parameters.values()
    ]


def describe(function: Any, root: Path) -> dict[str, Any]:
    if not callable(function):
        raise TypeError(f"it is a {type(function).__name__}, not a function")
    files = (
        vars(module).get("__file__")
        for module in list(sys.modules.values())
        if isinstance(module, ModuleType)
    )
    own = (Path(file).resolve() for file in files if isinstance(file, str))
    return {
        "parameters": parameters_of(function),
        "folders": [
            entry
            for entry in sys.path
            if Path(entry).is_relative_to(root)
            and "lib/python" not in entry
            and "site-packages" not in entry
        ],
        "files": sorted(
            str(file)
            for file in own
            if file.is_relative_to(root)
            and "site-packages" not in file.parts
            and not file.is_relative_to(Path(os.__file__).resolve().parent)
            and not file.is_relative_to(Path(__file__).resolve().parent)
            and file.is_file()
        ),
    }


def failure(error: BaseException, root: Path) -> dict[str, Any]:
    frames = traceback.extract_tb(error.__traceback__)
    own = [
        f
        for f in frames
        if Path(f.filename).is_relative_to(root)
        and "site-packages" not in f.filename
        and f.filename != __file__
    ]
    where = f" ({Path(own[-1].filename).relative_to(root)}, line {own[-1].lineno})" if own else ""
    status = getattr(error, "status_code", None)
    return {
        "error": f"{type(error).__name__}: {error}{where}",
        "status": status if isinstance(status, int) else None,
        "variables": dict(os.environ.items() - _AT_START.items()),
    }


class Worker:
    def __init__(self, replies: BinaryIO, root: Path) -> None:
        self._replies = replies
        self._root = root
        self._lock = threading.Lock()
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def answer(self, number: bytes, work: Callable[[], Any]) -> None:
        try:
            value = work()
            if inspect.isawaitable(value):
                # One loop for all calls, since async clients are bound to the one that they met.
                value = asyncio.run_coroutine_threadsafe(_awaited(value), self._loop).result()
            text = json.dumps({"value": value}, default=plain, allow_nan=False)
        except BaseException as error:
            text = json.dumps(failure(error, self._root))
        with self._lock:
            self._replies.write(b"%s %s\n" % (number, text.encode()))
            self._replies.flush()


async def _awaited(value: Any) -> Any:
    try:
        return await value
    except SystemExit as error:  # it would end the loop, and every other call with it
        raise RuntimeError(f"it called exit({error.code!r})") from None


def main() -> None:
    task = json.loads(sys.argv.pop())
    sys.path[:] = [entry for entry in sys.path if Path(entry) != Path(__file__).parent]
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What the user's code prints or reads must not meet the protocol.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    root = Path(task["root"])
    worker = Worker(replies, root)
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        for line in requests:
            lines.put(line)
        os._exit(0)  # noworse has finished, or was killed

    threading.Thread(target=listen, daemon=True).start()
    loaded: list[Any] = []

    def greet() -> Any:
        loaded.append(found := load(task))
        if not task["wants_value"]:
            return describe(found, root)
        return found() if inspect.isroutine(found) else found

    worker.answer(b"0", greet)
    while loaded:
        number, _, text = lines.get().partition(b" ")
        call = json.loads(text)
        work = functools.partial(loaded[0], *call["args"], **call["kwargs"])
        if task["serial"]:
            worker.answer(number, work)
        else:
            threading.Thread(target=worker.answer, args=(number, work), daemon=True).start()


if __name__ == "__main__":
    main()
