"""Evaluations that a page or the API asks for, and the job that runs them."""

import logging
import uuid
from contextlib import ExitStack

from django.contrib.auth.models import User
from django.core.files.base import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404
from django.utils import translation
from django.utils.translation import gettext as _

from inference import registry
from inference.models import ModelVersion
from labeling.errors import RefusedError
from labeling.imports.options import LabelOptions
from labeling.ingest.arrivals import Arrival
from labeling.ingest.sources import find_source
from labeling.jobs import revisions
from labeling.jobs.dispatch import enqueue
from labeling.jobs.run import ClaimLostError, JobError, Pause, Run, unexpected
from labeling.language import current_language
from labeling.models import Project
from labeling.regions import region_for
from labeling.storage import on_disk
from training.apps import EVALUATE, EVALUATIONS
from training.evaluation.files import evaluate_files
from training.evaluation.results import EvaluationResult
from training.evaluation.stored_images import check_can_hold_out, evaluate_held_out
from training.models import Evaluation

State = Evaluation.State
MAX_WAITING, KEPT_RESULTS = 5, 50
# A worker that dies on an evaluation this often gives it up, so that the others can run.
MAX_ATTEMPTS = 2
FILES_PER_HEARTBEAT = 32

logger = logging.getLogger(__name__)


def list_evaluations(project: Project) -> QuerySet[Evaluation]:
    return project.evaluations.select_related("by").order_by("-pk")


def request_evaluation(
    *,
    version: ModelVersion,
    by: User,
    archive: Arrival | None = None,
    table: Arrival | None = None,
    source_name: str = "",
    hold_out: str = "",
    as_labels: bool = False,
) -> Evaluation:
    """Queue an evaluation on an `archive` of labelled pictures, or on the source `hold_out`."""
    project = registry.usable(version.project, version).project
    if bool(archive) == bool(hold_out):
        raise RefusedError(
            _("Give either an archive of labelled pictures or a source to hold out.")
        )
    if hold_out:
        check_can_hold_out(version, find_source(project, hold_out))
    else:
        region_for(project, source_name)
    if project.evaluations.filter(state=State.QUEUED).count() >= MAX_WAITING:
        message = _("%(count)s evaluations are waiting already. Let them finish first.")
        raise RefusedError(message % {"count": MAX_WAITING})
    evaluation = Evaluation(
        project=project,
        model=version.address,
        name=(archive.path if archive else hold_out).replace("\0", "")[:1024],
        source=hold_out or source_name,
        archive_file=_store_file(project, archive),
        table_file=_store_file(project, table if archive else None),
        as_labels=as_labels,
        language=current_language(),
        by=by,
    )
    with transaction.atomic():
        project.lock()
        evaluation.save()
        old = list_evaluations(project).exclude(state=State.QUEUED)[KEPT_RESULTS:]
        project.evaluations.filter(pk__in=[each.pk for each in old]).delete()
        revisions.announce(project, EVALUATIONS)
        enqueue(project.pk, EVALUATE)
    return evaluation


def delete_evaluation(evaluation: Evaluation) -> None:
    """Remove its result or, if it is unfinished, cancel it."""
    evaluation.delete()
    _delete_files(evaluation)


def run_waiting_evaluations(run: Run) -> None:
    waiting = run.project.evaluations.filter(state=State.QUEUED).order_by("pk")
    while evaluation := waiting.first():
        row = waiting.filter(pk=evaluation.pk)
        row.update(attempts=evaluation.attempts + 1)
        with translation.override(evaluation.language):
            try:
                row.update(state=State.DONE, result=_evaluate(evaluation, run).to_json())
            except (ClaimLostError, Pause):
                row.update(attempts=evaluation.attempts)
                raise
            except Exception as error:
                row.update(state=State.FAILED, error=_describe_error(error))
        _delete_files(evaluation)


def _evaluate(evaluation: Evaluation, run: Run) -> EvaluationResult:
    if evaluation.attempts >= MAX_ATTEMPTS:
        raise RefusedError(
            _("Its worker died twice in a row. A file may be too large for its memory.")
        )
    project, done_count = evaluation.project, 0
    version = registry.find(project, evaluation.model)

    def report_progress(_item: object) -> None:
        nonlocal done_count
        if (done_count := done_count + 1) % FILES_PER_HEARTBEAT == 0:
            run.report(0, 0)
            if not project.evaluations.filter(pk=evaluation.pk).update(done=done_count):
                raise RefusedError(_("Someone cancelled the job."))

    if not evaluation.archive_file:
        return evaluate_held_out(version, find_source(project, evaluation.source), report_progress)
    with ExitStack() as stack:
        archive = Arrival(evaluation.name, stack.enter_context(on_disk(evaluation.archive_file)))
        table = None
        if evaluation.table_file:
            table = Arrival("labels", stack.enter_context(on_disk(evaluation.table_file)))
        return evaluate_files(
            version,
            [archive],
            table=table,
            options=LabelOptions(as_labels=evaluation.as_labels),
            source_name=evaluation.source,
            report=report_progress,
            user=evaluation.by,
        )


def _describe_error(error: Exception) -> str:
    if isinstance(error, RefusedError | Http404):
        return str(error)
    if not isinstance(error, JobError):
        logger.exception("An evaluation failed")
        error = unexpected(error)
    return _(error.text) % error.values


def _store_file(project: Project, file: Arrival | None) -> str:
    if file is None:
        return ""
    with file.open() as content:
        name = f"{project.folder}/evaluations/{uuid.uuid4().hex}"
        return default_storage.save(name, File(content))


def _delete_files(evaluation: Evaluation) -> None:
    for name in filter(None, (evaluation.archive_file, evaluation.table_file)):
        default_storage.delete(name)
