import os
import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from labeling.errors import RefusedError
from labeling.formats.errors import MissingExtraError, from_extra
from skysite.management.base import ServiceCommand

THREADS = 4


class Command(ServiceCommand):
    help = "Run only the web server, in several processes. It needs a buffering proxy in front."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--bind", default="127.0.0.1:8000", metavar="HOST:PORT")
        parser.add_argument("--processes", type=int, default=4)

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            from_extra("gunicorn", "server")
        except MissingExtraError as error:
            raise RefusedError('This needs the “server” extra: pip install ".[server]"') from error
        self.check_settings()
        self.announce_first_admin(settings.SITE_URL or f"http://{options['bind']}")
        gunicorn = [sys.executable, "-P", "-m", "gunicorn", "skysite.wsgi", "--preload"]
        sizes = [f"--workers={options['processes']}", f"--threads={THREADS}"]
        os.execv(
            sys.executable,
            [
                *gunicorn,
                *sizes,
                f"--bind={options['bind']}",
                "--logger-class=skysite.serving.gunicorn.Logger",
            ],
        )
