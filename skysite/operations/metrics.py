"""Prometheus metrics. They come from the database, so any web process gives the same."""

from collections.abc import Iterator

from django.conf import settings
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from labeling.models import Alert, Delivery, Image, Source
from labeling.stations.frames import timed
from skysite.operations import state

Sample = tuple[list[str], float]


def _gauge(name: str, meaning: str, labels: list[str], samples: list[Sample]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"skysite_{name}", meaning, labels=labels)
    for values, number in samples:
        family.add_metric(values, number)
    return family


class Site(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        queues = state.queues()
        yield _gauge(
            "workers", "Workers that are alive.", ["queue"], [([e.name], e.workers) for e in queues]
        )
        jobs: list[Sample] = [
            ([e.name, each], getattr(e, each))
            for e in queues
            for each in ("waiting", "running", "failed")
        ]
        yield _gauge("jobs", "Jobs that aren't done.", ["queue", "state"], jobs)
        yield _gauge(
            "scheduler_up", "Whether a scheduler is alive.", [], [([], state.has_scheduler())]
        )
        counts = (
            Image.objects.filter(project__deleted=False)
            .values_list("project__slug", "state")
            .annotate(Count("pk"))
        )
        yield _gauge(
            "images",
            "Images.",
            ["project", "state"],
            [([slug, each], n) for slug, each, n in counts],
        )
        yield _gauge(
            "images_set_aside", "Images that crash workers.", [], [([], state.set_aside().count())]
        )
        live = (
            Source.objects.filter(project__deleted=False)
            .exclude(live_since=None)
            .select_related("project")
        )
        latest = [(each, timed(each).values_list("time", flat=True).last()) for each in live]
        times: list[Sample] = [
            ([e.project.slug, e.name], time.timestamp()) for e, time in latest if time
        ]
        yield _gauge(
            "last_frame_timestamp_seconds", "Of each live source.", ["project", "source"], times
        )
        yield _gauge(
            "open_alerts",
            "Alerts that go on.",
            [],
            [([], Alert.objects.filter(ended_at=None).count())],
        )
        unsent = Delivery.objects.exclude(due_at=None).count()
        yield _gauge("unsent_alerts", "Mails and webhook calls that wait.", [], [([], unsent)])


@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        raise Http404
    if not constant_time_compare(
        request.headers.get("Authorization", ""), f"Bearer {settings.METRICS_TOKEN}"
    ):
        return HttpResponse(
            "Send SKYSITE_METRICS_TOKEN as a bearer token.",
            status=401,
            content_type="text/plain",
            headers={"WWW-Authenticate": "Bearer"},
        )
    return HttpResponse(generate_latest(Site()), content_type=CONTENT_TYPE_LATEST)
