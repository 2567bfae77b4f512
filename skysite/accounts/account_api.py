"""A person's own account and tokens, and the site admin's routes for everyone's."""

from typing import Any

from django.contrib.auth.models import User
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.api.base import SignedInView, SiteAdminView
from labeling.api.paging import paged
from labeling.fields import StrictSerializer, validated
from labeling.links import whole_link
from skysite.accounts import people, tokens
from skysite.accounts.api import LinkSerializer
from skysite.accounts.models import ApiToken
from skysite.accounts.password_resets import create_reset_path


class AccountSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    username = serializers.CharField()
    email = serializers.CharField()
    active = serializers.BooleanField(source="is_active")
    site_admin = serializers.BooleanField(source="is_superuser")
    last_login = serializers.DateTimeField(allow_null=True)


class PersonChanges(StrictSerializer):
    active = serializers.BooleanField(source="is_active", required=False)
    site_admin = serializers.BooleanField(source="is_superuser", required=False)


class EmailSerializer(serializers.Serializer):
    email = serializers.EmailField(allow_blank=True, max_length=254)
    password = serializers.CharField(trim_whitespace=False)


class NewTokenSerializer(serializers.Serializer):
    name = serializers.CharField(
        max_length=100, default="", allow_blank=True, help_text="What it is for."
    )


class ApiTokenSerializer(serializers.ModelSerializer):
    user = serializers.CharField(source="user.username")

    class Meta:
        model = ApiToken
        fields = ["id", "user", "name", "created_at", "used_on"]


class SecretSerializer(serializers.Serializer):
    token = serializers.CharField(help_text="It is shown only this once.")


class AccountView(SignedInView):
    @extend_schema(responses=AccountSerializer)
    def get(self, request: Request) -> Response:
        """Who you are."""
        return Response(AccountSerializer(self.user).data)

    @extend_schema(request=EmailSerializer, responses=AccountSerializer)
    def put(self, request: Request) -> Response:
        """Set the address to which a link for resetting your password goes."""
        people.set_email(person=self.user, **validated(EmailSerializer, request.data))
        return self.get(request)


class TokensView(SignedInView):
    @paged(ApiTokenSerializer, "tokens", user=serializers.CharField(source="user__username"))
    def get(self, request: Request) -> Any:
        """Your API tokens or, for a site admin, everyone's."""
        return tokens.revocable_by(self.user)

    @extend_schema(request=NewTokenSerializer, responses={201: SecretSerializer})
    def post(self, request: Request) -> Response:
        """Make one."""
        secret = tokens.create_token(self.user, **validated(NewTokenSerializer, request.data))
        return Response({"token": secret}, status.HTTP_201_CREATED)


class OneTokenView(SignedInView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, token_id: int) -> Response:
        """Revoke one."""
        tokens.revoke(
            token=get_object_or_404(tokens.revocable_by(self.user), pk=token_id), by=self.user
        )
        return Response(status=status.HTTP_204_NO_CONTENT)


class PeopleView(SiteAdminView):
    @paged(
        AccountSerializer,
        "people",
        active=serializers.BooleanField(source="is_active"),
        name=serializers.CharField(source="username__icontains"),
    )
    def get(self, request: Request) -> Any:
        """Every account."""
        return people.everyone()


class PersonView(SiteAdminView):
    @extend_schema(request=PersonChanges, responses=AccountSerializer)
    def patch(self, request: Request, user_id: int) -> Response:
        """Deactivate an account, which keeps its labels, or make it a site admin's."""
        person = get_object_or_404(User, pk=user_id)
        people.change_person(person=person, by=self.user, **validated(PersonChanges, request.data))
        return Response(AccountSerializer(person).data)


class ResetLinkView(SiteAdminView):
    @extend_schema(request=None, responses={201: LinkSerializer})
    def post(self, request: Request, user_id: int) -> Response:
        """A link to choose a new password. It works once, for a day, and replaces earlier ones."""
        path = create_reset_path(person=get_object_or_404(User, pk=user_id), by=self.user)
        return Response({"link": whole_link(request, path)}, status.HTTP_201_CREATED)
