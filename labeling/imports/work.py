"""Doing imports: in a worker, one turn after another, or in a command that waits for it."""

import logging
import time
from collections.abc import Callable, Sequence

from django.db.models import F, QuerySet
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from labeling.errors import RefusedError, UndecidedError
from labeling.imports import images, labels, rain
from labeling.imports.turns import StoppedError, Turn, Watcher
from labeling.ingest.arrivals import Outcome
from labeling.ingest.reasons import reason_for
from labeling.jobs.run import TURN_SECONDS, ClaimLostError, Pause, Run, unexpected
from labeling.models import Import, Job

State = Import.State
CARRY_OUT: dict[str, Callable[[Turn], None]] = {
    Import.Kind.IMAGES: images.carry_out,
    Import.Kind.LABELS: labels.carry_out,
    Import.Kind.GAUGE: rain.carry_out,
}
# Fewer than a job's, so that the other imports go on.
MAX_DEATHS = 2

logger = logging.getLogger(__name__)


def work_through(run: Run) -> None:
    waiting = run.project.imports.filter(attended=False, state__in=Import.ACTIVE)
    try:
        while item := waiting.order_by("touched_at").first():
            if _claim(item):
                _take_turn(item, run, waiting.exclude(pk=item.pk))
            if run.turn_is_over() and waiting.exists():
                raise Pause
    except ClaimLostError:
        if Job.objects.filter(pk=run.job.pk, state=Job.State.CANCELLED).exists():
            waiting.update(state=State.CANCELLED)
        raise


def attend(item: Import, watch: Watcher) -> None:
    """Do all of it here. Whatever stops it is raised."""
    _claim(item)
    turn = Turn(item, watch)
    try:
        _carry_out(turn)
    except StoppedError as error:
        raise RefusedError(_("Someone cancelled the import.")) from error
    except KeyboardInterrupt:
        turn.row.update(state=State.CANCELLED)
        raise


def _claim(item: Import) -> bool:
    """One that is still marked as running has lost its worker."""
    row = Import.objects.filter(pk=item.pk, round=item.round, state=item.state)
    deaths = item.attempts + (item.state == State.RUNNING)
    if deaths >= MAX_DEATHS:
        with translation.override(item.language):
            error = _("Its worker died twice in a row. A file may be too large for its memory.")
        row.update(state=State.FAILED, error=error)
        return False
    item.round, item.state = item.round + 1, State.RUNNING
    return bool(
        row.update(
            state=item.state, round=F("round") + 1, attempts=deaths, touched_at=timezone.now()
        )
    )


def _take_turn(item: Import, run: Run, others: QuerySet[Import]) -> None:
    started = time.monotonic()

    def watch(item: Import, outcomes: Sequence[Outcome]) -> None:
        run.report(item.done, max(item.done, item.total))

    def wanted_back() -> bool:
        return run.turn_is_over() or (time.monotonic() > started + TURN_SECONDS and others.exists())

    turn = Turn(item, watch, wanted_back)
    try:
        with translation.override(item.language):
            _carry_out(turn)
    except (Pause, KeyboardInterrupt) as reason:
        turn.row.update(state=State.QUEUED, touched_at=timezone.now())
        if isinstance(reason, KeyboardInterrupt):
            raise
    except StoppedError, RefusedError:
        pass
    except ClaimLostError:
        raise
    except Exception:
        logger.exception("Import %s of %s failed", item.pk, run.project.slug)


def _carry_out(turn: Turn) -> None:
    """Record how it ended, and raise what ended it."""
    item = turn.item
    try:
        CARRY_OUT[item.kind](turn)
        turn.save(state=State.DONE if item.applies else State.READY, error="", attempts=0)
    except Pause, StoppedError, ClaimLostError:
        raise
    except Exception as error:
        asks = (
            {"option": error.option, "choices": error.choices}
            if isinstance(error, UndecidedError)
            else None
        )
        known = isinstance(error, RefusedError | OSError)
        cause = unexpected(error)
        text = reason_for(error) if known else _(cause.text) % cause.values
        turn.row.update(state=State.FAILED, error=text, preview=item.preview | {"asks": asks})
        raise
