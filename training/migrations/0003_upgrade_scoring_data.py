"""Give format 1 data its days, and mark the labels that no longer count as blind.

No image changes sides, no verdict changes class, and the active model stays.
"""

from datetime import UTC, timedelta
from zoneinfo import ZoneInfo

from django.db import migrations
from django.db.models import (
    Count,
    DateTimeField,
    Exists,
    ExpressionWrapper,
    F,
    Max,
    Min,
    OuterRef,
    Q,
)
from django.db.models.functions import TruncDate

DAY_START = timedelta(hours=6)


def add_days(apps, project):
    images = apps.get_model("labeling", "Image").objects.filter(project=project)
    timed = images.filter(captured_at__isnull=False)
    for source in [None, *apps.get_model("labeling", "Source").objects.filter(project=project)]:
        shift, zone = -DAY_START, ZoneInfo(source.timezone) if source else UTC
        if source and source.longitude is not None:
            shift, zone = shift + timedelta(hours=source.longitude / 15), UTC
        shifted = ExpressionWrapper(F("captured_at") + shift, output_field=DateTimeField())
        timed.filter(source=source).update(day=TruncDate(shifted, tzinfo=zone))
    duplicates = timed.filter(group=OuterRef("group")).order_by("pk").values("day")[:1]
    images.filter(captured_at=None, group__day__isnull=False).update(day=duplicates)
    spans = timed.values("day", "side").annotate(
        first_time=Min("captured_at"), last_time=Max("captured_at"), image_count=Count("*")
    )
    DaySpan = apps.get_model("labeling", "DaySpan")
    DaySpan.objects.bulk_create(DaySpan(project=project, **span) for span in spans)


def flag_shared_files(apps, project):
    images = apps.get_model("labeling", "Image").objects.filter(project=project)
    trained = images.filter(side="train").values("sha256")
    images.filter(side="test", sha256__in=trained).update(duplicate_in_training=True)


def mark_range_labels(apps, project):
    """Format 1 stores them as bulk decisions. A grid's differ in that each follows an answer."""
    annotations = apps.get_model("labeling", "Annotation").objects
    decisions = annotations.filter(project=project, origin="review", bulk=True)
    earlier = annotations.filter(image=OuterRef("image"), pk__lt=OuterRef("pk"))
    unanswered = decisions.filter(
        ~Exists(earlier),
        shown_confidence=None,
        image__source__isnull=False,
        image__day__isnull=False,
    )
    for user, client_id in set(unanswered.values_list("user", "client_id")):
        decisions.filter(user=user, client_id=client_id).update(unblinded_by="range")


def copy_sightings(apps, project):
    Exposure = apps.get_model("labeling", "Exposure")
    sightings = apps.get_model("inference", "Sighting").objects.filter(project=project)
    rows = sightings.values("image_id", "user_id", "created_at", blind_label_id=F("label"))
    Exposure.objects.bulk_create(Exposure(project=project, **row) for row in rows)
    seen_before = sightings.filter(
        image=OuterRef("image"), user=OuterRef("user"), created_at__lt=OuterRef("created_at")
    )
    annotations = apps.get_model("labeling", "Annotation").objects
    later = annotations.filter(Exists(seen_before), image__in=sightings.values("image"))
    later.filter(unblinded_by="").update(unblinded_by="prediction")


def unblind_verdicts(apps, project):
    """Rounds of auto-accept keep the test labels that they were given."""
    annotations = apps.get_model("labeling", "Annotation").objects
    marked = annotations.filter(~Q(unblinded_by="") | Q(informed=True), project=project)
    verdicts = apps.get_model("labeling", "Verdict").objects
    affected = verdicts.filter(project=project, blind=True, image__in=marked.values("image"))
    rounds = apps.get_model("training", "Acceptance").objects.filter(project=project)
    rounds.update(
        legacy_test_ids=list(affected.filter(image__side="test").values_list("pk", flat=True))
    )
    if affected.exists():
        support = annotations.filter(
            image=OuterRef("image"), label=OuterRef("label"), blind=True, undo=None, withdrawal=None
        )
        affected.filter(~Exists(support)).update(blind=False)
        # The job that this starts derives every verdict again, which covers merged classes too.
        bump_revision(apps, project, "rules")


def record_model_regions(apps, project):
    """A recipe's model gets the regions of its run, and a loaded one those of today."""
    sources = list(apps.get_model("labeling", "Source").objects.filter(project=project))
    runs = apps.get_model("training", "TrainingRun").objects.filter(project=project)
    trained = dict(runs.values_list("version", "regions"))
    versions = apps.get_model("inference", "ModelVersion").objects.filter(project=project)
    current = {str(each.pk): each.region for each in sources}
    for pk in versions.exclude(recipe="live").values_list("pk", flat=True):
        known = trained.get(pk, current)
        versions.filter(pk=pk).update(regions={key: known.get(key) for key in current})


def request_new_scores(apps, project):
    apps.get_model("training", "KeptTests").objects.filter(project=project).delete()
    apps.get_model("training", "LearningCurve").objects.filter(project=project).update(backbone="")
    annotations = apps.get_model("labeling", "Annotation").objects.filter(project=project)
    newest = annotations.aggregate(newest=Max("pk"))["newest"] or 0
    outfits = apps.get_model("inference", "Outfit").objects.filter(project=project)
    outfits.update(compare_after_annotation=newest)
    bump_revision(apps, project, "split")


def bump_revision(apps, project, topic):
    revisions = apps.get_model("labeling", "Revision").objects
    if not revisions.filter(project=project, topic=topic).update(number=F("number") + 1):
        revisions.create(project=project, topic=topic)


def upgrade_projects(apps, schema_editor):
    for project in apps.get_model("labeling", "Project").objects.filter(deleted=False):
        add_days(apps, project)
        flag_shared_files(apps, project)
        mark_range_labels(apps, project)
        copy_sightings(apps, project)
        unblind_verdicts(apps, project)
        record_model_regions(apps, project)
        request_new_scores(apps, project)


class Migration(migrations.Migration):
    dependencies = [
        ("inference", "0002_independent_scores"),
        ("labeling", "0002_independent_scores"),
        ("training", "0002_independent_scores"),
    ]
    run_before = [("inference", "0003_delete_sighting")]
    operations = [migrations.RunPython(upgrade_projects)]
