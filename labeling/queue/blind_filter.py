"""The unlabelled test images of a source and period, whose predictions no review shows."""

from dataclasses import dataclass
from datetime import datetime
from urllib.parse import urlencode

from django.db.models import QuerySet
from django.urls import reverse

from labeling.ingest.sources import find_source
from labeling.models import Image, Project, Side


@dataclass(frozen=True)
class BlindFilter:
    """`source` is a name. `since` is inclusive and `before` exclusive, as in the grid."""

    source: str = ""
    since: datetime | None = None
    before: datetime | None = None

    def find_images(self, project: Project) -> QuerySet[Image]:
        """Return the matching test images that have no answer."""
        images = project.images.filter(side=Side.TEST, state=Image.State.OPEN)
        if self.source:
            images = images.filter(source=find_source(project, self.source))
        if self.since:
            images = images.filter(time__gte=self.since, captured_at__isnull=False)
        if self.before:
            images = images.filter(time__lt=self.before, captured_at__isnull=False)
        return images

    def build_labelling_url(self, project: Project) -> str:
        """Return the address of the labelling page for just these images."""
        query = {
            "split": Side.TEST,
            "source": self.source,
            "since": self.since and self.since.isoformat(),
            "before": self.before and self.before.isoformat(),
        }
        given = {name: value for name, value in query.items() if value}
        return f"{reverse('label', args=[project.slug])}?{urlencode(given)}"
