"""A source's settings, and making it live: by a folder that is watched, or by a token."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from labeling.errors import RefusedError
from labeling.imports.images import allowed_folder
from labeling.ingest.arrivals import lies_within
from labeling.ingest.sources import change_source
from labeling.models import Source
from labeling.regions import Region, set_region
from labeling.stations.alerts.rules import add_usual_rules
from labeling.stations.live.receiving import new_secret


@transaction.atomic
def configure(*, source: Source, changes: Mapping[str, Any]) -> None:
    """All of the changes or none."""
    rest = {name: value for name, value in changes.items() if name not in ("region", "folder")}
    if "region" in changes:
        set_region(source=source, region=changes["region"] and Region(**changes["region"]))
    watch(source=source, folder=changes.get("folder", source.folder))
    change_source(source=source, changes=rest)


def watch(*, source: Source, folder: str) -> None:
    """An empty `folder` ends the watching."""
    if folder == source.folder:
        return
    if folder:
        place = allowed_folder(folder)
        if not place.is_dir():
            raise RefusedError(_("There is no folder %(name)s on the server.") % {"name": folder})
        if lies_within(settings.MEDIA_ROOT, [place]) or lies_within(
            place, [Path(settings.MEDIA_ROOT)]
        ):
            raise RefusedError(_("Skysite's own files can't be watched."))
    with transaction.atomic():
        _change(source, folder=folder, trouble="")
        source.seen.all().delete()


@transaction.atomic
def issue_token(*, source: Source) -> str:
    """It replaces the source's earlier one, and can't be shown again."""
    token, stored = new_secret()
    _change(source, token_digest=stored)
    return token


@transaction.atomic
def revoke_token(*, source: Source) -> None:
    _change(source, token_digest="")


def _change(source: Source, **changes: str) -> None:
    project = source.project
    project.lock()
    source.refresh_from_db()
    vars(source).update(changes)
    live = bool(source.folder or source.token_digest)
    if live and not project.sources.exclude(live_since=None).exists():
        add_usual_rules(project)
    source.live_since = (source.live_since or timezone.now()) if live else None
    source.save(update_fields=[*changes, "live_since"])
