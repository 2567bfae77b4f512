"""Sources whose frames don't come evenly: bursts, radar volumes, slow cameras and downtime."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils.timezone import now

from labeling.classes import ClassFinder
from labeling.models import Alert, AlertRule, Image
from labeling.stations.frames import spans
from labeling.stations.live.settings import issue_token
from labeling.stations.now import now_of
from labeling.stations.record import period_of
from tests.pictures import jpeg
from tests.stations.test_alerts import look

pytestmark = pytest.mark.either


def ago(minutes):
    return now() - timedelta(minutes=minutes)


@pytest.mark.parametrize(("size", "every"), [(2, 600), (9, 1200)])
def test_bursts_cover_the_time_between_them_but_not_an_outage(size, every):
    starts = [each for each in range(0, 86400, every) if not 7200 <= each < 14400]
    lengths, gaps = spans(np.add.outer(starts, 20.0 * np.arange(size)).ravel())
    assert (lengths.sum(), gaps.sum()) == (22 * 3600, 2)


def test_a_source_is_not_stale_between_its_bursts(project, source, film):
    film(source, [(ago(8 + 10 * n + late), "red") for n in range(9) for late in (0, 0.3)])
    assert now_of(source, ClassFinder(project)).key == "red"


def test_a_volume_is_one_frame_and_abnormal_if_any_sweep_is(project, source, film):
    project.classes.filter(key="red").update(key="abnormal")
    source.elevations = [0.5, 1.5, 2.5]
    source.save()
    AlertRule.objects.create(project=project, kind="class", classes=["abnormal"], frames=3)

    def volume(minutes, *keys):
        sweeps = film(source, [(ago(minutes - n / 3), key) for n, key in enumerate(keys)])
        Image.objects.filter(pk__in=[each.pk for each in sweeps]).update(volume=str(minutes))
        return look()

    assert volume(12, "abnormal", "abnormal", "abnormal") == []
    assert volume(7, "abnormal", "blue", "blue") == []
    assert volume(2, "blue", "abnormal", "blue") == [("class", True)]
    assert now_of(source, ClassFinder(project)).key == "abnormal"


@pytest.mark.parametrize(
    ("between", "states", "ended"),
    [("blue", [False, True], 595), (None, [False, True], 600), ("red", [True], None)],
)
def test_an_alert_ends_where_its_frames_did_during_downtime(
    project, source, film, between, states, ended
):
    rule = AlertRule.objects.create(project=project, kind="class", classes=["red"], frames=3)
    first = rule.alerts.create(
        source=source, kind="class", started_at=ago(610), decided_at=ago(600)
    )
    film(source, [(ago(n), between) for n in range(595, 15, -5) if between])
    film(source, [(ago(n), "red") for n in (15, 10, 5, 0)])
    assert [is_open for _kind, is_open in look()] == states
    at = Alert.objects.get(pk=first.pk).ended_at
    assert (at and round((now() - at).total_seconds() / 60)) == ended


@pytest.mark.parametrize(("quiet", "alerts"), [(50, []), (200, [("silent", True)])])
def test_an_hourly_camera_is_not_silent_between_frames(project, source, film, quiet, alerts):
    project.sources.update(live_since=ago(1000))
    AlertRule.objects.create(project=project, kind="silent")
    film(source, [(ago(quiet + 60 * n), "red") for n in range(5)])
    assert look() == alerts


def test_a_sent_time_is_by_the_sources_clock_and_in_a_possible_year(client, source):
    source.timezone = "America/Chicago"
    source.save()
    headers = {"Authorization": f"Bearer {issue_token(source=source)}"}

    def send(time):
        form = {"files": SimpleUploadedFile("a.jpg", jpeg()), "captured_at": time}
        return client.post("/api/v1/frames/", form, headers=headers).status_code

    assert [send(f"{year}-06-01T12:00:00") for year in ("0001", "9999", "2026")] == [400, 400, 200]
    assert source.images.get().captured_at == datetime(2026, 6, 1, 17, tzinfo=UTC)


def test_the_default_period_has_the_night_that_the_first_frame_is_in(source, film):
    source.latitude, source.longitude = 40, 0
    film(source, [(datetime(2026, 1, 10, 1, tzinfo=UTC), "red")])
    assert period_of([source]).first.day == 9
