"""A project's members and invitations."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.api.base import ProjectView
from labeling.api.paging import paged
from labeling.fields import validated
from labeling.links import whole_link
from labeling.models import Role
from skysite.accounts import invitations
from skysite.accounts.people import set_member_role


class RoleSerializer(serializers.Serializer):
    role = serializers.ChoiceField(Role.choices)


class MemberSerializer(RoleSerializer):
    id = serializers.IntegerField(source="user_id")
    name = serializers.CharField(source="user.username")


class InvitationSerializer(RoleSerializer):
    id = serializers.IntegerField()
    expires_at = serializers.DateTimeField()


class LinkSerializer(serializers.Serializer):
    link = serializers.URLField()


class MembersView(ProjectView):
    @paged(MemberSerializer, "members", role=serializers.ChoiceField(Role.choices))
    def get(self, request: Request, **_: Any) -> Any:
        """Who belongs to the project."""
        return self.project.memberships.select_related("user").order_by("user")


class MemberView(ProjectView):
    @extend_schema(request=RoleSerializer, responses={204: None})
    def patch(self, request: Request, user_id: int, **_: Any) -> Response:
        """Change a member's role."""
        return self._set(user_id, Role(validated(RoleSerializer, request.data)["role"]))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, user_id: int, **_: Any) -> Response:
        """Take a member off the project. Their labels stay."""
        return self._set(user_id, None)

    def _set(self, user_id: int, role: Role | None) -> Response:
        member = get_object_or_404(self.project.memberships, user=user_id).user
        set_member_role(project=self.project, user=member, role=role, by=self.user)
        return Response(status=status.HTTP_204_NO_CONTENT)


class InvitationsView(ProjectView):
    @paged(InvitationSerializer, "invitations")
    def get(self, request: Request, **_: Any) -> Any:
        """Invitations that haven't been used."""
        return invitations.open_invitations().filter(project=self.project).order_by("pk")

    @extend_schema(request=RoleSerializer, responses={201: LinkSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Make a link with which one person can join. It is shown only this once."""
        role = Role(validated(RoleSerializer, request.data)["role"])
        path = invitations.link_path(
            invitations.invite(project=self.project, role=role, by=self.user)
        )
        return Response({"link": whole_link(request, path)}, status.HTTP_201_CREATED)


class InvitationView(ProjectView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, invitation_id: int, **_: Any) -> Response:
        """Withdraw an invitation."""
        get_object_or_404(self.project.invitations, pk=invitation_id).delete()
        return Response(status=status.HTTP_204_NO_CONTENT)
