"""Projects, schemes and demos."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from labeling import roles, schemes
from labeling.api.base import ProjectView, SignedInView
from labeling.api.classes import ClassSerializer, SchemeClassSerializer
from labeling.api.paging import paged
from labeling.deletion import delete_project
from labeling.demo import create_demos
from labeling.fields import validated
from labeling.models import Project, Role
from labeling.progress import class_counts, progress_of
from labeling.projects import ProjectChanges, change_project, create_project


class SchemeSerializer(serializers.Serializer):
    key = serializers.CharField()
    name = serializers.CharField()
    origin = serializers.CharField()
    classes = SchemeClassSerializer(many=True)


class ProjectSerializer(serializers.ModelSerializer):
    class Meta:
        model = Project
        fields = [
            "slug",
            "name",
            "scheme",
            "synthetic",
            "test_share",
            "created_at",
            "opinions",
            "blind",
            "confirm_tests",
            "audit_rate",
            "check_rate",
            "strategy",
            "sought",
        ]


class ProjectDetailSerializer(ProjectSerializer):
    classes = ClassSerializer(many=True)
    states = serializers.SerializerMethodField(help_text="The number of images in each state.")
    class_counts = serializers.SerializerMethodField(help_text="Labelled images, by class key.")

    class Meta(ProjectSerializer.Meta):
        fields = [*ProjectSerializer.Meta.fields, "classes", "states", "class_counts"]

    def get_states(self, project: Project) -> dict[str, int]:
        return progress_of(project).states

    def get_class_counts(self, project: Project) -> dict[str, int]:
        return {each.label.key: each.count for each in class_counts(project)}


class NewProjectSerializer(serializers.Serializer):
    name = serializers.CharField()
    slug = serializers.CharField(required=False)
    scheme = serializers.CharField(required=False)
    classes = serializers.ListField(child=serializers.CharField(), required=False)
    test_share = serializers.FloatField(required=False)


class ConfirmationSerializer(serializers.Serializer):
    confirm = serializers.CharField(default="", help_text="The project's slug.")


class SchemesView(SignedInView):
    @extend_schema(responses=SchemeSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The built-in class schemes."""
        return Response(SchemeSerializer(schemes.every(), many=True).data)


class ProjectsView(SignedInView):
    @paged(ProjectSerializer, "projects", name=serializers.CharField(source="name__icontains"))
    def get(self, request: Request) -> Any:
        """The projects that you belong to."""
        return roles.projects_of(self.user)

    @extend_schema(request=NewProjectSerializer, responses={201: ProjectDetailSerializer})
    def post(self, request: Request) -> Response:
        """Create a project from a scheme or from class names. For site admins."""
        roles.require_site_admin(self.user)
        project = create_project(**validated(NewProjectSerializer, request.data))
        return Response(ProjectDetailSerializer(project).data, status.HTTP_201_CREATED)


class DemosView(SignedInView):
    @extend_schema(request=None, responses=ProjectSerializer(many=True))
    def post(self, request: Request) -> Response:
        """Create those of the four synthetic demo projects that are missing. For site admins."""
        roles.require_site_admin(self.user)
        return Response(ProjectSerializer(create_demos(), many=True).data)


class ProjectDetailView(ProjectView):
    roles = {"GET": Role.ANNOTATOR}

    @extend_schema(responses=ProjectDetailSerializer)
    def get(self, request: Request, **_: Any) -> Response:
        """A project's classes and progress."""
        return Response(ProjectDetailSerializer(self.project).data)

    @extend_schema(request=ProjectChanges, responses=ProjectDetailSerializer)
    def patch(self, request: Request, **_: Any) -> Response:
        """Change a project's settings."""
        change_project(project=self.project, changes=request.data)
        return Response(ProjectDetailSerializer(self.project).data)

    @extend_schema(parameters=[ConfirmationSerializer], responses={204: None})
    def delete(self, request: Request, **_: Any) -> Response:
        """Delete the project with its images, labels and models, for good."""
        confirmation = validated(ConfirmationSerializer, request.query_params)["confirm"]
        delete_project(project=self.project, confirmation=confirmation)
        return Response(status=status.HTTP_204_NO_CONTENT)
