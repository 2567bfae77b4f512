from django.db import models

from labeling.language import in_current_language
from labeling.models.projects import Project


class LabelClassQuerySet(models.QuerySet["LabelClass"]):
    def in_use(self) -> LabelClassQuerySet:
        return self.filter(retired_at=None, merged_into=None)


class LabelClass(models.Model):
    """A class of a project. Labels and models refer to its key, which never changes."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="classes")
    key = models.CharField(max_length=60)
    name = models.CharField(max_length=60)
    name_zh = models.CharField(max_length=60, blank=True)
    abbreviation = models.CharField(max_length=10, blank=True)
    definition = models.TextField(blank=True)
    definition_zh = models.TextField(blank=True)
    lookalikes = models.TextField(blank=True)
    lookalikes_zh = models.TextField(blank=True)
    hotkey = models.CharField(max_length=1, blank=True)
    colour = models.CharField(max_length=7)
    position = models.PositiveSmallIntegerField()
    # The probability from which the class is suggested. Without one, the likeliest class is.
    threshold = models.FloatField(null=True)
    # The rain rate, in mm/h, from which a gauge gives this class. The class for dry frames has 0.
    rain_from = models.FloatField(null=True)
    # A retired class keeps its labels, but is neither offered nor suggested.
    retired_at = models.DateTimeField(null=True)
    # Annotations go on naming a merged class, and count for the other. So a merge can be undone.
    merged_into = models.ForeignKey("self", models.RESTRICT, null=True, related_name="+")

    objects = LabelClassQuerySet.as_manager()

    class Meta:
        ordering = ["position", "id"]
        constraints = [
            models.UniqueConstraint(fields=["project", "key"], name="one_class_a_key"),
            models.UniqueConstraint(
                fields=["project", "hotkey"],
                condition=~models.Q(hotkey=""),
                name="one_class_a_hotkey",
            ),
        ]

    def __str__(self) -> str:
        return self.title

    @property
    def in_use(self) -> bool:
        return self.retired_at is None and self.merged_into_id is None

    @property
    def title(self) -> str:
        return in_current_language(self.name, self.name_zh)

    @property
    def local_definition(self) -> str:
        return in_current_language(self.definition, self.definition_zh)

    @property
    def local_lookalikes(self) -> str:
        return in_current_language(self.lookalikes, self.lookalikes_zh)
