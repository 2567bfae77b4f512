"""The job that gives automatic verdicts."""

from django.db import transaction

from labeling.jobs.run import Run
from labeling.models import Annotation, Image
from labeling.queue.answers import Answer, record
from training.auto.selection import Candidate, find_candidates, waiting
from training.auto.watch import recheck
from training.models import Acceptance, AcceptedClass

CHUNK = 250


def give_all(run: Run) -> None:
    project = run.project
    for acceptance in project.acceptances.filter(state=Acceptance.State.RUNNING).order_by("pk"):
        # Test labels may have changed since it was proposed.
        recheck(acceptance)
        passed = {key: row.threshold or 0 for key, row in _get_passed_classes(acceptance).items()}
        candidates = waiting(acceptance).order_by("pk")
        pk, last, done = run.job.checkpoint or (None, 0, 0)
        if pk != acceptance.pk:
            last = done = 0
        while ids := list(candidates.filter(pk__gt=last).values_list("pk", flat=True)[:CHUNK]):
            _give(acceptance, find_candidates(acceptance, ids, passed))
            last, done = ids[-1], done + len(ids)
            run.progress(done, max(done, acceptance.waiting), (acceptance.pk, last, done))
        running = project.acceptances.filter(pk=acceptance.pk, state=Acceptance.State.RUNNING)
        running.update(state=Acceptance.State.APPLIED)


@transaction.atomic
def _give(acceptance: Acceptance, candidates: list[Candidate]) -> None:
    acceptance.project.lock()
    rows = _get_passed_classes(acceptance)
    images = Image.objects.filter(pk__in=[each.image_id for each in candidates])
    open_ids = set(images.filter(state=Image.State.OPEN).values_list("pk", flat=True))
    answers = [
        Answer(
            each.image_id,
            rows[each.key].label,
            client_id=acceptance.client_id,
            origin=Annotation.Origin.AUTO,
            model_confidence=each.confidence,
        )
        for each in candidates
        if each.is_acceptable and each.image_id in open_ids
        # The class may have been withdrawn or tightened since the candidates were found.
        if each.key in rows and each.confidence >= (rows[each.key].threshold or 0)
    ]
    record(project=acceptance.project, user=None, answers=answers)


def _get_passed_classes(acceptance: Acceptance) -> dict[str, AcceptedClass]:
    passed = acceptance.classes.filter(ended="", threshold__isnull=False).select_related("label")
    return {row.label.key: row for row in passed}
