"""Uploads, whose requests add their own files. Those with one `began` time are one import."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from functools import lru_cache
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from labeling.errors import RefusedError
from labeling.imports import reports
from labeling.ingest.arrivals import Arrival, Outcome
from labeling.ingest.capture_time import Clock
from labeling.ingest.pipeline import ingest
from labeling.language import current_language
from labeling.models import Import, Project, Source
from labeling.splits.planning import choose_rule, draw_planned_sides
from labeling.splits.preview import ImportPreview
from labeling.splits.report import SplitReport
from labeling.splits.supplied import SplitRule, SplitTable

# An upload that has been silent for this long has ended, and its split table can go.
PLAN_LIFETIME = timedelta(days=7)


@lru_cache(maxsize=2)
def _load_rule(project_uid: UUID, import_id: int, began: datetime) -> SplitRule:
    """Return a planned rule. A table's may be large, and each of the upload's requests needs it."""
    return SplitRule.from_json(
        Import.objects.values_list("split_rule", flat=True).get(pk=import_id)
    )


@dataclass(frozen=True)
class Upload:
    project: Project
    user: User
    began: datetime
    source: Source | None
    zone: tzinfo
    # Keep one frame for each so many seconds.
    every: int | None
    # One of SPLIT_CHOICES, and the rows of a split table if there is one.
    split: str
    split_table: SplitTable | None

    def plan(self, paths: Sequence[str], samples: Sequence[Arrival]) -> Import:
        """Decide the split from the `paths` of all the files that later requests will bring.

        `samples` are the starts of some of those files, whose headers may hold their times.
        """
        if self._get_reports().exists():
            raise RefusedError(_("An upload is planned once, before any file. Omit “began”."))
        preview, openers = self._create_preview(), {each.path: each.open for each in samples}
        for path in paths:
            preview.add_path(path, openers.get(path))
        rule = self._decide_split(preview, is_whole_import=True)
        finished = self.project.imports.filter(
            attended=True, touched_at__lt=timezone.now() - PLAN_LIFETIME
        )
        finished.filter(split_rule__isnull=False).update(split_rule=None)
        return self._save_report(rule, [], split_rule=rule.to_json())

    def add_files(self, arrivals: Sequence[Arrival]) -> tuple[Import, list[Outcome]]:
        """Add the files of one request, and return the upload's report and their outcomes."""
        planned = self._get_reports().filter(split_rule__isnull=False)
        if import_id := planned.values_list("pk", flat=True).first():
            rule = _load_rule(self.project.uid, import_id, self.began)
        else:
            preview = self._create_preview()
            preview.add_arrivals(arrivals)
            # An archive is a whole data set. Loose files may be one request of many.
            rule = self._decide_split(preview, is_whole_import=len(preview.files) > len(arrivals))
        outcomes = list(
            ingest(
                project=self.project,
                arrivals=arrivals,
                source=self.source,
                zone=self.zone,
                began=self.began,
                every=self.every,
                split_rule=rule,
            )
        )
        return self._save_report(rule, outcomes), outcomes

    def _create_preview(self) -> ImportPreview:
        clock = Clock(self.zone, self.source.time_pattern if self.source else "")
        return ImportPreview(self.source, clock, self.every)

    def _decide_split(self, preview: ImportPreview, *, is_whole_import: bool) -> SplitRule:
        rule = choose_rule(
            self.project, preview, self.split, self.split_table, is_whole_import=is_whole_import
        )
        draw_planned_sides(self.project, preview, rule, is_whole_import=is_whole_import)
        return rule

    def _get_reports(self) -> QuerySet[Import]:
        return self.project.imports.filter(
            kind=Import.Kind.IMAGES, created_at=self.began, by=self.user, attended=True
        )

    @transaction.atomic
    def _save_report(self, rule: SplitRule, outcomes: list[Outcome], **fields: object) -> Import:
        self.project.lock()
        item = self._get_reports().defer("split_rule").first() or self.project.imports.create(
            kind=Import.Kind.IMAGES,
            created_at=self.began,
            by=self.user,
            attended=True,
            state=Import.State.DONE,
            applies=True,
            source=self.source,
            language=current_language(),
        )
        if (split := reports.get_split_report(item)) is None:
            split = SplitReport.from_rule(rule)
        elif rule.is_supplied:
            split.method = str(rule.method)
            if self.split_table is not None:
                # The table came again, and some more of its rows have found their files.
                split.unmatched_rows = max(split.unmatched_rows - len(rule.sides), 0)
        item.preview["split"] = split.to_json()
        reports.add(item, outcomes)
        reports.count_split_overlap(item)
        self._get_reports().update(
            tally=item.tally,
            preview=item.preview,
            total=item.done,
            touched_at=timezone.now(),
            **fields,
        )
        return item
