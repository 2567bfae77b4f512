"""What an admin does to imports: start, decide, cancel, withdraw and delete them."""

import uuid
from collections.abc import Mapping
from typing import Any

from django.contrib.auth.models import User
from django.core.files.base import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from labeling.apps import IMPORT
from labeling.class_changes import add_class
from labeling.classes import ClassFinder
from labeling.errors import RefusedError
from labeling.exchange.gauge.limits import Limits
from labeling.exchange.label_files import check_size
from labeling.imports import rain
from labeling.imports.images import allowed_folder
from labeling.imports.labels import Classes, label_file
from labeling.imports.options import checked
from labeling.ingest.arrivals import Arrival
from labeling.ingest.sources import source_and_zone
from labeling.jobs import revisions
from labeling.jobs.dispatch import enqueue
from labeling.language import current_language
from labeling.models import Annotation, Import, Project, Source, Withdrawal
from labeling.review.verdicts import settle_soon
from labeling.splits.tables import read_split_table

Kind, State = Import.Kind, Import.State


def imports_of(project: Project) -> QuerySet[Import]:
    return (
        project.imports.select_related("source", "by")
        .defer("split_table", "split_rule")
        .order_by("-pk")
    )


def start(
    *,
    project: Project,
    kind: str,
    by: User | None,
    file: Arrival | None = None,
    source: str = "",
    options: Any = None,
    applies: bool = False,
    attended: bool = False,
    split_table: Arrival | None = None,
) -> Import:
    """Labels with no file are taken from the images' folders. Unless it `applies`, it previews."""
    options = checked(kind, options or {})
    _check(project, kind, file, source, options, attended)
    file = label_file(file) if file and kind == Kind.LABELS else file
    item = Import(
        project=project, kind=kind, options=options, applies=applies, attended=attended, by=by
    )
    if split_table:
        if kind != Kind.IMAGES:
            raise RefusedError(_("Only an import of images takes a split table."))
        item.split_table = read_split_table(split_table)
    item.name = file.path if file else options.get("folder", "")
    item.name = item.name.replace("\0", "")[:1024]
    if file:
        with file.open() as content:
            item.file = default_storage.save(
                f"{project.folder}/imports/{uuid.uuid4().hex}", File(content)
            )
    try:
        with transaction.atomic():
            project.lock()
            item.source = _source(project, kind, source, options)
            _queue(item)
    except RefusedError:
        _remove_files(item)
        raise
    return item


def _check(
    project: Project,
    kind: str,
    file: Arrival | None,
    source: str,
    options: dict[str, Any],
    attended: bool,
) -> None:
    if kind == Kind.GAUGE and not (file and source.strip()):
        raise RefusedError(_("Give the gauge's log, and the source whose frames it is for."))
    if kind == Kind.GAUGE and file:
        check_size(file.size)
    if kind == Kind.IMAGES and not attended:
        if bool(file) == bool(options.get("folder")):
            raise RefusedError(_("Give either a file or a folder on the server."))
        if file and options.get("in_place"):
            raise RefusedError(_("Only a folder on the server can be left in place."))
        if not file:
            allowed_folder(options["folder"])
    if "among" in options and not project.imports.filter(pk=options["among"], kind=Kind.IMAGES):
        raise RefusedError(_("This project has no import of images numbered %(among)s.") % options)


def _source(project: Project, kind: str, name: str, options: dict[str, Any]) -> Source | None:
    if kind == Kind.LABELS and name and not project.sources.filter(name=name.strip()):
        raise RefusedError(_("There is no source “%(name)s”.") % {"name": name})
    zone = options.get("timezone", "") if kind == Kind.IMAGES else ""
    return source_and_zone(project, name=name, timezone=zone)[0]


@transaction.atomic
def decide(*, item: Import, options: Any = None, applies: bool) -> None:
    """Change some options, and preview it again or apply it. One that stopped goes on."""
    _lock(item)
    if not item.can_change:
        raise RefusedError(_("This import can't be changed any more. Start another."))
    if item.kind == Kind.IMAGES and options:
        raise RefusedError(_("The options of an import of images are fixed. Start another."))
    item.options |= checked(item.kind, options or {})
    item.applies, item.round, item.attempts, item.error = applies, item.round + 1, 0, ""
    _queue(item)


def _queue(item: Import) -> None:
    finder = ClassFinder(item.project)
    Limits(finder, item.options.get("limits", {}))
    for name in Classes(finder, item.options.get("classes", {})).to_add if item.applies else ():
        add_class(project=item.project, changes={"name": name})
    item.state, item.language, item.touched_at = (
        State.QUEUED,
        current_language(),
        timezone.now(),
    )
    item.save()
    if not item.attended:
        revisions.announce(item.project, revisions.IMPORTS)
        enqueue(item.project_id, IMPORT)


def cancel(*, item: Import, by: User | None = None) -> None:
    """What it has brought in stays."""
    Import.objects.filter(pk=item.pk, state__in=Import.ACTIVE).update(state=State.CANCELLED)
    item.refresh_from_db()


@transaction.atomic
def withdraw(*, item: Import, by: User | None = None) -> None:
    """Set its labels aside. They stay in the images' histories."""
    _lock(item)
    if not item.can_withdraw:
        raise RefusedError(_("Only labels that have been imported can be withdrawn."))
    theirs = Annotation.objects.filter(user=None, client_id=item.client_id)
    withdrawal = Withdrawal.objects.create(project=item.project, before=timezone.now(), by=by)
    withdrawal.count = theirs.filter(withdrawal=None).update(withdrawal=withdrawal)
    withdrawal.save()
    settle_soon(item.project, item.project.images.filter(pk__in=theirs.values("image")))
    item.state = State.WITHDRAWN
    item.save(update_fields=["state"])


def delete(*, item: Import) -> None:
    """Forget its report and its file. Images and labels stay."""
    _remove_files(item)
    item.delete()


def _lock(item: Import) -> None:
    item.project.lock()
    item.refresh_from_db()


def _remove_files(item: Import) -> None:
    for name in (item.file, rain.log_name(item)) if item.file else ():
        default_storage.delete(name)


ACTIONS: Mapping[str, Any] = {"cancel": cancel, "withdraw": withdraw}
