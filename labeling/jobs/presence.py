"""Letting the site know that this process is at work."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from datetime import timedelta

from django.db import DatabaseError
from django.utils import timezone

from labeling.jobs.repeating import repeat
from labeling.jobs.runner import worker_name
from labeling.models import Worker

BEAT_SECONDS = 5
FORGOTTEN = timedelta(hours=1)


@contextmanager
def present(duty: str, device: str = "") -> Iterator[None]:
    name, stop = worker_name(os.getpid()), threading.Event()
    facts = {"device": device, "started_at": timezone.now()}

    def beat() -> None:
        Worker.objects.update_or_create(facts | {"seen_at": timezone.now()}, name=name, duty=duty)

    # A worker starts even while the database is away or its disk full. A backup must be known of.
    with nullcontext() if duty == Worker.BACKUP else suppress(DatabaseError):
        Worker.objects.filter(seen_at__lt=timezone.now() - FORGOTTEN).delete()
        beat()
    thread = threading.Thread(
        target=repeat, args=("A heartbeat", beat, BEAT_SECONDS, stop), daemon=True
    )
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(BEAT_SECONDS)
        with suppress(DatabaseError):
            Worker.objects.filter(name=name, duty=duty).delete()
