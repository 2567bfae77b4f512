"""Changing a rule or a source while an alert is open, and repeating a form."""

import json
from datetime import timedelta

import pytest
from django.test import Client
from django.utils.timezone import now

from labeling.models import Alert, AlertRule, Delivery
from labeling.stations.alerts.deliveries import deliver_due
from labeling.stations.live.settings import watch
from tests.services import free_port
from tests.stations.receivers import mail_server, webhook_receiver
from tests.stations.test_alerts import look
from tests.stations.test_station import minutes

EMAIL = "duty@example.org"


def deliver_all():
    for _ in range(Delivery.objects.count()):
        deliver_due()


def list_deliveries():
    return list(Delivery.objects.order_by("pk").values_list("event", "email"))


@pytest.fixture
def silence_rule(source, rule, settings, tmp_path):
    """A rule with an open alert, for a watched source that has been silent for an hour."""
    settings.FOLDER_ROOTS = [tmp_path]
    (directory := tmp_path / "camera").mkdir()
    created = rule(kind="silent", emails=[EMAIL])
    watch(source=source, folder=str(directory))
    source.project.sources.update(live_since=now() - timedelta(hours=1))
    assert look() == [("silent", True)]
    return created


@pytest.fixture
def rule_path(source, film, rule):
    """The path of a rule for blue and green, with an alert that blue frames opened."""
    created = rule(frames=2, emails=[EMAIL])
    film(source, minutes(["blue", "blue"], ending=3))
    assert look() == [("class", True)]
    return f"alert-rules/{created['id']}/"


def test_unwatching_silent_source_reports_no_recovery(
    silence_rule, source, mail_port, api, reviewer
):
    watch(source=source, folder="")

    assert look() == [("silent", False)]
    with mail_server(mail_port) as mails:
        deliver_all()
    _start, end = (mail["Subject"] for mail in mails)
    assert "ended" not in end and end.endswith("The source is no longer live.")
    assert "The source is no longer live." in api(reviewer).get("/projects/sky/alerts/").text


def test_only_new_frame_ends_silence(silence_rule, source, film, api, admin, tmp_path):
    api(admin).patch(f"alert-rules/{silence_rule['id']}/", {"minutes": 600})
    watch(source=source, folder="")
    watch(source=source, folder=str(tmp_path / "camera"))
    film(source, [(now() - timedelta(minutes=1), "red")])
    source.project.images.update(created_at=now() - timedelta(hours=2))
    assert look() == [("silent", True)]

    film(source, [(now(), "red")])

    assert look() == [("silent", False)]
    assert Alert.objects.get().end_reason == "recovered"


@pytest.mark.parametrize(
    "changes",
    [
        {"classes": ["green", "blue"]},
        {"classes": ["blue"]},
        {"source": "roof"},
        {"frames": 1},
    ],
)
def test_edit_that_covers_open_alert_continues_it(rule_path, source, film, api, admin, changes):
    assert api(admin).patch(rule_path, changes).status_code == 200
    film(source, minutes(["blue", "blue", "blue"]))

    assert look() == [("class", True)]
    assert list_deliveries() == [("started", EMAIL)]


@pytest.mark.parametrize(
    "changes", [{"classes": ["green"]}, {"source": "mast"}, {"kind": "unfamiliar"}]
)
def test_edit_that_excludes_open_alert_ends_it(rule_path, project, api, admin, changes):
    project.sources.create(name="mast")

    for _ in range(2):
        assert api(admin).patch(rule_path, changes).status_code == 200

    assert look() == [("class", False)]
    assert api(admin).get("alerts/").json()[0]["end_reason"] == "rule-changed"
    assert list_deliveries() == [("started", EMAIL), ("ended", EMAIL)]


@pytest.mark.parametrize("is_start_sent", [True, False])
def test_replaced_recipient_gets_both_messages_or_neither(
    rule_path, source, film, api, admin, mail_port, is_start_sent
):
    with mail_server(mail_port) as mails:
        if is_start_sent:
            deliver_all()
        api(admin).patch(rule_path, {"emails": ["night@example.org"]})
        film(source, minutes(["red", "red"]))
        look()
        deliver_all()

    def list_ends(address):
        return ["ended" in mail["Subject"] for mail in mails if mail["To"] == address]

    assert list_ends("night@example.org") == [False, True]
    assert list_ends(EMAIL) == ([False, True] if is_start_sent else [])


def test_corrected_webhook_gets_pending_messages(source, film, rule, api, site_admin):
    created = rule(frames=1, webhook=f"http://127.0.0.1:{free_port()}/")
    film(source, minutes(["blue", "red"]))
    look()
    deliver_all()

    with webhook_receiver(port := free_port()) as calls:
        changes = {"webhook": f"http://127.0.0.1:{port}/"}
        api(site_admin).patch(f"alert-rules/{created['id']}/", changes)
        deliver_all()

    assert [json.loads(body)["type"] for _, body in calls] == ["alert.started", "alert.ended"]


def test_removing_rule_sends_end_after_start(source, film, rule, api, admin):
    port = free_port()
    created = rule(frames=1, webhook=f"http://127.0.0.1:{port}/")
    film(source, minutes(["blue"]))
    look()

    assert api(admin).delete(f"alert-rules/{created['id']}/").status_code == 204

    with webhook_receiver(port) as calls:
        deliver_due()
        assert len(calls) == 1
        deliver_due()
    events = [json.loads(body) for _, body in calls]
    assert [(event["type"], event["end_reason"]) for event in events] == [
        ("alert.started", None),
        ("alert.ended", "rule-removed"),
    ]


def test_repeated_forms_act_once(project, admin):
    client = Client()
    client.force_login(admin)
    form = {"kind": "class", "source": "", "classes": ["blue"], "frames": 3, "minutes": 30}

    responses = [client.post("/projects/sky/alert-rules/", form) for _ in range(2)]
    path = f"/projects/sky/alert-rules/{AlertRule.objects.get().pk}/"
    responses += [client.post(path, form | {"remove": ""}) for _ in range(2)]
    responses.append(client.post(path, form))

    assert {(each.status_code, each.url) for each in responses} == {(302, "/projects/sky/alerts/")}
    assert not AlertRule.objects.exists()


def test_api_returns_existing_equal_rule(project, api, admin):
    first, second, third = (
        api(admin).post("alert-rules/", {"kind": "silent", "minutes": count}) for count in (5, 5, 6)
    )

    assert [each.status_code for each in (first, second, third)] == [201, 200, 201]
    assert first.json() == second.json()
