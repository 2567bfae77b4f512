"""The review queue's contents and order."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.sql import Query

from labeling.jobs import revisions
from labeling.jobs.pacing import pieces
from labeling.models import Flag, Image, Project, Side, Verdict
from labeling.review.findings import Finding
from labeling.statements import Given, delete, insert, writes

Reason, Basis = Flag.Reason, Verdict.Basis
# These are written by a job of the apps above. The others follow from the annotations.
FOUND_BY_JOB = (Reason.NEAR_COPY, Reason.CONTRADICTED, Reason.DOUBT)
LEAST_AUTO_AUDIT = 0.05


def priority(reason: str, within: float) -> float:
    """The reason decides first, and then `within`, from 0 to 1."""
    return 2 * (len(Reason) - Reason.values.index(reason)) + within


def audit_rate(project: Project, basis: str | None) -> float:
    return max(project.audit_rate, LEAST_AUTO_AUDIT if basis == Basis.AUTO else 0)


@writes
def _unflag(images: Given) -> Query:
    return delete(Flag.objects.filter(image__in=images))


def follow(project: Project, findings: dict[Image, Finding]) -> None:
    """Flag images whose annotations have changed. The job will look at them afresh."""
    # An image with no answers can be flagged only as a source's frame.
    if flagged := [each for each in findings if each.state != Image.State.OPEN or each.source_id]:
        _unflag(flagged)
    insert(
        Flag(project=project, image=image, reason=reason, priority=priority(reason, 1 - image.lot))
        for image, finding in findings.items()
        for reason in _reasons(project, image, finding)
    )


def _reasons(project: Project, image: Image, finding: Finding) -> Iterator[Flag.Reason]:
    if finding.dispute:
        yield finding.dispute
    if finding.state == Image.State.LABELLED and finding.basis != Basis.REVIEWED:
        if project.confirm_tests and image.side == Side.TEST:
            yield Reason.TEST
        if image.lot < audit_rate(project, finding.basis):
            yield Reason.AUDIT


def open_to_doubt(project: Project) -> dict[int, int]:
    """Each image whose settled label a reviewer hasn't seen, with its class's id."""
    return dict(_doubtable(project.verdicts.all()))


def _doubtable(verdicts: QuerySet[Verdict]) -> Iterable[tuple[int, int]]:
    settled = verdicts.filter(image__state=Image.State.LABELLED)
    return settled.exclude(basis__in=[Basis.REVIEWED, Basis.AUTO]).values_list("image", "label")


def replace_found(project: Project, labels: dict[int, int], found: Sequence[Flag]) -> None:
    """Make these the job's flags, writing only what changed.

    `labels` is `open_to_doubt` as the job saw it. An image whose label has moved on is left out.
    """
    fields = ("image_id", "reason", "priority", "label_id", "confidence", "other_id")
    stored = project.flags.filter(reason__in=FOUND_BY_JOB).values_list(*fields, "pk")
    old = {row[:-1]: row[-1] for row in stored}
    new = {tuple(getattr(flag, name) for name in fields): flag for flag in found}
    changes: dict[int, tuple[list[int], list[Flag]]] = defaultdict(lambda: ([], []))
    for key in old.keys() - new.keys():
        changes[key[0]][0].append(old[key])
    for key in new.keys() - old.keys():
        changes[key[0]][1].append(new[key])
    for chunk in pieces(list(changes)):
        with transaction.atomic():
            project.lock()
            Flag.objects.filter(pk__in=[pk for each in chunk for pk in changes[each][0]]).delete()
            now = dict(_doubtable(Verdict.objects.filter(image__in=chunk)))
            fresh = [f for pk in now if now[pk] == labels.get(pk) for f in changes[pk][1]]
            others = Image.objects.filter(pk__in=[flag.other_id for flag in fresh if flag.other_id])
            present = {None, *others.values_list("pk", flat=True)}
            insert(flag for flag in fresh if flag.other_id in present)
    if changes:
        revisions.announce_alone(project, revisions.FLAGS)
