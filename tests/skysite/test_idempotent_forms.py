"""Submitting a form twice has the effect of submitting it once."""

import re
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.contrib.sessions.models import Session
from django.db import connection
from django.test import Client

from labeling.jobs.dispatch import enqueue
from labeling.models import Image, Job
from skysite.accounts.models import ApiToken, Invitation, ResetLink
from skysite.accounts.tokens import create_token

pytestmark = pytest.mark.either


@pytest.fixture
def browser(site_admin):
    (client := Client(enforce_csrf_checks=True)).force_login(site_admin)
    return client


def read_form(browser, page_path, marker):
    """Return the action and hidden fields of the first form on the page that contains `marker`."""
    forms = re.findall(r"<form.*?</form>", browser.get(page_path).text, re.DOTALL)
    form = next(form for form in forms if marker in form)
    action = re.search(r'action="(.*?)"', form)
    fields = re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', form)
    return action[1] if action else page_path, dict(fields)


def find_secrets(response):
    return re.findall(r'id="(?:secret|link)" value="(.+?)"', response.text)


SECRET_FORMS = pytest.mark.parametrize(
    ("page_path", "button", "values", "model"),
    [
        ("/accounts/me/", "Make a new token", {"name": "script"}, ApiToken),
        ("/projects/sky/members/", "Make a link", {"role": "reviewer"}, Invitation),
        ("/people/", "Make a reset link", {"reset": ""}, ResetLink),
    ],
)


@SECRET_FORMS
def test_secret_is_created_and_shown_once(browser, annotator, page_path, button, values, model):
    action, fields = read_form(browser, page_path, button)

    assert browser.post(action, fields | values).url == page_path
    digest = model.objects.get().digest
    assert browser.post(action, fields | values).url == page_path

    (secret,) = find_secrets(page := browser.get(page_path))
    assert "no-store" in page["Cache-Control"]
    assert find_secrets(browser.get(page_path)) == []
    assert secret not in str(Session.objects.get().get_decoded())
    assert model.objects.get().digest == digest

    model.objects.all().delete()
    browser.post(action, fields | values)
    assert not model.objects.exists()

    action, fields = read_form(browser, page_path, button)
    (new_secret,) = find_secrets(browser.post(action, fields | values, follow=True))
    assert new_secret != secret


@pytest.mark.django_db(transaction=True)
def test_concurrent_submissions_create_one_valid_token(browser):
    action, fields = read_form(browser, "/accounts/me/", "Make a new token")
    barrier = Barrier(2)

    def submit_form(_index):
        client = Client()
        client.cookies.load({name: cookie.value for name, cookie in browser.cookies.items()})
        barrier.wait()
        try:
            return client.post(action, fields).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(submit_form, range(2))) == [302, 302]

    (secret,) = find_secrets(browser.get("/accounts/me/"))
    assert ApiToken.objects.count() == 1
    assert Client().get("/api/v1/me/", headers={"Authorization": f"Bearer {secret}"}).json()["id"]


@pytest.mark.parametrize(
    ("page_path", "button", "values", "message", "expected_state"),
    [
        ("/people/", "Revoke", {}, "token is revoked", (0, 1, 1, True)),
        ("/people/", "Make a reset link", {"active": "false"}, "Saved.", (0, 1, 1, False)),
        ("/projects/sky/members/", "Withdraw<", {}, "no longer works", (1, 0, 1, True)),
        (
            "/projects/sky/members/",
            'name="remove"',
            {"role": "annotator", "remove": ""},
            "member is removed",
            (1, 1, 0, True),
        ),
    ],
)
def test_repeated_removal_returns_to_its_page(
    browser, project, annotator, api, site_admin, page_path, button, values, message, expected_state
):
    create_token(annotator)
    api(site_admin).post("invitations/", {"role": "reviewer"})
    action, fields = read_form(browser, page_path, button)

    for _ in range(2):
        response = browser.post(action, fields | values, follow=True)
        assert response.redirect_chain == [(page_path, 302)]
        assert message in response.text

    annotator.refresh_from_db()
    counts = (ApiToken.objects.count(), Invitation.objects.count(), project.memberships.count())
    assert (*counts, annotator.is_active) == expected_state


def test_stale_role_form_does_not_restore_removed_member(browser, project, annotator):
    action, fields = read_form(browser, "/projects/sky/members/", 'name="remove"')
    project.memberships.all().delete()

    response = browser.post(action, fields | {"role": "admin"}, follow=True)

    assert "no longer a member" in response.text
    assert not project.memberships.exists()


@pytest.mark.parametrize("state", [Job.State.DONE, Job.State.CANCELLED])
def test_stale_retry_form_does_not_restart_job(browser, project, state):
    enqueue(project.pk, "embed")
    Job.objects.update(state=Job.State.FAILED)
    action, fields = read_form(browser, "/operations/", "Retry")
    Job.objects.update(state=state)

    browser.post(action, fields)

    assert Job.objects.get().state == state


def test_retry_form_names_its_images(browser, add_images):
    listed, unlisted = add_images(2)
    Image.objects.filter(pk=listed.pk).update(crashes=True)
    action, fields = read_form(browser, "/operations/", "retry-images")
    Image.objects.update(crashes=True)

    browser.post(action, fields)

    assert Image.objects.get(crashes=True) == unlisted
