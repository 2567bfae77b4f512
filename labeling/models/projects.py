import uuid
from typing import Any

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import models
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from labeling.statements import Given, selects

DEFAULT_TEST_SHARE = 0.2
MAX_TEST_SHARE = 0.9
MAX_OPINIONS = 5
MAX_CHECK_RATE = 0.5
# The settings on which verdicts and the queue depend.
RULES = ("opinions", "confirm_tests", "audit_rate")


class Role(models.TextChoices):
    """Each role may do all that the ones before it may."""

    ANNOTATOR = "annotator", _("Annotator")
    REVIEWER = "reviewer", _("Reviewer")
    ADMIN = "admin", _("Admin")

    def covers(self, needed: Role) -> bool:
        return Role.values.index(self) >= Role.values.index(needed)


class Strategy(models.TextChoices):
    """How the training side's queue is ordered. `inference.strategies` does it."""

    BALANCED = "balanced", _("What the model learns most from")
    MORE_OF = "more-of", _("Find more of one class")
    NEWEST = "newest", _("Newest first")
    RANDOM = "random", _("At random")


class LivingProjects(models.Manager["Project"]):
    def get_queryset(self) -> models.QuerySet[Project]:
        return super().get_queryset().filter(deleted=False)


class Project(models.Model):
    slug = models.SlugField(max_length=100, unique=True, allow_unicode=True)
    name = models.CharField(max_length=100)
    # Unlike the id and the slug, this is never used again, so it names folders and caches.
    uid = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    scheme = models.CharField(max_length=40, blank=True)
    synthetic = models.BooleanField(default=False)
    test_share = models.FloatField(default=DEFAULT_TEST_SHARE)
    # How many more untimed images would have to be on the test side to make up `test_share`.
    untimed_test_deficit = models.FloatField(default=0)
    # Half the width of the accuracy's interval, or null while there is no model to score.
    score_margin = models.FloatField(null=True)
    # How many independent labels an image needs.
    opinions = models.PositiveSmallIntegerField(default=1)
    # Nobody is shown a suggestion while they label.
    blind = models.BooleanField(default=False)
    # A test label is scored only once a reviewer has confirmed it.
    confirm_tests = models.BooleanField(default=False)
    # The share of labels that go to review at random.
    audit_rate = models.FloatField(default=0)
    # The share of an annotator's images that are check questions.
    check_rate = models.FloatField(default=0)
    strategy = models.CharField(max_length=20, choices=Strategy, default=Strategy.BALANCED)
    # The key of the class that `Strategy.MORE_OF` looks for.
    sought = models.CharField(max_length=60, blank=True)
    # Rises when classes change, so that an open page can tell that it shows old ones.
    class_version = models.PositiveIntegerField(default=1)
    # Gone for everyone, while a job removes its rows and files.
    deleted = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = LivingProjects()

    class Meta:
        ordering = ["name", "id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("project", args=[self.slug])

    @property
    def folder(self) -> str:
        """Where the project's files are in the file store."""
        return self.uid.hex

    def make_folder(self) -> None:
        default_storage.make_folder(self.folder)  # type: ignore[attr-defined]

    def lock(self) -> None:
        """Wait for the project's other writers, and keep them out until the transaction ends.

        SQLite does that for any transaction. Taking this one lock first gives PostgreSQL the
        same order of events, and leaves no room for a deadlock.
        """
        # The writer before may have changed these.
        for rules in _locked(self):
            vars(self).update(zip(RULES, rules, strict=True))


@selects
def _locked(project: Given) -> QuerySet[Project, Any]:
    row = Project._base_manager.select_for_update(no_key=True).filter(pk=project)
    return row.order_by().values_list(*RULES)


class Tally(models.Model):
    """A very large project's counts, as a job last took them; see `labeling.progress`."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    # For each kind of count, pairs of what is counted and how many there are.
    counts = models.JSONField()

    def __str__(self) -> str:
        return f"tally of project {self.project_id}"


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role_each")]

    def __str__(self) -> str:
        return f"{self.user}: {self.role}"
