import io
import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from skysite.accounts.tokens import create_token
from skysite.operations.models import Action

pytestmark = pytest.mark.either
NEW_PASSWORD = {"new_password1": "battery staple 7", "new_password2": "battery staple 7"}


def is_valid_link(link):
    return Client().get(link, follow=True).context["validlink"]


def is_valid_token(token):
    response = Client().get("/api/v1/me/", headers={"Authorization": f"Bearer {token}"})
    return response.status_code == 200


@pytest.fixture
def create_link(api, annotator, site_admin):
    path = f"/api/v1/people/{annotator.pk}/reset-link/"
    return lambda by=site_admin: api(by).post(path).json()["link"]


@pytest.fixture
def update_person(api, site_admin):
    return lambda user, **fields: api(site_admin).patch(f"/api/v1/people/{user.pk}/", fields)


def test_deactivation_revokes_link_permanently(annotator, create_link, update_person, client):
    link = create_link()
    form_path = client.get(link).url

    update_person(annotator, active=False)
    assert not is_valid_link(link)
    update_person(annotator, active=True)

    assert not is_valid_link(link)
    assert not client.post(form_path, NEW_PASSWORD).context["validlink"]
    assert is_valid_link(create_link())


def test_newer_link_revokes_older_link(create_link):
    links = [create_link(), create_link()]

    assert [is_valid_link(link) for link in links] == [False, True]


@pytest.mark.parametrize("field", ["site_admin", "active"])
def test_link_is_revoked_with_its_authors_access(reviewer, create_link, update_person, field):
    update_person(reviewer, site_admin=True)
    link = create_link(by=reviewer)
    assert is_valid_link(link)

    update_person(reviewer, **{field: False})
    update_person(reviewer, **{field: True})

    assert not is_valid_link(link)


def test_only_a_sent_email_revokes_older_links(
    annotator, create_link, update_person, client, settings, mailoutbox
):
    def request_email():
        client.post("/accounts/password_reset/", {"email": "a@example.org"})

    User.objects.filter(pk=annotator.pk).update(email="a@example.org")
    admin_link = create_link()
    request_email()
    assert is_valid_link(admin_link)

    settings.EMAIL_URL = "smtp://127.0.0.1"
    request_email()
    Action.objects.update(at=timezone.now() - timedelta(minutes=6))
    request_email()
    request_email()
    update_person(annotator, site_admin=False)

    links = [admin_link, *(re.search(r"http\S+", mail.body)[0] for mail in mailoutbox)]
    assert [is_valid_link(link) for link in links] == [False, False, True]


def test_reset_revokes_api_tokens_and_reports_it(annotator, reviewer, create_link, client):
    tokens = [create_token(annotator), create_token(reviewer)]
    form_path = client.get(create_link()).url
    assert "revokes all your API tokens" in client.get(form_path).text

    response = client.post(form_path, NEW_PASSWORD, follow=True)

    assert "API tokens revoked: 1." in response.text
    assert [is_valid_token(token) for token in tokens] == [False, True]


@pytest.mark.parametrize(("password", "is_reset"), [("correct horse", False), ("staple 77", True)])
def test_adduser_revokes_tokens_if_password_differs(
    annotator, command, monkeypatch, password, is_reset
):
    old_token = create_token(annotator)
    monkeypatch.setattr("sys.stdin", io.StringIO(password))

    stdout, stderr, _ = command("adduser", "annotator", "--password-stdin", "--token")

    assert is_valid_token(stdout.strip())
    assert is_valid_token(old_token) != is_reset
    assert ("revoked" in stderr) == is_reset
