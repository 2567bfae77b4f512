"""Running a decoder in another process.

HDF5 isn't safe in threads, a damaged file can crash or hang it, and xradar takes more memory than
all the rest of the web process. A helper process ends when it has been idle for a while.
"""

import os
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from queue import LifoQueue
from typing import Any

from labeling.formats.errors import DamagedError

IDLE_SECONDS = 20
PATIENCE_SECONDS = 180

# One pool for each process, so that a crash takes no other file with it.
_helpers: LifoQueue[Any] = LifoQueue()
for _ in range(min(4, os.cpu_count() or 1)):
    _helpers.put(None)


def isolated[T](function: Callable[..., T], *arguments: Any) -> T:
    from loky import ProcessPoolExecutor

    helper = _helpers.get()
    try:
        helper = helper or ProcessPoolExecutor(1, timeout=IDLE_SECONDS)
        result: T = helper.submit(function, *arguments).result(PATIENCE_SECONDS)
        return result
    except (BrokenExecutor, TimeoutError) as error:
        helper.shutdown(kill_workers=True)
        helper = None
        raise DamagedError("its decoder crashed or hung") from error
    finally:
        _helpers.put(helper)
