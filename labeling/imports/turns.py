"""One go at an import: how its work reports, and learns that it should stop."""

from collections.abc import Callable, Sequence
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from labeling.imports import reports
from labeling.ingest.arrivals import Outcome
from labeling.models import Import

Watcher = Callable[[Import, Sequence[Outcome]], None]


class StoppedError(Exception):
    """The import was cancelled, changed, deleted or taken up by another worker."""


class Turn:
    def __init__(
        self, item: Import, watch: Watcher, wanted_back: Callable[[], bool] = lambda: False
    ) -> None:
        self.item, self.project = item, item.project
        self._watch = watch
        # Whether other work is waiting for this worker.
        self.wanted_back = wanted_back

    @property
    def row(self) -> QuerySet[Import]:
        """The import's row, for as long as this turn owns it."""
        item = self.item
        return Import.objects.filter(pk=item.pk, round=item.round, state=Import.State.RUNNING)

    def save(self, **changes: Any) -> None:
        vars(self.item).update(changes)
        if not self.row.update(touched_at=timezone.now(), **changes):
            raise StoppedError

    @transaction.atomic
    def start_over(self, total: int, preview: dict[str, Any]) -> None:
        self.save(total=total, preview=preview, tally={}, checkpoint=None)
        self.item.parts.all().delete()

    def report(self, outcomes: Sequence[Outcome] = (), **changes: Any) -> None:
        with transaction.atomic():
            self.save(**changes)
            reports.add(self.item, outcomes)
            self.row.update(tally=self.item.tally, preview=self.item.preview)
        self._watch(self.item, outcomes)

    def content(self) -> bytes:
        with default_storage.open(self.item.file) as file:
            content: bytes = file.read()
        return content
