from django.conf import settings
from django.db import models


class Action(models.Model):
    """Something that an admin changed. Rows are only ever added."""

    at = models.DateTimeField(auto_now_add=True)
    # Null for a command.
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    # By its slug, so that it outlasts the project.
    project = models.CharField(max_length=100, blank=True)
    # The name of the route or the command.
    name = models.CharField(max_length=100)
    # The method and the path.
    request = models.TextField(blank=True)
    details = models.JSONField(default=dict)

    def __str__(self) -> str:
        return self.name

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return list(self.details.items())
