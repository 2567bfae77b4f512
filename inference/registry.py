"""A project's model versions, and which of them is in charge."""

import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Max, QuerySet
from django.http import Http404
from django.utils.translation import gettext as _

from inference.apps import LIVE_MODEL, MODEL
from inference.head import Head
from inference.models import LIVE, NUMBER, Appointment, ModelVersion
from labeling.classes import ClassFinder
from labeling.errors import RefusedError
from labeling.jobs import revisions
from labeling.models import Project, Worker
from labeling.statements import Given, selects

# A worker may still be loading a version that has just been replaced.
KEPT_VERSIONS = 5


def versions(project: Project) -> QuerySet[ModelVersion]:
    """Newest first, without those that an admin deleted."""
    return project.model_versions.exclude(file="").defer("trained_on", "seen").order_by("-number")


def live(project: Project) -> ModelVersion | None:
    return versions(project).filter(recipe=LIVE).first()


def trained(project: Project) -> QuerySet[ModelVersion]:
    """The models that recipes made, or that were loaded from a file."""
    return versions(project).exclude(recipe=LIVE)


def offered(project: Project) -> list[ModelVersion]:
    """The live model, and then the others."""
    return [*filter(None, [live(project)]), *trained(project)]


@selects
def _appointed(project: Given) -> QuerySet[Appointment, Any]:
    return Appointment.objects.filter(project=project).values_list("version")[:1]


@selects
def _newest_live(project: Given) -> QuerySet[ModelVersion, Any]:
    own = ModelVersion.objects.filter(project=project, recipe=LIVE)
    return own.order_by("-number").values_list("pk")[:1]


def id_in_charge(project: Project) -> int | None:
    return next((pk for ask in (_appointed, _newest_live) for (pk,) in ask(project) if pk), None)


def in_charge(project: Project) -> ModelVersion | None:
    pk = id_in_charge(project)
    return project.model_versions.defer("trained_on", "seen").filter(pk=pk).first() if pk else None


def find(project: Project, name: str | None) -> ModelVersion:
    """By number, or "live" for the newest live model, or None for the model in charge."""
    if name is None:
        return usable(project, in_charge(project))
    found = live(project) if name == LIVE else None
    if re.fullmatch(NUMBER, name):
        found = versions(project).filter(number=int(name)).first()
    if found is None:
        raise Http404(_("This project has no model “%(name)s”.") % {"name": name})
    return found


def name_for_later(version: ModelVersion) -> str:
    """The newest live version may be pruned by the time that a worker looks for it."""
    return version.address if version == live(version.project) else str(version.number)


def classes_in_use(version: ModelVersion) -> list[str]:
    """Those that it can suggest now, after any merging and retiring."""
    finder = ClassFinder(version.project)
    labels = (finder.final(finder.find(key)) for key in version.classes)
    return list(dict.fromkeys(label.key for label in labels if label.in_use))


def usable(project: Project, version: ModelVersion | None) -> ModelVersion:
    if version is None or not classes_in_use(version):
        message = _(
            "“%(slug)s” has no model yet. Label images in two classes, "
            "and run “skysite train” if the site isn't running."
        )
        raise RefusedError(message % {"slug": project.slug})
    return version


def head_of(version: ModelVersion) -> Head:
    return _load(version.file, tuple(version.classes), version.backbone)


@lru_cache(maxsize=3)
def _load(name: str, classes: tuple[str, ...], backbone: str) -> Head:
    return Head.from_bytes(read(name), list(classes), backbone)


def read(name: str) -> bytes:
    with default_storage.open(name) as file:
        content: bytes = file.read()
    return content


@contextmanager
def adding(project: Project, weights: bytes, **fields: Any) -> Iterator[ModelVersion]:
    """Store a new version. The block runs in its transaction, under the project's lock."""
    name = f"{project.folder}/models/{uuid.uuid4().hex}.safetensors"
    default_storage.save(name, ContentFile(weights))
    try:
        with transaction.atomic():
            project.lock()
            last = project.model_versions.aggregate(last=Max("number"))["last"] or 0
            yield project.model_versions.create(number=last + 1, file=name, **fields)
    except Exception:
        default_storage.delete(name)
        raise


@contextmanager
def publishing(
    project: Project, head: Head, trained_on: bytes, label_count: int, fingerprint: str
) -> Iterator[ModelVersion]:
    """Replace the live model, and drop old ones. Suggestions don't need their weights."""
    with adding(
        project,
        head.to_bytes(),
        recipe=LIVE,
        backbone=head.backbone,
        classes=head.classes,
        trained_on=trained_on,
        fingerprint=fingerprint,
        label_count=label_count,
    ) as version:
        yield version
        spare = versions(project).filter(recipe=LIVE, kept=False)[KEPT_VERSIONS:]
        old = {} if Worker.objects.backing_up() else dict(spare.values_list("pk", "file"))
        project.model_versions.filter(pk__in=old).only("pk").delete()
        revisions.announce(project, MODEL if in_charge(project) == version else LIVE_MODEL)
    for name in old.values():
        default_storage.delete(name)
