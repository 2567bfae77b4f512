"""The job that makes suggestions while a recipe's model is in charge, from the pictures."""

from django.db.models import Exists, OuterRef, QuerySet

from inference import loading, prelabel, registry
from inference.backlog import leased
from inference.classifier import CHUNK, Reader
from inference.models import ModelVersion
from labeling.jobs import revisions
from labeling.jobs.run import Pause, Run
from labeling.models import Image, Project
from labeling.queue import slots
from labeling.regions import regions_of


def classify_missing(run: Run) -> None:
    project = run.project
    version = registry.in_charge(project)
    if version is None or version.reads_vectors:
        return
    its_own = project.suggestions.filter(model_number=version.number)
    missing = project.images.filter(~Exists(its_own.filter(image=OuterRef("pk"))))
    reader = Reader.of(project, loading.classifier(version).preprocessing)
    done, total = its_own.count(), project.images.count()
    # An image gets no suggestion if all the model's classes are retired, so this too is needed.
    before = project.images.order_by("-pk").values_list("pk", flat=True).first() or 0
    tried: set[int] = set()
    while True:
        urgent = _urgent(project, missing.exclude(pk__in=tried))
        backlog = list(missing.filter(pk__lte=before).order_by("-pk")[: CHUNK - len(urgent)])
        if not (urgent or backlog):
            break
        before = backlog[-1].pk - 1 if backlog else before
        done += _classify(version, reader, list(dict.fromkeys(urgent + backlog)))
        tried |= set(
            missing.filter(pk__in=[each.pk for each in urgent]).values_list("pk", flat=True)
        )
        run.progress(done, max(done, total))
    reader.complain()
    revisions.announce_alone(project, revisions.SUGGESTIONS)


def classify_these(version: ModelVersion, images: list[Image]) -> None:
    _classify(
        version, Reader.of(version.project, loading.classifier(version).preprocessing), images
    )


def _classify(version: ModelVersion, reader: Reader, images: list[Image]) -> int:
    """The job starts afresh if another model has taken charge, or a region has changed."""
    project = reader.project
    if ready := reader.prepare(images):
        chances = loading.classifier(version).probabilities(list(ready.values()))
        unfamiliar = prelabel.unfamiliar_among(project, list(ready))
        if reader.regions != regions_of(project) or not prelabel.store(
            project, version, list(ready), chances, unfamiliar
        ):
            raise Pause
    return len(ready)


def _urgent(project: Project, missing: QuerySet[Image]) -> list[Image]:
    """The images that people hold, and then those that they will get next."""
    chosen = slots.orderable(project, slots.CHOSEN).values("image")
    held, next_up = missing.filter(pk__in=leased(project)), missing.filter(pk__in=chosen)
    return list(dict.fromkeys([*held[:CHUNK], *next_up[:CHUNK]]))[:CHUNK]
