import signal
import threading
from contextlib import suppress
from typing import Any

from skysite.management.base import ServiceCommand
from skysite.serving.scheduler import run_until


class Command(ServiceCommand):
    help = "Recover lost work, watch folders and send alerts. `serve` has this built in."

    def handle(self, *args: Any, **options: Any) -> None:
        self.check_settings()
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            run_until(threading.Event())
