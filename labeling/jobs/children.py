"""Child processes that give way to the site, and don't outlive their parent."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Any

import psutil

POLL_SECONDS = 0.1


def start(module: str, *arguments: str, **options: Any) -> subprocess.Popen[bytes]:
    executable = sys.executable
    if sys.platform == "win32" and sys.prefix != sys.base_prefix:
        # A venv's python.exe is a launcher, whose pid differs from the interpreter's. Bypass it as
        # multiprocessing does, so that the child's pid identifies the worker.
        executable = sys._base_executable  # type: ignore[attr-defined]
        options["env"] = {**options.get("env", os.environ), "__PYVENV_LAUNCHER__": sys.executable}
    # -P keeps a folder called `training` in the current directory from being imported.
    command = [executable, "-P", "-m", module, *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, **options)


def _exit_on_eof(descriptor: int) -> None:
    """Poll the non-blocking pipe `descriptor`, and exit the process once its writer has closed."""
    while True:
        with suppress(BlockingIOError):
            if not os.read(descriptor, 1):
                os._exit(0)
        time.sleep(POLL_SECONDS)


def serve_parent(*, niceness: int) -> None:
    """For the child to call. Its standard input closes when the parent ends, however that is."""
    # Windows serializes I/O on a pipe. A blocking read would deadlock the import of NumPy or SciPy,
    # whose Fortran runtime inspects standard input as it loads.
    os.set_blocking(sys.stdin.fileno(), False)
    threading.Thread(target=_exit_on_eof, args=(sys.stdin.fileno(),), daemon=True).start()
    # Ctrl-C reaches the parent too, which stops its children.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(niceness)
