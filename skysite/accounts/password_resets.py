"""Password reset links. An account has at most one valid link: the newest."""

import secrets
from typing import Any

from django.contrib.auth.models import User
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode
from django.utils.translation import gettext as _

from labeling.digests import digest
from labeling.errors import RefusedError
from skysite.accounts.models import ResetLink
from skysite.operations import actions


class ResetTokenGenerator(PasswordResetTokenGenerator):
    """Django's signed tokens, with a random suffix and a `ResetLink` row that makes them revocable.

    The signature expires the token, also after a login or a change of password or email address.
    """

    def __init__(self, by: User | None = None) -> None:
        super().__init__()
        self.by = by

    def make_token(self, user: Any) -> str:
        token = f"{super().make_token(user)}-{secrets.token_hex(8)}"
        ResetLink.objects.update_or_create({"digest": digest(token), "by": self.by}, user=user)
        return token

    def check_token(self, user: Any, token: str | None) -> bool:
        return bool(
            token
            and super().check_token(user, token.rpartition("-")[0])
            and filter_valid_links(user, token).exists()
        )


def _build_authorization_filter() -> Q:
    """Match links for active accounts that were emailed, or whose author is still a site admin."""
    return Q(Q(by=None) | Q(by__is_active=True, by__is_superuser=True), user__is_active=True)


def filter_valid_links(user: User, token: str) -> QuerySet[ResetLink]:
    return ResetLink.objects.filter(_build_authorization_filter(), user=user, digest=digest(token))


def delete_unauthorized_reset_links() -> None:
    """Delete links whose account or author lost access, so that regaining it restores none."""
    ResetLink.objects.exclude(_build_authorization_filter()).delete()


def create_reset_path(*, person: User, by: User) -> str:
    """Return the path of a new reset link for `person`, which replaces any earlier link."""
    if not person.is_active:
        raise RefusedError(_("That account is deactivated."))
    actions.note("reset-link", by=by, details={"for": person.username})
    encoded_id = urlsafe_base64_encode(str(person.pk).encode())
    token = ResetTokenGenerator(by).make_token(person)
    return reverse("password_reset_confirm", args=[encoded_id, token])
