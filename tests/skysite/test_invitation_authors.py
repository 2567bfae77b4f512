"""An invitation is valid only while its author may issue it."""

import pytest
from django.contrib.auth.models import User
from django.test import Client

from labeling.errors import RefusedError
from labeling.models import Role
from labeling.projects import create_project
from labeling.roles import set_role
from skysite.accounts import invitations

pytestmark = pytest.mark.either


def create_admin_invitation(client):
    return client.post("invitations/", {"role": "admin"}).json()["link"]


@pytest.mark.parametrize("action", ["demote", "remove", "adduser"])
def test_former_admin_cannot_accept_own_invitation(
    project, api, admin, site_admin, command, action
):
    link = create_admin_invitation(api(admin))
    other_link = create_admin_invitation(api(site_admin))

    if action == "demote":
        api(site_admin).patch(f"members/{admin.pk}/", {"role": "reviewer"})
    elif action == "remove":
        api(site_admin).delete(f"members/{admin.pk}/")
    else:
        command("adduser", "admin", "--project", "sky", "--role", "reviewer")

    assert api(admin).post(link.removeprefix("http://testserver")).status_code == 404
    assert not project.memberships.filter(role=Role.ADMIN).exists()
    command("adduser", "admin", "--project", "sky", "--role", "admin")
    assert [Client().get(each).status_code for each in (link, other_link)] == [404, 200]


@pytest.mark.parametrize(("role", "expected_status"), [(None, 404), (Role.ADMIN, 200)])
def test_former_site_admin_keeps_invitations_only_as_project_admin(
    api, member, site_admin, role, expected_status
):
    author = member("author", role)
    api(site_admin).patch(f"/api/v1/people/{author.pk}/", {"site_admin": True})
    link = create_admin_invitation(api(author))

    api(site_admin).patch(f"/api/v1/people/{author.pk}/", {"site_admin": False})

    assert Client().get(link).status_code == expected_status


def test_stored_invitation_of_former_admin_is_rejected(project, api, admin, site_admin):
    link = create_admin_invitation(api(admin))
    set_role(project=create_project(name="Other", classes=["a", "b"]), user=admin, role=Role.ADMIN)

    project.memberships.update(role=Role.REVIEWER)

    assert Client().get(link).status_code == 404
    assert api(site_admin).get("invitations/").json() == []


def test_demotion_during_acceptance_is_detected(project, admin):
    invitation = invitations.find(invitations.invite(project=project, role=Role.ADMIN, by=admin))
    project.memberships.update(role=Role.REVIEWER)

    with pytest.raises(RefusedError, match="no longer works"):
        invitations.accept(invitation=invitation, user=admin)


def test_acceptance_does_not_save_stale_user_fields(project, admin, site_admin):
    invitation = invitations.find(invitations.invite(project=project, role=Role.ADMIN, by=admin))
    User.objects.update(is_superuser=False)

    invitations.accept(invitation=invitation, user=site_admin)

    assert not User.objects.filter(is_superuser=True).exists()
