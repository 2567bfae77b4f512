"""API tokens."""

import secrets
from contextlib import suppress

from django.contrib.auth.models import User
from django.db import DatabaseError
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from labeling import roles
from labeling.digests import digest
from labeling.statements import Given, selects
from skysite.accounts.models import ApiToken


def create_token(user: User, name: str = "") -> str:
    secret = f"sky_{secrets.token_urlsafe(32)}"
    ApiToken.objects.create(user=user, name=name, digest=digest(secret))
    return secret


def revocable_by(user: User) -> QuerySet[ApiToken]:
    every = ApiToken.objects.select_related("user").order_by("pk")
    return every if user.is_superuser else every.filter(user=user)


def revoke(*, token: ApiToken, by: User) -> None:
    if token.user != by:
        roles.require_site_admin(by)
    token.delete()


def revoke_all_tokens(user: User) -> int:
    """Delete all of `user`'s API tokens, and return their count."""
    return user.api_tokens.all().delete()[0]


@selects
def _owner(secret_digest: Given) -> QuerySet[User]:
    owners = User.objects.filter(api_tokens__digest=secret_digest, is_active=True)
    return owners.annotate(used_on=F("api_tokens__used_on"))


class BearerAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        if not (found := _owner(digest(key))):
            raise AuthenticationFailed(_("The token is unknown, or has been revoked."))
        if vars(found[0])["used_on"] != (today := timezone.now().date()):
            # A full disk mustn't stop people from reading their labels.
            with suppress(DatabaseError):
                ApiToken.objects.filter(digest=digest(key)).update(used_on=today)
        return found[0], None
