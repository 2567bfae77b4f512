"""Deciding an import's split from all of its files, before its first row is written."""

from collections.abc import Sequence

from django.db import transaction
from django.utils.translation import gettext as _

from labeling.errors import RefusedError
from labeling.models import Project
from labeling.splits.preview import ImportPreview
from labeling.splits.supplied import SplitRule, SplitTable, resolve_split
from labeling.splits.time_groups import TimeGroups


def choose_rule(
    project: Project,
    preview: ImportPreview,
    choice: str,
    table: SplitTable | None,
    *,
    is_whole_import: bool,
    siblings: Sequence[str] = (),
) -> SplitRule:
    """Return the import's split rule. It changes nothing."""
    continues_split = project.images.filter(split_supplied=True).exists()
    accept_one_side = continues_split or not is_whole_import
    rule = resolve_split(
        choice, table, preview.files, accept_one_side=accept_one_side, siblings=siblings
    )
    if table and is_whole_import and not rule.sides:
        message = _("No path in the split table names one of the files. Its first is “%(name)s”.")
        raise RefusedError(message % {"name": next(iter(table))})
    return rule


def draw_planned_sides(
    project: Project, preview: ImportPreview, rule: SplitRule, *, is_whole_import: bool
) -> None:
    """Create the groups of the import's days, so that the order of its files decides nothing."""
    if rule.is_supplied or not (sizes := preview.estimate_block_sizes()):
        return
    with transaction.atomic():
        project.lock()
        project.refresh_from_db(fields=["test_share"])
        is_live = bool(preview.source and preview.source.live_since)
        TimeGroups(project, sizes).draw_sides(is_live=is_live, is_whole_import=is_whole_import)
