"""The job that classifies live sources' newest frames at once, whatever else is going on."""

from datetime import timedelta

from django.utils import timezone

from inference import classifying, embedding, loading, registry
from inference.models import Outfit
from labeling.jobs.run import Run
from labeling.models import Image, Source
from labeling.stations.frames import timed

# Any others are left to the bulk workers.
NEWEST, RECENT = 4, timedelta(hours=3)


def classify_newest(run: Run) -> None:
    project, since = run.project, timezone.now() - RECENT
    ids = [
        pk
        for source in project.sources.exclude(live_since=None)
        for pk in timed(source)
        .filter(time__gte=since)
        .reverse()
        .values_list("pk", flat=True)[:NEWEST]
    ]
    images = list(Image.objects.filter(pk__in=ids, suggestion=None))
    if not images or (version := registry.in_charge(project)) is None:
        return
    # A recipe's model needs the vectors too, to tell an unfamiliar frame.
    embedding.embed_these(run, Outfit.of(project).in_use, [each.pk for each in images])
    if not version.reads_vectors:
        classifying.classify_these(version, images)


def warm_up() -> None:
    if Source.objects.exclude(live_since=None).exists():
        loading.warm_up()
