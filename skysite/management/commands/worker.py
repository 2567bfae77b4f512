import os
import signal
import socket
from argparse import ArgumentParser
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any

from celery.signals import setup_logging, worker_ready
from django.conf import settings
from django.db import DatabaseError
from django.utils.module_loading import import_string
from filelock import FileLock, Timeout

from inference.backbone.embedder import has_gpu
from labeling.errors import RefusedError
from labeling.jobs import children
from labeling.jobs.kinds import KINDS, Queue
from labeling.jobs.presence import present
from labeling.jobs.run import JobError
from skysite.celery import app
from skysite.management.base import ServiceCommand


class Command(ServiceCommand):
    help = "Run one Celery worker. `serve` starts its own; this is for adding more."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--queue",
            choices=list(map(str, Queue)),
            required=True,
            action="append",
            help="may be given again",
        )
        parser.add_argument(
            "--gpu", type=int, metavar="N", help="use only this GPU, and refuse to start without it"
        )
        parser.add_argument(
            "--child",
            action="store_true",
            help="for `serve`: give way to the site, and end when standard input closes",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        queues = list(dict.fromkeys(map(Queue, options["queue"])))
        if options["child"]:
            children.serve_parent(niceness=5 if Queue.QUICK in queues else 15)
        else:
            self.check_settings()
        # A receiver for this signal is how Celery is told to leave Django's logging alone.
        setup_logging.connect(lambda **_: None, weak=False)
        worker_ready.connect(lambda **_: _prepare(queues, child=options["child"]), weak=False)
        with _reserved(options["gpu"]), present(duty := ",".join(queues), _device()):
            # The solo pool needs no fork, so it suits Windows and CUDA.
            app.worker_main(
                [
                    *("--quiet", "worker", "--pool=solo", f"--queues={duty}"),
                    f"--hostname={queues[0]}-{os.getpid()}@%h",
                    *("--without-gossip", "--without-mingle", "--without-heartbeat"),
                ]
            )


def _reserved(gpu: int | None) -> AbstractContextManager[object]:
    """Two workers on one GPU would run each other out of memory."""
    if gpu is None:
        return nullcontext()
    os.environ["CUDA_VISIBLE_DEVICES"] = str(gpu)
    if not has_gpu():
        raise RefusedError(f"There is no GPU {gpu}. Check NVIDIA's driver, or leave out --gpu.")
    try:
        return FileLock(settings.DATA_DIR / "locks" / f"gpu-{socket.gethostname()}-{gpu}").acquire(
            timeout=0
        )
    except Timeout as error:
        raise RefusedError(f"GPU {gpu} has a worker already. Give that one both queues.") from error


def _device() -> str:
    if not has_gpu():
        return f"CPU, {os.cpu_count()} cores"
    from inference import devices

    return devices.name_of(devices.best_device())


def _prepare(queues: list[Queue], *, child: bool) -> None:
    if child:
        # Celery has put its own handler in.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    for kind in KINDS.values():
        if kind.queue in queues:
            import_string(kind.work)
            if kind.warm_up:
                # The job itself meets the same error, and reports it where people look.
                with suppress(JobError, OSError, DatabaseError):
                    import_string(kind.warm_up)()
