"""Work that a thread does at intervals. It goes through no queue, so nothing can hold it up."""

import logging
import threading
from collections.abc import Callable

from django.db import close_old_connections, connection

logger = logging.getLogger(__name__)


def repeat(name: str, step: Callable[[], object], seconds: float, stop: threading.Event) -> None:
    """Until `stop` is set. A step that returns True has more to do, and gets no pause."""
    failing = False
    while not stop.is_set():
        try:
            close_old_connections()
            busy, failing = step() is True, False
        except Exception:
            if not failing:
                logger.exception("%s failed, and will try again", name)
            busy, failing = False, True
        stop.wait(0 if busy else seconds)
    connection.close()


def repeat_in_thread(
    name: str, step: Callable[[], object], seconds: float, stop: threading.Event
) -> None:
    threading.Thread(
        target=repeat, args=(name, step, seconds, stop), name=name, daemon=True
    ).start()
