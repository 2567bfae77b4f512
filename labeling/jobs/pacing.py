"""Keeping jobs out of the way of people's labels, and of an import's."""

import time
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from labeling.jobs.run import Pause, Run
from labeling.models import Import, Loan, Slot
from labeling.queue.loans import expiry
from labeling.statements import Given, selects

# Images to a transaction. The first takes about as long as saving one label does.
AMONG_PEOPLE, ALONE = 25, 500
# A program holds no lease between one label and its next request.
MEMORY_SECONDS = 5
GAP_SECONDS = 0.002
# An import that has reported nothing for this long may have lost its process.
QUIET = timedelta(seconds=3)
WAIT_SECONDS = 0.2

_people_seen_at = -float("inf")


@selects
def _leased(until: Given, *, model: type[Slot | Loan]) -> QuerySet[Any, Any]:
    leases = model.objects.filter(holder__isnull=False, expires_at__gt=until)
    return leases.values_list("pk")[:1]


def _people_are_working() -> bool:
    """In any project, since SQLite has one lock for all."""
    global _people_seen_at
    # An open page renews its leases before they are half over.
    renewed = expiry() - timedelta(seconds=settings.LEASE_SECONDS / 2)
    if any(_leased(renewed, model=model) for model in (Slot, Loan)):
        _people_seen_at = time.monotonic()
    return time.monotonic() < _people_seen_at + MEMORY_SECONDS


def pieces[T](items: Sequence[T]) -> Iterator[Sequence[T]]:
    """Each is for a transaction of its own. Within a larger one, cutting would gain nothing."""
    start = 0
    while start < len(items):
        careful = not connection.in_atomic_block and _people_are_working()
        if careful:
            time.sleep(GAP_SECONDS)
        yield (piece := items[start : start + (AMONG_PEOPLE if careful else ALONE)])
        start += len(piece)


def let_imports_finish(run: Run) -> None:
    """Learning from half an import only slows the other half, unless someone is labelling."""
    arriving = run.project.imports.filter(
        kind__in=(Import.Kind.LABELS, Import.Kind.GAUGE),
        applies=True,
        state=Import.State.RUNNING,
        touched_at__gt=timezone.now() - QUIET,
    )
    if run.takes_turns and arriving.exists() and not _people_are_working():
        time.sleep(WAIT_SECONDS)
        raise Pause
