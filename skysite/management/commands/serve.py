import signal
import threading
from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from django.conf import settings

from labeling.demo import create_demos
from skysite.management.base import ServiceCommand
from skysite.serving import web
from skysite.serving.scheduler import run_until
from skysite.serving.workers import supervised_workers


class Command(ServiceCommand):
    help = "Run the site and its workers until Ctrl-C."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets other machines in")
        parser.add_argument("--port", type=int, default=8000, help="0 picks a free one")
        parser.add_argument("--demo", action="store_true", help="add four synthetic projects")

    def handle(self, *args: Any, **options: Any) -> None:
        self.check_settings()
        server, address = web.listen(options["host"], options["port"])
        if options["demo"]:
            create_demos()
        for each in (signal.SIGINT, signal.SIGTERM):
            signal.signal(each, signal.default_int_handler)
        stop = threading.Event()
        with supervised_workers(), suppress(KeyboardInterrupt):
            (scheduler := threading.Thread(target=run_until, args=(stop,), daemon=True)).start()
            self.say(f"Data is kept in {settings.DATA_DIR}. Ctrl-C stops the site.")
            self.stdout.write(f"Skysite is at {address}/")
            self.announce_first_admin(settings.SITE_URL or address)
            try:
                server.run()
            finally:
                stop.set()
                scheduler.join(5)
