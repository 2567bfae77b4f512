import base64
import hashlib
import hmac
import json
from datetime import timedelta

from django.utils.timezone import now

from labeling.models import Alert, Delivery
from labeling.stations.alerts import deliveries
from labeling.stations.alerts.episodes import Sentry
from labeling.stations.live.settings import issue_token
from tests.services import free_port
from tests.stations.receivers import mail_server, webhook_receiver
from tests.stations.test_station import minutes


def look():
    Sentry(grace=timedelta()).look()
    return [(each.kind, each.ended_at is None) for each in Alert.objects.order_by("pk")]


def test_a_class_that_holds_is_one_episode(source, film, rule):
    rule(frames=3)
    frames = minutes(
        ["blue", "blue", "red", "blue", "green", None, "blue", "red", "blue", "red", "red", "red"]
    )
    states = []
    for frame in frames:
        film(source, [frame])
        states.append(look())
    assert (
        states == [[]] * 6 + [[("class", True)]] * 5 + [[("class", False)]] and look() == states[-1]
    )
    assert Alert.objects.values_list("started_at", "ended_at").get() == (frames[3][0], frames[9][0])


def test_an_old_archive_raises_none(source, film, rule):
    for kind in ("class", "silent", "unfamiliar"):
        rule(kind=kind)
    film(source, minutes(["blue"] * 20, ending=200))
    film(source, minutes(["blue"] * 20, ending=100), unfamiliar=True)
    assert look() == []


def test_a_live_source_that_falls_silent_or_turns_strange(source, film, api, reviewer):
    issue_token(source=source)
    assert look() == []
    source.project.sources.update(live_since=now() - timedelta(hours=1))
    Sentry().look()
    assert not Alert.objects.exists(), "just after a start, the watchers may not have caught up"
    assert look() == look() == [("silent", True)]
    assert "roof: “No frames” since" in api(reviewer).get("/projects/sky/stations/").text
    film(source, minutes(["red"] * 10), unfamiliar=True)
    assert look() == [("silent", False), ("unfamiliar", True)]


def test_mail_and_webhook_are_retried_in_order_and_arrive_once(
    source, film, rule, settings, monkeypatch
):
    monkeypatch.setattr(deliveries, "FIRST_WAIT", timedelta())
    mail_port, port = free_port(), free_port()
    settings.MAILERS = {"default": {"OPTIONS": {"host": "127.0.0.1", "port": mail_port}}}
    secret = rule(frames=2, emails=["duty@example.org"], webhook=f"http://127.0.0.1:{port}/hook")[
        "secret"
    ]
    film(source, minutes(["blue", "blue", "red", "red"]))
    look()
    deliveries.deliver_due()
    assert (
        list(Delivery.objects.order_by("pk").values_list("attempts", "sent_at"))
        == [(1, None)] * 2 + [(0, None)] * 2
    )
    with mail_server(mail_port) as mails, webhook_receiver(port, [500, 429]) as calls:
        for _ in range(6):
            look()
            deliveries.deliver_due()
    assert [("since" in each["Subject"], each["To"]) for each in mails] == [
        (True, "duty@example.org"),
        (False, "duty@example.org"),
    ]
    assert [json.loads(body)["type"] for _headers, body in calls] == ["alert.started"] * 3 + [
        "alert.ended"
    ]
    assert len({headers["webhook-id"] for headers, _body in calls}) == 2
    for headers, body in calls:
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
        signature = hmac.new(base64.b64decode(secret[6:]), signed, hashlib.sha256).digest()
        assert headers["webhook-signature"] == f"v1,{base64.b64encode(signature).decode()}"


def test_a_receiver_that_stays_down_is_given_up_and_the_page_says_so(
    source, film, rule, api, reviewer, monkeypatch
):
    monkeypatch.setattr(deliveries, "MAX_ATTEMPTS", 1)
    rule(frames=1, webhook=f"http://127.0.0.1:{free_port()}/private-part")
    film(source, minutes(["blue"]))
    look()
    deliveries.deliver_due()
    page = api(reviewer).get("/projects/sky/alerts/").text
    assert "wasn’t delivered" in page and "private-part" not in page


def test_only_a_site_admin_sets_or_sees_a_webhook(rule, api, admin):
    address = f"alert-rules/{rule(webhook='http://127.0.0.1:9/a')['id']}/"
    assert api(admin).patch(address, {"webhook": "http://127.0.0.1:9/b"}).status_code == 403
    shown = api(admin).patch(address, {"frames": 5}).json()
    assert shown["has_webhook"] and not {"webhook", "secret"} & set(shown)
    assert "127.0.0.1:9" not in api(admin).get("/projects/sky/alerts/").text
