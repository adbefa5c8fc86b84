"""Starting a worker that inherits nothing of the caller's threads, locks or solvers.

loky starts a fresh interpreter without running the caller's main module again, and cloudpickle
carries closures to it. Where there is a fork, one such interpreter can serve as a fork server: it
imports the slow packages once, asks them nothing, and forks a worker for each request.
"""

import contextlib
import gc
import importlib.util
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from multiprocessing import reduction
from multiprocessing.connection import Connection, Pipe
from typing import Any, NamedTuple, NoReturn

import cloudpickle

from orders.support.errors import CARRIED

# It runs the work that `load()` gives, and answers on the connection.
Serve = Callable[[Callable[[], Any], Connection], NoReturn]
_RARELY = 1_000_000  # between collections, as in the command


class CannotSend(Exception):
    """The work holds something that cannot leave this process, such as a lock."""


class Worker(NamedTuple):
    pid: int
    connection: Connection
    process: Any = None  # None for a fork server's, which is not our child


class _Parcel(NamedTuple):
    """The work, with what it must know of the caller."""

    work: bytes
    files: dict[str, str | None]
    context: list[bool]
    path: list[str]
    folder: str | None
    environment: dict[str, str]


def spawn(serve: Serve, work: object) -> Worker:
    parcel, (ours, theirs) = _packed(work), Pipe()
    process = _started(_unpack_and_serve, theirs, serve)
    with contextlib.suppress(OSError):  # If it has died, the caller finds the connection closed.
        ours.send(parcel)
    return Worker(process.pid, ours, process)


def end(process: Any) -> None:
    """On POSIX the caller has killed its process group. Windows has none."""
    if sys.platform == "win32":
        _from_loky("utils").kill_process_tree(process)
    process.join()


class ForkServer:
    """It starts on first use, and ends with the process that started it."""

    def __init__(self, serve: Serve, modules: Sequence[str]) -> None:
        self._serve, self._modules = serve, modules
        self._forget()
        os.register_at_fork(after_in_child=self._forget)

    def _forget(self) -> None:
        self._lock = threading.Lock()
        self._running: tuple[Any, Connection] | None = None

    def fork(self, work: object) -> Worker:
        """Raises `EOFError` or `OSError` if the server dies."""
        parcel, (ours, theirs) = _packed(work), Pipe()
        with self._lock, theirs:
            if self._running is None or self._running[1].poll():  # It sends nothing but its end.
                control, its_end = Pipe()
                arguments = self._serve, self._modules
                self._running = _started(_fork_on_request, its_end, *arguments), control
            process, control = self._running
            reduction.send_handle(control, theirs.fileno(), process.pid)
        ours.send(parcel)
        return Worker(ours.recv(), ours)


_starting = threading.Lock()


def _from_loky(module: str) -> Any:
    """Importing loky takes over the start method "loky", which joblib's own copy may have named.

    joblib's workers would then lose track of its shared arrays. We never start by name, so the
    names go back to their owner.
    """
    methods = multiprocessing.context._concrete_contexts  # type: ignore[attr-defined]
    before = dict(methods)
    try:
        return importlib.import_module(f"loky.backend.{module}")
    finally:
        methods.update(before)


def _started(target: Callable[..., object], connection: Connection, *arguments: object) -> Any:
    kind = _from_loky("process").LokyProcess
    process = kind(target=target, args=(connection, *arguments), daemon=True)
    caller = multiprocessing.current_process()
    with connection, _starting:
        # A pool's worker may have no children, lest they outlive it. Ours end with their parent.
        was_daemon, caller.daemon = caller.daemon, False
        try:
            process.start()
        finally:
            caller.daemon = was_daemon
    return process


def _fork_on_request(control: Connection, serve: Serve, modules: Sequence[str]) -> NoReturn:
    os.setpgid(0, 0)  # Ctrl-C is for the caller.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Nobody waits for the workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_RARELY)
    for module in modules:
        importlib.import_module(module)
    with contextlib.suppress(EOFError, OSError):
        while True:
            with Connection(reduction.recv_handle(control)) as connection:
                if os.fork() == 0:
                    control.close()
                    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                    _unpack_and_serve(connection, serve, says_pid=True)
    os._exit(0)


def _packed(work: object) -> _Parcel:
    try:
        pickled = cloudpickle.dumps(work)
    except Exception as error:
        raise CannotSend(f"it cannot be sent to a worker process: {error}") from error
    files = {name: _file_of(module) for name, module in sys.modules.copy().items()}
    folder = None
    with contextlib.suppress(FileNotFoundError):  # It has been deleted.
        folder = os.getcwd()
    context = [each.get() for each in CARRIED]
    return _Parcel(pickled, files, context, list(sys.path), folder, dict(os.environ))


def _unpack_and_serve(connection: Connection, serve: Serve, says_pid: bool = False) -> NoReturn:
    try:
        parcel = connection.recv()
        if says_pid:
            connection.send(os.getpid())
    except (EOFError, OSError):
        os._exit(0)
    multiprocessing.current_process().daemon = False
    serve(lambda: _unpacked(parcel), connection)


def _unpacked(parcel: _Parcel) -> Any:
    for variable, value in zip(CARRIED, parcel.context, strict=True):
        variable.set(value)
    sys.path[:] = parcel.path
    os.environ.update(parcel.environment)
    os.chdir(parcel.folder or ".")
    sys.meta_path.append(_CallersModules(parcel.files))  # type: ignore[arg-type]
    sys.dont_write_bytecode = True
    # The caller has seen what the user's modules print on import.
    with open(os.devnull, "w") as nowhere, contextlib.redirect_stdout(nowhere):
        return pickle.loads(parcel.work)


def _file_of(module: object) -> str | None:
    """Read without attribute access, which would load a lazy module."""
    with contextlib.suppress(AttributeError):
        return object.__getattribute__(module, "__dict__").get("__file__")
    return None


class _CallersModules:
    """Finds what the caller loaded from outside sys.path, as pytest loads test files."""

    def __init__(self, files: dict[str, str | None]) -> None:
        self._files = files

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if file := self._files.get(name):
            return importlib.util.spec_from_file_location(name, file)
        return ModuleSpec(name, None, is_package=True) if name in self._files else None
