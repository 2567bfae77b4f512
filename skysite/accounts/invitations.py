"""Nobody signs up: an account starts with a link that works once."""

import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from labeling.digests import digest
from labeling.errors import RefusedError
from labeling.models import Membership, Project, Role
from labeling.roles import set_role
from skysite.accounts.models import Invitation

LIFETIME = timedelta(days=7)


def invite(*, project: Project | None, role: Role, by: User | None = None) -> str:
    token = secrets.token_urlsafe(32)
    Invitation.objects.create(
        digest=digest(token),
        project=project,
        role=role,
        by=by,
        expires_at=timezone.now() + LIFETIME,
    )
    return token


def has_site_admin() -> bool:
    return User.objects.filter(is_superuser=True, is_active=True).exists()


def invite_first_admin() -> str | None:
    """A token for the first admin, in place of any earlier one, if the site has no admin."""
    Invitation.objects.filter(project=None).delete()
    return None if has_site_admin() else invite(project=None, role=Role.ADMIN)


def link_path(token: str) -> str:
    return reverse("join", args=[token])


def _build_author_filter() -> Q:
    """Match invitations whose author may still issue them. The first admin's has no author."""
    is_project_admin = Exists(
        Membership.objects.filter(project=OuterRef("project"), user=OuterRef("by"), role=Role.ADMIN)
    )
    return Q(by=None) | Q(Q(by__is_superuser=True) | is_project_admin, by__is_active=True)


def delete_unauthorized_invitations() -> None:
    """Delete invitations whose author lost the admin role, so that regaining it restores none."""
    Invitation.objects.exclude(_build_author_filter()).delete()


def open_invitations() -> QuerySet[Invitation]:
    unexpired = Invitation.objects.filter(_build_author_filter(), expires_at__gt=timezone.now())
    return unexpired.exclude(project=None) if has_site_admin() else unexpired


def find(token: str) -> Invitation | None:
    return open_invitations().filter(digest=digest(token)).first()


@transaction.atomic
def accept(*, invitation: Invitation, user: User) -> None:
    """Use the invitation up. `user` may be new. A member never drops to a lower role."""
    project, role = invitation.project, Role(invitation.role)
    if project:
        # Role changes take the same lock, so the author's role can't change after the check below.
        project.lock()
    deleted_count, _by_table = open_invitations().filter(pk=invitation.pk).delete()
    if not deleted_count:
        raise RefusedError(_("This link no longer works"))
    if user.pk is None:
        user.save()
    if project is None:
        User.objects.filter(pk=user.pk).update(is_superuser=True)
        return
    membership = project.memberships.filter(user=user).first()
    if not (membership and Role(membership.role).covers(role)):
        set_role(project=project, user=user, role=role)
