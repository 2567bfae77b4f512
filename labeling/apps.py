from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

from labeling.jobs.kinds import JobKind, Queue, register

DEMO = "demo"
PURGE = "purge"
SETTLE = "settle"
AGREEMENT = "agreement"
IMPORT = "import"
DAYS = "days"
RETIME = "retime"
TALLY = "tally"


class LabelingConfig(AppConfig):
    name = "labeling"

    def ready(self) -> None:
        from labeling import converters
        from labeling.jobs.revisions import (
            DELETIONS,
            FLAGS,
            IMAGES,
            IMPORTS,
            LABELS,
            PATTERNS,
            RULES,
            SUGGESTIONS,
        )

        converters.register()
        register(JobKind(DEMO, _("Drawing demo images"), Queue.BULK, work="labeling.demo.fill"))
        register(
            JobKind(
                key=PURGE,
                title=_("Removing deleted files"),
                queue=Queue.BULK,
                work="labeling.deletion.purge",
                follows=(DELETIONS,),
            )
        )
        register(
            JobKind(
                key=SETTLE,
                title=_("Bringing verdicts up to date"),
                queue=Queue.BULK,
                work="labeling.review.verdicts.settle_project",
                follows=(RULES,),
            )
        )
        register(
            JobKind(
                key=AGREEMENT,
                title=_("Measuring agreement"),
                queue=Queue.BULK,
                work="labeling.quality.agreement.measure",
                follows=(LABELS,),
                unhurried=True,
            )
        )
        register(
            JobKind(
                DAYS,
                _("Bringing the timelines up to date"),
                Queue.BULK,
                work="labeling.stations.days.pack_changed",
                unhurried=True,
                due="labeling.stations.days.due",
            )
        )
        register(
            JobKind(
                TALLY,
                _("Counting"),
                Queue.BULK,
                work="labeling.progress.take_tally",
                follows=(IMAGES, LABELS, DELETIONS, SUGGESTIONS, FLAGS),
                unhurried=True,
            )
        )
        for key, title, work, topic in (
            (IMPORT, _("Importing"), "labeling.imports.work.work_through", IMPORTS),
            (RETIME, _("Reading times from paths"), "labeling.ingest.sources.retime", PATTERNS),
        ):
            register(JobKind(key, title, Queue.BULK, work, follows=(topic,)))
