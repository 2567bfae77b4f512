import runpy
from importlib.util import find_spec

import pytest
from kombu.exceptions import OperationalError

from skysite.celery import app as current_app
from skysite.checks import check_site
from tests import services

pytestmark = pytest.mark.once


@pytest.fixture(scope="module")
def tls_redis(tmp_path_factory):
    """Return the port and the certificate path of a Redis server that accepts only TLS."""
    services.create_certificate(directory := tmp_path_factory.mktemp("tls"))
    port = services.free_port()
    options = ["--save", "", "--tls-port", str(port), "--tls-auth-clients", "no"]
    options += ["--tls-cert-file", "certificate", "--tls-key-file", "key"]
    with services.running(services.redis_command(0, *options), port, cwd=directory):
        yield port, directory / "certificate"


@pytest.fixture
def connect_to_broker(settings):
    """Return a function that configures Celery from a REDIS_URL, and connects to it."""

    def connect(url):
        settings.REDIS_URL = url
        app = runpy.run_path(find_spec("skysite.celery").origin)["app"]
        with app.connection_for_write() as connection:
            return connection.ensure_connection(max_retries=0).default_channel.client.ping()

    yield connect
    current_app.set_default()
    current_app.set_current()


@pytest.mark.parametrize(
    ("url", "error"),
    [
        ("rediss://127.0.0.1:{port}/0", "self.signed certificate"),
        ("rediss://127.0.0.1:{port}/0?ssl_check_hostname=true", "self.signed certificate"),
        ("rediss://localhost:{port}/0?ssl_ca_certs={certificate}", "Hostname mismatch"),
    ],
)
def test_unverified_redis_certificate_is_rejected(db, tls_redis, connect_to_broker, url, error):
    port, certificate = tls_redis

    with pytest.raises(OperationalError, match=error):
        connect_to_broker(url.format(port=port, certificate=certificate))

    (warning,) = check_site()
    assert "ssl_ca_certs" in warning.hint


def test_private_certificate_authority_is_accepted(db, tls_redis, connect_to_broker):
    port, certificate = tls_redis

    assert connect_to_broker(f"rediss://127.0.0.1:{port}/0?ssl_ca_certs={certificate}")
    assert check_site() == []


def test_hsts_covers_only_the_sites_host(db, client, settings, monkeypatch):
    monkeypatch.setenv("SKYSITE_URL", "https://sky.example")
    for name, value in runpy.run_path(find_spec("skysite.settings").origin).items():
        if name.startswith("SECURE_"):
            setattr(settings, name, value)

    response = client.get("/accounts/login/", secure=True)

    assert response["Strict-Transport-Security"] == "max-age=31536000"
