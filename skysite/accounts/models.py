"""Secrets that stand for a person. Only their hashes are stored."""

from django.conf import settings
from django.db import models

from labeling.models import Project, Role


class Invitation(models.Model):
    """A link that works once: to join a project or, with none, to become the first admin."""

    digest = models.CharField(max_length=64, unique=True)
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="invitations")
    role = models.CharField(max_length=10, choices=Role)
    by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="invitations"
    )
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"invitation as {self.role}"


class ApiToken(models.Model):
    digest = models.CharField(max_length=64, unique=True)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=100, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    used_on = models.DateField(null=True)

    def __str__(self) -> str:
        return f"token of {self.user}"


class ResetLink(models.Model):
    """An account's newest password reset link. `by` is None if it was requested by email."""

    digest = models.CharField(max_length=64)
    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")

    def __str__(self) -> str:
        return f"reset link for {self.user}"


class FormSubmission(models.Model):
    """The `form_id` of a form that has created its secret."""

    form_id = models.UUIDField(primary_key=True)

    def __str__(self) -> str:
        return f"submission {self.form_id}"
