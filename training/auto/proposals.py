"""Working out what auto-accept would do, and an admin's word to do it."""

import hashlib
import json
from collections import Counter
from typing import Any

import numpy as np
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, Max, OuterRef
from django.utils.translation import gettext as _
from rest_framework import serializers

from inference import registry, vectors
from inference.head import Floats
from inference.models import ModelVersion
from labeling.classes import ClassFinder
from labeling.errors import RefusedError
from labeling.fields import StrictSerializer, validated
from labeling.jobs import revisions
from labeling.models import Project
from training.apps import ACCEPTANCES
from training.auto import thresholds
from training.auto.evidence import Judge
from training.auto.selection import describe_serving, find_candidates, waiting
from training.judging.bench import Bench
from training.models import Acceptance, AcceptedClass, ProposalCount

# With more images waiting than this, the counts are estimated from a sample.
SAMPLE = 5000
USUAL_PRECISION, PRECISIONS = 0.95, (0.5, 0.999)
USUAL_BURIED, BURIED = 0.2, (0.01, 0.5)


class Terms(StrictSerializer):
    precision = serializers.FloatField(
        min_value=PRECISIONS[0], max_value=PRECISIONS[1], default=USUAL_PRECISION
    )
    buried = serializers.FloatField(
        min_value=BURIED[0],
        max_value=BURIED[1],
        default=USUAL_BURIED,
        help_text="The largest share of a class's images that may be accepted as one other class.",
    )
    unprotected = serializers.ListField(
        child=serializers.CharField(),
        default=list,
        help_text="Classes that don't occur here, or that may be buried.",
    )


def propose(*, project: Project, by: User, terms: Any) -> Acceptance:
    """Freeze the live model, and find each class's threshold. No verdict is given yet."""
    given, finder = validated(Terms, terms), ClassFinder(project)
    unprotected = {finder.find(name) for name in given.pop("unprotected")}
    protected = [each.key for each in finder.in_use() if each not in unprotected]
    registry.usable(project, registry.live(project))
    if obstacle := describe_obstacle(project):
        raise RefusedError(obstacle)
    with transaction.atomic():
        project.lock()
        version = registry.live(project)
        assert version is not None
        if not all(finder.find(key).in_use for key in version.classes):
            raise RefusedError(_("The model hasn't caught up with the classes. Try again shortly."))
        project.acceptances.filter(state=Acceptance.State.PROPOSED).delete()
        read = vectors.of(project, version.backbone)
        acceptance = project.acceptances.create(
            version=version,
            by=by,
            protected=protected,
            test_labels=0,
            waiting=0,
            last_vector_id=read.aggregate(last=Max("pk"))["last"] or 0,
            largest_group=0,
            serving=describe_serving(project),
            **given,
        )
        keep_models(project)
    judge = Judge(project, registry.head_of(version))
    acceptance.test_labels = int(judge.evidence.alone.sum())
    acceptance.blind_labels = judge.blind_label_count
    acceptance.unlabelled_units = judge.unlabelled_unit_count
    acceptance.counts_days = judge.counts_days
    acceptance.largest_group = thresholds.largest_group(judge.group_sizes)
    acceptance.waiting = waiting(acceptance).count()
    sample = list(waiting(acceptance).order_by("lot").values_list("pk", flat=True)[:SAMPLE])
    facts = [
        version.number,
        given,
        protected,
        judge.image_ids,
        judge.evidence.truth.tolist(),
        sample,
    ]
    fingerprint = hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()
    rows, counts = _test_classes(acceptance, judge, judge.chances(sample), finder, fingerprint)
    _count_images(acceptance, rows, sample)
    with transaction.atomic():
        project.lock()
        # Only the newest proposal gets this far, so no two use the same part of the risk.
        if not project.acceptances.filter(pk=acceptance.pk).exists():
            raise RefusedError(_("Someone has just made another proposal. Reload the page."))
        acceptance.save()
        AcceptedClass.objects.bulk_create(rows)
        for count in counts:
            count.save()
    return acceptance


def describe_obstacle(project: Project) -> str:
    """Return why no round can be proposed on the project's test labels, or "" if one can."""
    if (live := registry.live(project)) is None:
        return ""
    bench = Bench(project)
    if not (sheet := bench.sheet(live)):
        return _("Auto-accept needs a final score, and there are no blind test labels yet.")
    if not (assessment := bench.assess(sheet, bench.tests)).provisional:
        return ""
    message = _("Auto-accept needs a final score, and this project's is provisional.")
    return " ".join([message, *assessment.list_notes(bench.finder)])


def _test_classes(
    acceptance: Acceptance, judge: Judge, pool: Floats, finder: ClassFinder, fingerprint: str
) -> tuple[list[AcceptedClass], list[ProposalCount]]:
    """Return each class's unsaved result, and the new counts of those that were really tested."""
    evidence, rows, new_counts = judge.evidence, {}, []
    counts = ProposalCount.objects.in_bulk([each.pk for each in finder.in_use()])
    mistaken = np.zeros(len(evidence.truth), dtype=bool)
    for label in finder.in_use():
        earlier = counts.get(label.pk, ProposalCount())
        number = earlier.count + (earlier.fingerprint != fingerprint)
        column = judge.keys.index(label.key)
        promise = judge.promise(acceptance, thresholds.get_alpha(number))
        sequence = thresholds.plan(pool, column, promise, acceptance.test_labels)
        next_alpha = thresholds.get_alpha(number + 1)
        found = thresholds.search(evidence, column, promise, sequence, next_alpha)
        if found.was_tested:
            new_counts.append(ProposalCount(label=label, count=number, fingerprint=fingerprint))
        rows[column] = AcceptedClass(
            acceptance=acceptance,
            label=label,
            sequence=sequence,
            alpha=promise.alpha,
            threshold=found.threshold,
            tested=found.tested,
            wrong=found.wrong,
            obstacle=found.obstacle or "",
            buries=None if found.buries is None else finder.find(judge.keys[found.buries]),
            more=found.more,
        )
        if found.threshold is not None:
            taken = thresholds.accepted(evidence.chances, column, found.threshold)
            mistaken |= taken & (evidence.truth != column)
    for column, row in rows.items():
        own = evidence.truth == column
        row.seen, row.seen_lost = int(own.sum()), int((own & mistaken).sum())
        row.lost = round(row.seen_lost / len(own) * acceptance.waiting) if row.seen else None
    return list(rows.values()), new_counts


def _count_images(acceptance: Acceptance, rows: list[AcceptedClass], sample: list[int]) -> None:
    """Set how many images each row would accept and hold back, from a `sample` of those waiting."""
    passed = {row.label.key: row.threshold for row in rows if row.threshold is not None}
    candidates = find_candidates(acceptance, sample, passed) if passed else []
    counts = Counter((each.key, each.is_acceptable) for each in candidates)
    scale = acceptance.waiting / max(len(sample), 1)
    for row in rows:
        row.images = round(counts[row.label.key, True] * scale)
        row.held_back = round(counts[row.label.key, False] * scale)


def is_outdated(acceptance: Acceptance) -> bool:
    """Return True if the active model or a class threshold has changed since it was proposed."""
    return acceptance.serving != describe_serving(acceptance.project)


@transaction.atomic
def apply(*, acceptance: Acceptance) -> None:
    acceptance.project.lock()
    if not acceptance.classes.filter(threshold__isnull=False).exists():
        raise RefusedError(_("No class has passed, so there is nothing to accept."))
    proposed = Acceptance.objects.filter(pk=acceptance.pk, state=Acceptance.State.PROPOSED)
    if proposed.exists() and is_outdated(acceptance):
        raise RefusedError(_("The active model or a threshold has changed since. Propose again."))
    if proposed.exists() and not acceptance.would_settle:
        raise RefusedError(_("This proposal would accept no image."))
    if proposed.update(state=Acceptance.State.RUNNING):
        revisions.announce(acceptance.project, ACCEPTANCES)
    acceptance.refresh_from_db()


def keep_models(project: Project) -> None:
    """Call it under the project's lock."""
    relied_on = Exists(Acceptance.objects.filter(version=OuterRef("pk")))
    ModelVersion.objects.filter(project=project).update(kept=relied_on)
