"""Withdrawing automatic verdicts that the model, test labels or audit no longer support."""

from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext as _

from inference import registry
from labeling.jobs.run import Run
from labeling.models import Annotation, Image, Project, Verdict, Withdrawal
from labeling.models.annotations import AnnotationQuerySet
from labeling.progress import counts_of
from labeling.review.flags import audit_rate
from labeling.review.verdicts import settle_soon
from training.auto import thresholds
from training.auto.evidence import Judge
from training.auto.selection import build_current_suggestion_filter
from training.models import Acceptance, AcceptedClass

IN_FORCE = (Acceptance.State.RUNNING, Acceptance.State.APPLIED)
Ended, Basis = AcceptedClass.Ended, Verdict.Basis


@dataclass(frozen=True)
class Tally:
    # Automatic verdicts that stand now.
    standing: int
    withdrawn: int
    # Of those drawn for the audit: how many a reviewer has seen, and found wrong.
    audited: int
    wrong: int


def _answers(row: AcceptedClass) -> AnnotationQuerySet:
    return Annotation.objects.filter(
        user=None,
        client_id=row.acceptance.client_id,
        origin=Annotation.Origin.AUTO,
        label=row.label,
    )


def tally(row: AcceptedClass) -> Tally:
    """One image a group counts for the audit, as for the test."""
    drawn = _answers(row).filter(image__lot__lt=audit_rate(row.acceptance.project, Basis.AUTO))
    decisions = Annotation.objects.standing().filter(
        image__in=drawn.values("image"), origin=Annotation.Origin.REVIEW
    )
    decided = decisions.exclude(kind=Annotation.Kind.SKIP).order_by("-image__lot", "pk")
    by_group = dict(decided.values_list("image__group", "label"))
    standing = _answers(row).standing().filter(image__verdict__basis=Basis.AUTO).count()
    withdrawn = _answers(row).exclude(withdrawal=None).count()
    return Tally(
        standing, withdrawn, len(by_group), sum(pk != row.label_id for pk in by_group.values())
    )


def count_auto_labels(project: Project) -> int:
    return counts_of(project, "auto").total()


def describe_auto_labels_at_risk(project: Project) -> str:
    """Return a warning for someone who is about to change what the site suggests, or ""."""
    message = _(
        "Images with an automatic label: %(count)s. Each of those labels is withdrawn, and its "
        "image queued again, if another model or threshold suggests another class for it."
    )
    return message % {"count": f"{count:,}"} if (count := count_auto_labels(project)) else ""


def check_all(run: Run) -> None:
    for acceptance in run.project.acceptances.filter(state__in=IN_FORCE):
        recheck(acceptance)


def recheck(acceptance: Acceptance) -> None:
    project = acceptance.project
    rows = list(acceptance.classes.filter(ended="", threshold__isnull=False))
    if not rows:
        return
    version = acceptance.version
    in_use = set(project.classes.in_use().values_list("key", flat=True))
    if not in_use.issuperset(version.classes):
        end(acceptance, rows, Ended.CLASSES)
        return
    acceptance.protected = [key for key in acceptance.protected if key in in_use]
    judge = Judge(project, registry.head_of(version), acceptance.legacy_test_ids)
    for row in rows:
        audit = tally(row)
        column, promise = judge.keys.index(row.label.key), judge.promise(acceptance, row.alpha)
        supported = thresholds.search(judge.evidence, column, promise, row.sequence).threshold
        if thresholds.audit_refutes(
            checked=audit.audited, wrong=audit.wrong, precision=acceptance.precision
        ):
            end(acceptance, [row], Ended.AUDIT)
        elif supported is None:
            end(acceptance, [row], Ended.TESTS)
        else:
            _tighten(row, max(supported, row.threshold or 0))


@transaction.atomic
def _tighten(row: AcceptedClass, threshold: float) -> None:
    """Withdraw those below the threshold, and those for which another class is now suggested."""
    project = row.acceptance.project
    project.lock()
    AcceptedClass.objects.filter(pk=row.pk).update(threshold=threshold)
    _withdraw(project, _answers(row).filter(model_confidence__lt=threshold))
    up_to_date = build_current_suggestion_filter(row.acceptance, "image__suggestion__")
    _withdraw(
        project, _answers(row).filter(up_to_date).exclude(image__suggestion__label=F("label"))
    )


@transaction.atomic
def end(
    acceptance: Acceptance, rows: list[AcceptedClass], why: str, by: User | None = None
) -> None:
    acceptance.project.lock()
    for row in rows:
        AcceptedClass.objects.filter(pk=row.pk, ended="").update(ended=why)
        _withdraw(acceptance.project, _answers(row), by)
    if not acceptance.classes.filter(ended="", threshold__isnull=False).exists():
        acceptance.state = Acceptance.State.WITHDRAWN
        acceptance.save(update_fields=["state"])


def withdraw(*, acceptance: Acceptance, by: User) -> None:
    end(acceptance, list(acceptance.classes.filter(threshold__isnull=False)), Ended.ADMIN, by)


def _withdraw(project: Project, answers: AnnotationQuerySet, by: User | None = None) -> None:
    """Their images go back to the queue, unless a person has answered since."""
    if count := answers.standing().count():
        made = Withdrawal.objects.create(project=project, before=timezone.now(), count=count, by=by)
        Annotation.objects.filter(pk__in=answers.standing().values("pk")).update(withdrawal=made)
        withdrawn = project.annotations.filter(user=None, withdrawal=made)
        settle_soon(project, Image.objects.filter(pk__in=withdrawn.values("image")))
