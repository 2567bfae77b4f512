"""Sending alerts over TLS, to servers with a certificate that the tests generate."""

import json
import runpy
import ssl
from importlib.util import find_spec
from urllib.parse import quote

import pytest
from aiosmtpd.smtp import AuthResult

from tests.services import create_certificate, free_port
from tests.stations.receivers import mail_server, webhook_receiver
from tests.stations.test_alert_delivery import EMAIL, send_deliveries

pytestmark = pytest.mark.once
USERNAME, PASSWORD = "alerts@example.org", "p@ss:/w%rd#"
SCHEMES = ["smtp+tls", "smtp+ssl"]


@pytest.fixture
def create_server_context(tmp_path, monkeypatch):
    """Return a function that creates a server's TLS context with a self-signed certificate."""

    def create(subject_name="IP:127.0.0.1", is_trusted=True):
        create_certificate(tmp_path, subject_name)
        certificate, key = tmp_path / "certificate", tmp_path / "key"
        if is_trusted:
            monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        return context

    return create


@pytest.fixture
def tls_mail_server(settings, monkeypatch):
    """Return a function that sets SKYSITE_EMAIL_URL to a server that requires TLS and a login."""

    def authenticate(server, session, envelope, mechanism, credentials):
        expected = USERNAME.encode(), PASSWORD.encode()
        return AuthResult(success=tuple(credentials) == expected, handled=False)

    def configure(scheme, context, password=PASSWORD):
        port = free_port()
        login = f"{quote(USERNAME, safe='')}:{quote(password, safe='')}"
        monkeypatch.setenv("SKYSITE_EMAIL_URL", f"{scheme}://{login}@127.0.0.1:{port}")
        settings.MAILERS = runpy.run_path(find_spec("skysite.settings").origin)["MAILERS"]
        # aiosmtpd's auth_require_tls recognizes only STARTTLS.
        options = {
            "smtp+tls": {"tls_context": context, "require_starttls": True},
            "smtp+ssl": {"ssl_context": context, "auth_require_tls": False},
        }
        return mail_server(port, authenticator=authenticate, auth_required=True, **options[scheme])

    return configure


# aiosmtpd warns about its own deprecated attribute, and about auth_require_tls=False.
ignore_aiosmtpd_warnings = pytest.mark.filterwarnings(
    "ignore:Session.login_data", "ignore:Requiring AUTH while not requiring TLS"
)
invalid_certificates = pytest.mark.parametrize(
    "certificate", [{"is_trusted": False}, {"subject_name": "DNS:other.invalid"}]
)


@ignore_aiosmtpd_warnings
@pytest.mark.parametrize("scheme", SCHEMES)
def test_mail_is_sent_with_login(queue_alert, tls_mail_server, create_server_context, scheme):
    queue_alert(emails=[EMAIL])

    with tls_mail_server(scheme, create_server_context()) as mails:
        assert send_deliveries() == [("sent", "")] * 2

    assert ["ended" in mail["Subject"] for mail in mails] == [False, True]


def test_wrong_password_is_not_retried(queue_alert, tls_mail_server, create_server_context):
    queue_alert(emails=[EMAIL])

    with tls_mail_server("smtp+tls", create_server_context(), password="wrong"):
        assert send_deliveries() == [("failed", "SMTP 535")] * 2


@ignore_aiosmtpd_warnings
@invalid_certificates
@pytest.mark.parametrize("scheme", SCHEMES)
def test_mail_requires_valid_certificate(
    queue_alert, tls_mail_server, create_server_context, scheme, certificate
):
    queue_alert(emails=[EMAIL])

    with tls_mail_server(scheme, create_server_context(**certificate)):
        assert send_deliveries() == [("pending", "SSLCertVerificationError"), ("pending", "")]


def test_webhook_is_sent_over_https(queue_alert, create_server_context):
    queue_alert(webhook=f"https://127.0.0.1:{(port := free_port())}/")

    with webhook_receiver(port, ssl_context=create_server_context()) as calls:
        assert send_deliveries() == [("sent", "")] * 2

    assert [json.loads(body)["type"] for _, body in calls] == ["alert.started", "alert.ended"]


@invalid_certificates
def test_webhook_requires_valid_certificate(queue_alert, create_server_context, certificate):
    queue_alert(webhook=f"https://127.0.0.1:{(port := free_port())}/")

    with webhook_receiver(port, ssl_context=create_server_context(**certificate)):
        assert send_deliveries() == [("pending", "SSLError"), ("pending", "")]
