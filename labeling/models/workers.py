from datetime import timedelta

from django.db import models
from django.utils import timezone

SILENCE = timedelta(seconds=30)


class WorkerQuerySet(models.QuerySet["Worker"]):
    def alive(self) -> WorkerQuerySet:
        return self.filter(seen_at__gt=timezone.now() - SILENCE)

    def backing_up(self) -> bool:
        """While one is, no file is removed that its snapshot of the database may still name."""
        return self.alive().filter(duty=Worker.BACKUP).exists()


class Worker(models.Model):
    """A process of the site, for as long as it gives signs of life."""

    SCHEDULER, BACKUP = "scheduler", "backup"

    # Its machine and its process id, as on the jobs that it claims.
    name = models.CharField(max_length=300)
    # Its queues with commas between, or one of the two above.
    duty = models.CharField(max_length=100)
    device = models.CharField(max_length=100, blank=True)
    started_at = models.DateTimeField()
    seen_at = models.DateTimeField()

    objects = WorkerQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "duty"], name="one_worker")]

    def __str__(self) -> str:
        return self.name
