"""Work that needs a network while someone waits. The web process hands it to a worker."""

import logging
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from inference.models import Errand
from labeling.errors import RefusedError
from labeling.jobs import revisions
from labeling.jobs.run import JobError, Run, unexpected
from labeling.models import Job, Project

# A worker's first errand includes loading the network.
PATIENCE = timedelta(seconds=60)
# An older errand was left by a web process that died.
ABANDONED = timedelta(minutes=20)
POLL_SECONDS = 0.02

logger = logging.getLogger(__name__)


class NoWorkerError(RefusedError):
    status = 503


@contextmanager
def answered(
    project: Project,
    kind: str,
    question: dict[str, Any],
    content: bytes | None = None,
    patience: timedelta | None = None,
) -> Iterator[Errand]:
    """The errand once a worker has done it. Nothing of it is kept after the block."""
    name = f"{project.folder}/errands/{uuid.uuid4().hex}"
    errand = project.errands.create(kind=kind, question=question, file=name)
    row = project.errands.filter(pk=errand.pk)
    try:
        if content is not None:
            default_storage.save(name, ContentFile(content))
        row.update(ready=True)
        # Each kind of errand has a job, and a topic, of its own name.
        revisions.announce_alone(project, kind)
        yield _wait_for(errand, patience or PATIENCE)
    finally:
        _remove(row)


def _wait_for(errand: Errand, patience: timedelta) -> Errand:
    ended = Errand.objects.filter(pk=errand.pk, ended=True)
    failed = errand.project.jobs.filter(kind=errand.kind, state=Job.State.FAILED)
    while timezone.now() < errand.created_at + patience:
        if done := ended.first():
            if done.error:
                raise NoWorkerError(done.message)
            return done
        if job := failed.first():
            raise NoWorkerError(job.message)
        time.sleep(POLL_SECONDS)
    raise NoWorkerError(_("No worker answered in time. Check that the site's workers are running."))


def answer_all(run: Run, answer: Callable[[Errand], Any]) -> None:
    errands = run.project.errands
    _remove(errands.filter(created_at__lt=timezone.now() - ABANDONED))
    for errand in errands.filter(kind=run.job.kind, ready=True, ended=False).order_by("pk"):
        row = errands.filter(pk=errand.pk)
        try:
            outcome = {"answer": answer(errand)}
        except JobError as error:
            outcome = error.fields
        except Exception as error:  # One errand's failure mustn't cost the others theirs.
            if row.exists():
                logger.exception("An errand of %s failed", run.project.slug)
            outcome = unexpected(error).fields
        if not row.update(ended=True, **outcome):
            default_storage.delete(errand.file)


def _remove(errands: QuerySet[Errand]) -> None:
    for errand in errands:
        errand.delete()
        default_storage.delete(errand.file)
