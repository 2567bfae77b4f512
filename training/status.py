"""What to tell people about a project's model: how good it is, or why there is none."""

from dataclasses import dataclass
from datetime import datetime

from django.utils.translation import gettext as _

from inference import charge, registry
from inference.apps import CLASSIFY, EMBED
from inference.models import Appointment, ModelVersion
from labeling.classes import ClassFinder
from labeling.models import Job, Project, Side
from labeling.splits.sampling import MIN_TEST_LABELS
from training.apps import REFIT
from training.auto.watch import describe_auto_labels_at_risk
from training.examples import training_verdicts
from training.judging.assessment import Assessment
from training.judging.scores import Score
from training.models.curves import LEAST_LABELS, LEAST_TESTS, LearningCurve


@dataclass(frozen=True)
class ModelScore(Score):
    provisional: bool
    # What a provisional score is called, or "" if it has too few labels to be worth showing.
    title: str
    notes: list[str]
    counts_days: bool


@dataclass(frozen=True)
class ModelStatus:
    number: int | None = None
    training_labels: int = 0
    fitted_at: datetime | None = None
    score: ModelScore | None = None
    # Why suggestions are missing or stale, and what to do. Empty when all is well.
    problem: str = ""
    waiting_for: str = ""
    has_test_images: bool = True
    recipe: str | None = None
    curve: LearningCurve | None = None
    # What a change of region has meant for the active model.
    notice: str = ""
    curve_needs = LEAST_LABELS, LEAST_TESTS


def status_of(project: Project) -> ModelStatus:
    jobs = project.jobs.filter(kind__in=[CLASSIFY, EMBED, REFIT]).order_by("kind")
    problem = next(filter(None, map(_problem, jobs)), "")
    if version := registry.in_charge(project):
        testable = bool(version.score) or project.images.filter(side=Side.TEST).exists()
        return ModelStatus(
            version.number,
            version.label_count,
            version.created_at,
            _read_score(version),
            problem,
            has_test_images=testable,
            recipe=version.recipe,
            notice=describe_handover(project) or charge.describe_reframing(version),
            curve=LearningCurve.objects.filter(project=project).first(),
        )
    return ModelStatus(problem=problem, waiting_for="" if problem else what_is_missing(project))


def describe_handover(project: Project) -> str:
    """Return why the live model took over, if that was for a change of region, or ""."""
    if project.appointments.values_list("reason", flat=True).first() != Appointment.Reason.REGION:
        return ""
    return _(
        "The live model took over, because a source's region changed after the previous model was "
        "trained. Train that recipe again to use the new region."
    )


def _read_score(version: ModelVersion) -> ModelScore | None:
    if not version.score:
        return None
    fields = dict(version.score)
    if "assessment" not in fields:
        note = _("This score is from before the upgrade. A worker will recalculate it.")
        return ModelScore(
            **fields,
            provisional=True,
            title=_("Provisional score"),
            notes=[note],
            counts_days=False,
        )
    assessment = Assessment.from_json(fields.pop("assessment"))
    return ModelScore(
        **fields,
        provisional=assessment.provisional,
        title=assessment.title if fields["count"] >= MIN_TEST_LABELS else "",
        notes=assessment.list_notes(ClassFinder(version.project)),
        counts_days=assessment.overlap.has_days,
    )


def has_two_classes(project: Project) -> bool:
    return len(training_verdicts(project).values("label").distinct()[:2]) == 2


def what_is_missing(project: Project) -> str:
    if has_two_classes(project):
        return _("The model is learning from the first labels.")
    if len(project.verdicts.values("label").distinct()[:2]) == 2:
        return _(
            "Suggestions start once training images have labels in two classes. "
            "Labels on test images don't count, since the model never learns from those."
        )
    return _("Suggestions start once images have labels in two classes.")


def _problem(job: Job) -> str:
    if job.state == Job.State.CANCELLED:
        return _("An admin stopped the model's work. It can be resumed on the project page.")
    return job.message


def list_activation_warnings(version: ModelVersion) -> list[str]:
    """Return what an admin should know before making `version` the active model."""
    warnings = charge.describe_reframing(version), describe_auto_labels_at_risk(version.project)
    return list(filter(None, warnings))
