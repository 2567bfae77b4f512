"""Four demo projects, with images that we draw ourselves. They are marked as synthetic."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from django.db import transaction
from PIL import Image as Pillow

from labeling import schemes
from labeling.apps import DEMO
from labeling.demo import all_sky, clouds, radar, rain
from labeling.exchange.attaching import import_labels
from labeling.ingest.arrivals import Arrival
from labeling.ingest.pipeline import ingest
from labeling.jobs.dispatch import enqueue
from labeling.jobs.run import Run
from labeling.models import Project, Side
from labeling.projects import create_project

IMAGES = 120
CHUNK = 30
# So many images of each class come labelled, so that there are suggestions to correct at once.
SEED_LABELS = 2


@dataclass(frozen=True)
class Demo:
    slug: str
    name: str
    draw: Callable[[str, np.random.Generator], Pillow.Image]


# By the scheme whose classes each one can draw.
DEMOS = {
    "cloud-6": Demo("demo-clouds", "Demo: clouds", clouds.draw),
    "all-sky": Demo("demo-all-sky", "Demo: all-sky camera", all_sky.draw),
    "rain": Demo("demo-rain", "Demo: rain", rain.draw),
    "radar": Demo("demo-radar", "Demo: radar", radar.draw),
}


@transaction.atomic
def create_demos() -> list[Project]:
    """Create the demo projects that aren't there. A worker fills them."""
    for scheme, demo in DEMOS.items():
        if not Project.objects.filter(slug=demo.slug).exists():
            project = create_project(name=demo.name, slug=demo.slug, scheme=scheme, synthetic=True)
            enqueue(project.pk, DEMO)
    return list(Project.objects.filter(synthetic=True))


def fill(run: Run) -> None:
    """The same number always gives the same picture, so a second run adds nothing."""
    project = run.project
    drawable = [each.key for each in schemes.get(project.scheme).classes]
    classes = list(project.classes.filter(key__in=drawable).order_by("pk"))
    names = [f"synthetic-{number:03}.jpg" for number in range(IMAGES)]
    truth = dict(
        zip(names, np.random.default_rng(0).permutation(IMAGES) % len(classes), strict=True)
    )
    with tempfile.TemporaryDirectory() as folder:
        for start in range(run.job.checkpoint or 0, IMAGES, CHUNK):
            arrivals = [Arrival(name, Path(folder, name)) for name in names[start : start + CHUNK]]
            for seed, arrival in enumerate(arrivals, start):
                key = classes[truth[arrival.path]].key
                picture = DEMOS[project.scheme].draw(key, np.random.default_rng(seed))
                picture.save(arrival.file, quality=88)
            list(ingest(project=project, arrivals=arrivals))
            run.progress(start + CHUNK, IMAGES, checkpoint=start + CHUNK)
    training = list(project.images.filter(side=Side.TRAIN, path__in=names).order_by("pk"))
    for position, label in enumerate(classes):
        examples = [image for image in training if truth[image.path] == position][:SEED_LABELS]
        import_labels(project=project, labels=[(image.pk, label) for image in examples])
