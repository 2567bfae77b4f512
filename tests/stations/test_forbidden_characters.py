"""Stored names with characters that mail headers or XML forbid."""

import email.policy
import sys
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import pytest
from django.core.mail import EmailMessage

from labeling.sanitizing import sanitize_mail_line, sanitize_xml
from labeling.stations.alerts.deliveries import deliver_due
from tests.stations.receivers import mail_server
from tests.stations.test_alerts import look
from tests.stations.test_station import minutes

NAME = "屋顶\u2028a\x85b\r\nc\x0b\x1cd\uffff=?utf-8?q?=0A?="


@pytest.fixture
def renamed_source(project, source, film):
    project.name = source.name = NAME
    project.save()
    source.save()
    project.classes.filter(key="blue").update(name=NAME)
    film(source, minutes(["blue"] * 3))
    return source


def test_mail_is_sent(renamed_source, rule, mail_port):
    rule(emails=["duty@example.org"])
    look()

    with mail_server(mail_port) as mails:
        deliver_due()

    (mail,) = mails
    assert mail["Subject"].count("屋顶 a b") == mail.get_content().count("屋顶 a b") == 3


@pytest.mark.parametrize("chart", ["calendar", "timeline"])
def test_chart_is_well_formed(renamed_source, api, reviewer, chart):
    content = api(reviewer).download(f"sources/{renamed_source.pk}/charts/{chart}/")

    assert "d\ufffd=?" in ElementTree.fromstring(content).findtext("{*}title")


def test_every_code_point_gives_valid_xml():
    text = "".join(map(chr, range(sys.maxunicode + 1)))

    parsed = ElementTree.fromstring(sanitize_xml(f"<a>{escape(text)}</a>").encode()).text

    # 29 control characters, 2,048 surrogates, 2 noncharacters and U+FFFD itself.
    assert (len(parsed), parsed.count("\ufffd")) == (len(text), 29 + 2048 + 2 + 1)


def test_every_unprintable_bmp_character_gives_valid_subject():
    unprintable = [each for each in map(chr, range(0x10000)) if not each.isprintable()]
    for start in range(0, len(unprintable), 100):
        subject = sanitize_mail_line(f"<{''.join(unprintable[start : start + 100])}>")

        content = EmailMessage(subject).message(policy=email.policy.SMTP).as_bytes()

        received = email.message_from_bytes(content, policy=email.policy.default)["Subject"]
        assert "".join(received.split()) == "".join(subject.split())
