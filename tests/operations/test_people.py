import re

import pytest
from django.test import Client

from skysite.accounts.models import ApiToken
from skysite.operations.models import Action

NEW = {"new_password1": "battery staple 7", "new_password2": "battery staple 7"}


def sign_in(password, address="10.0.0.1", client=None):
    form = {"username": "annotator", "password": password}
    return (client or Client()).post("/accounts/login/", form, REMOTE_ADDR=address).status_code


def reset(link):
    page = (client := Client()).get(link, follow=True)
    return client.post(page.request["PATH_INFO"], NEW).status_code == 302


def test_guessing_is_throttled_without_locking_the_owner_out_elsewhere(annotator):
    assert [sign_in("guess") for _ in range(5)] == [200] * 4 + [429]
    assert (sign_in("correct horse"), sign_in("correct horse", "10.0.0.2")) == (429, 302)


def test_a_reset_by_mail_works_once_and_floods_nobody(annotator, client, settings, mailoutbox):
    settings.EMAIL_URL, annotator.email = "smtp://127.0.0.1", "a@example.org"
    annotator.save()
    for address in ("a@example.org", "a@example.org", "nobody@example.org"):
        assert client.post("/accounts/password_reset/", {"email": address}).status_code == 302
    (mail,) = mailoutbox
    link = re.search(r"http\S+", mail.body)[0]
    assert (reset(link), reset(link), sign_in(NEW["new_password1"])) == (True, False, 302)


def test_without_mail_an_admins_link_resets_and_lifts_the_throttle(
    annotator, api, site_admin, client
):
    assert "admin" in client.get("/accounts/password_reset/").text
    assert [sign_in("guess") for _ in range(5)][-1] == 429
    assert reset(api(site_admin).post(f"/api/v1/people/{annotator.pk}/reset-link/").json()["link"])
    assert sign_in(NEW["new_password1"]) == 302


def test_a_token_is_stored_hashed_and_ends_when_it_is_revoked(annotator, reviewer, api, client):
    secret = api(annotator).post("/api/v1/tokens/", {"name": "script"}).json()["token"]
    headers, (row,) = {"Authorization": f"Bearer {secret}"}, ApiToken.objects.values()
    assert (
        secret not in str(row)
        and client.get("/api/v1/me/", headers=headers).json()["username"] == "annotator"
    )
    assert api(reviewer).delete(f"/api/v1/tokens/{row['id']}/").status_code == 404
    assert api(annotator).delete(f"/api/v1/tokens/{row['id']}/").status_code == 204
    assert client.get("/api/v1/me/", headers=headers).status_code == 401


def test_deactivation_ends_access_and_keeps_labels(image, annotator, api, site_admin):
    theirs, boss = api(annotator), api(site_admin)
    theirs.label(image, "red")
    theirs.post("/api/v1/tokens/", {})
    assert boss.patch(f"/api/v1/people/{annotator.pk}/", {"active": False}).status_code == 200
    assert (
        theirs.get("classes/").status_code,
        sign_in("correct horse"),
        ApiToken.objects.count(),
    ) == (401, 200, 0)
    assert [(e["label"], e["user"]) for e in boss.get("annotations/").json()] == [
        ("red", "annotator")
    ]
    assert (
        "lock yourself out"
        in boss.patch(f"/api/v1/people/{site_admin.pk}/", {"active": False}).json()["detail"]
    )
    boss.patch(f"/api/v1/people/{annotator.pk}/", {"active": True})
    assert sign_in("correct horse") == 302


@pytest.mark.django_db(transaction=True)
def test_the_log_has_what_admins_changed_and_no_secret(image, api, site_admin):
    boss = api(site_admin)
    boss.label(image, "red")
    assert boss.patch("/api/v1/projects/sky/", {"test_share": 7}).status_code == 400
    assert not Action.objects.exists()
    boss.post("classes/", {"name": "<b>haze</b>"})
    boss.post("alert-rules/", {"kind": "silent", "webhook": "http://127.0.0.1/private"})
    logged = boss.get("/api/v1/operations/log/?project=sky").json()
    assert [(each["name"], each["by"]) for each in logged] == [
        ("alert-rules", "site-admin"),
        ("classes", "site-admin"),
    ]
    page = boss.get("/operations/log/").text
    assert "&lt;b&gt;haze" in page and "private" not in page


def test_a_deactivated_admins_invitations_end(admin, api, site_admin, project, settings):
    settings.SITE_URL = "http://sky.example"
    assert (
        api(admin)
        .post("invitations/", {"role": "admin"})
        .json()["link"]
        .startswith("http://sky.example/")
    )
    api(site_admin).patch(f"/api/v1/people/{admin.pk}/", {"active": False})
    assert not project.invitations.exists()
