"""The embedded site's workers: child processes, restarted if they die."""

import logging
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import DatabaseError, connection

from labeling.jobs import children
from labeling.jobs.dispatch import requeue
from labeling.jobs.kinds import KINDS, Queue
from labeling.jobs.runner import worker_name
from labeling.jobs.sweep import recover
from labeling.models import Job, Worker

CHECK_SECONDS = 1
# Many sites never train a recipe, so this queue's worker starts with its first job.
ON_DEMAND = Queue.TRAINING

logger = logging.getLogger(__name__)


@contextmanager
def supervised_workers() -> Iterator[None]:
    workers = {queue: _start(queue) for queue in Queue if queue != ON_DEMAND}
    stop = threading.Event()
    watcher = threading.Thread(target=_watch, args=(workers, stop), daemon=True)
    watcher.start()
    try:
        yield
    finally:
        stop.set()
        watcher.join()
        for child in workers.values():
            # A job saves its work as it goes, so there is nothing to wait for.
            child.kill()
            child.wait()
        names = [worker_name(child.pid) for child in workers.values()]
        Worker.objects.filter(name__in=names).delete()
        for job in Job.objects.filter(state=Job.State.RUNNING, worker__in=names):
            requeue(job)


def _start(queue: Queue) -> subprocess.Popen[bytes]:
    return children.start("skysite", "worker", "--queue", queue, "--child", stdout=sys.stderr)


def _watch(workers: dict[Queue, subprocess.Popen[bytes]], stop: threading.Event) -> None:
    kinds = [kind.key for kind in KINDS.values() if kind.queue == ON_DEMAND]
    wanted = Job.objects.filter(kind__in=kinds, state=Job.State.QUEUED)
    while not stop.wait(CHECK_SECONDS):
        try:
            _restart_the_dead(workers)
            if ON_DEMAND not in workers and wanted.exists():
                workers[ON_DEMAND] = _start(ON_DEMAND)
        except DatabaseError:
            logger.exception("The database failed. A dead worker's job is left to the sweep")
            connection.close()
    connection.close()


def _restart_the_dead(workers: dict[Queue, subprocess.Popen[bytes]]) -> None:
    for queue, child in workers.items():
        if child.poll() is not None:
            logger.warning(
                "The %s worker ended with code %s; restarting it", queue, child.returncode
            )
            workers[queue] = _start(queue)
            Worker.objects.filter(name=worker_name(child.pid)).delete()
            recover(Job.objects.filter(worker=worker_name(child.pid)))
