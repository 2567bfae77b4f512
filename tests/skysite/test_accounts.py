import io
import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError
from django.test import Client
from django.utils import timezone

from skysite.accounts.invitations import invite_first_admin, link_path
from skysite.accounts.models import ApiToken, Invitation


def join(link, name="newcomer", password="a long enough one"):
    return Client().post(link, {"username": name, "password1": password, "password2": password})


@pytest.fixture
def link(api, admin):
    return api(admin).post("invitations/", {"role": "reviewer"}).json()["link"]


def test_the_first_admins_link_works_once(db):
    replaced, link = link_path(invite_first_admin()), link_path(invite_first_admin())
    assert join(replaced).status_code == 404
    assert "too short" in join(link, password="x").text
    assert join(link).status_code == 302
    assert join(link, "second").status_code == 404
    assert User.objects.get().is_superuser
    assert invite_first_admin() is None


def test_the_first_admins_link_dies_when_an_admin_is_made_otherwise(command):
    link = link_path(invite_first_admin())
    command("adduser", "boss", "--admin", "--token")
    assert join(link).status_code == 404


def test_an_invitation_gives_its_role_and_no_more(project, link):
    assert join(link).url == "/projects/sky/"
    joined = project.memberships.get(user__username="newcomer")
    assert (joined.role, joined.user.is_superuser) == ("reviewer", False)
    assert join(link, "second").status_code == 404


def test_an_invitation_expires(link):
    Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert join(link).status_code == 404


def test_an_invitation_from_the_page_can_be_withdrawn(client, admin):
    client.force_login(admin)
    page = client.post("/projects/sky/members/", {"role": "annotator"}, follow=True).text
    link = re.search(r'id="link" value="(.+?)"', page)[1]
    assert Client().get(link).status_code == 200
    client.post(f"/projects/sky/invitations/{Invitation.objects.get().pk}/")
    assert join(link).status_code == 404


@pytest.mark.parametrize(("had", "has"), [(None, "reviewer"), ("admin", "admin")])
def test_someone_with_an_account_accepts_and_loses_no_role(project, client, member, link, had, has):
    client.force_login(user := member("known", had))
    client.post(link)
    assert project.memberships.get(user=user).role == has


def test_a_removed_member_loses_access_but_not_their_labels(api, admin, annotator, image):
    api(annotator).label(image, "red")
    assert api(admin).delete(f"members/{annotator.pk}/").status_code == 204
    assert api(annotator).get(f"images/{image.pk}/view/").status_code == 404
    assert image.verdict.label.key == "red"


def test_an_admin_cannot_lock_themselves_out(api, admin):
    assert api(admin).patch(f"members/{admin.pk}/", {"role": "annotator"}).status_code == 400


def test_a_token_opens_the_api_and_is_stored_hashed(project, client, command):
    token = command("adduser", "robot", "--project", "sky", "--role", "reviewer", "--token")[
        0
    ].strip()

    def status(bearer):
        return client.get("/api/v1/projects/sky/", headers={"Authorization": bearer}).status_code

    assert [status(f"Bearer {token}"), status(f"Bearer {token}x"), status("Bearer")] == [
        200,
        401,
        401,
    ]
    assert token not in str(ApiToken.objects.values().get())
    assert not User.objects.get(username="robot").has_usable_password()
    User.objects.update(is_active=False)
    assert status(f"Bearer {token}") == 401


def test_a_password_from_stdin(client, command, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(" spaces stay here \r\n"))
    command("adduser", "气象员", "--password-stdin")
    form = {"username": "气象员", "password": " spaces stay here "}
    assert client.post("/accounts/login/", form).status_code == 302


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (("a", "--role", "admin", "--token"), "needs --project"),
        (("a", "--project", "none", "--token"), "no project"),
        (("a b", "--token"), "valid username"),
        (("a", "--password-stdin"), "too short"),
        (("a",), "no terminal"),
    ],
)
def test_adduser_names_a_mistake(command, monkeypatch, args, cause):
    monkeypatch.setattr("sys.stdin", io.StringIO("short\n"))
    with pytest.raises(CommandError, match=cause):
        command("adduser", *args)
    assert not User.objects.exists()


def test_a_signed_in_browser_needs_the_csrf_token(annotator):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(annotator)
    assert browser.post("/api/v1/projects/sky/next/", {}, "application/json").status_code == 403
