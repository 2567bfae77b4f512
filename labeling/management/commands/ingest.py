from argparse import ArgumentParser
from collections.abc import Sequence
from dataclasses import fields
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.db import transaction
from django.template.defaultfilters import filesizeformat

from labeling import schemes
from labeling.classes import ClassFinder
from labeling.errors import RefusedError
from labeling.imports import control, images, labels, reports
from labeling.imports.options import LabelOptions
from labeling.ingest.arrivals import Arrival, Outcome, Status, printable
from labeling.ingest.estimate import Estimate
from labeling.ingest.sources import change_source
from labeling.management.base import find_files
from labeling.management.importing import (
    ImportCommand,
    add_label_arguments,
    asking,
    given_file,
    label_options,
)
from labeling.models import Import, Project
from labeling.models.projects import DEFAULT_TEST_SHARE
from labeling.projects import create_project, slug_for, split_class_names
from labeling.splits.report import SplitReport
from labeling.splits.supplied import AUTO, SPLIT_CHOICES, SplitMethod

ALWAYS = (Status.ADDED, Status.DUPLICATE, Status.SKIPPED, Status.REFUSED)


class Command(ImportCommand):
    help = "Add images to a project. Exits 1 if any file was refused; the others still arrive."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "paths",
            metavar="path",
            nargs="+",
            type=Path,
            help="a picture, video, radar volume, archive or folder",
        )
        create = parser.add_mutually_exclusive_group()
        create.add_argument(
            "--scheme", choices=schemes.keys(), help="create the project with these"
        )
        create.add_argument("--classes", metavar="A,B,C", help="or with your own classes")
        parser.add_argument(
            "--test-share",
            type=float,
            metavar="F",
            help=f"a new project's share of test images (default {DEFAULT_TEST_SHARE})",
        )
        parser.add_argument(
            "--labels",
            metavar="folders|FILE",
            help="take labels from folders' names, a table or an export",
        )
        add_label_arguments(parser)
        parser.add_argument(
            "--split",
            default=AUTO,
            metavar="auto|random|folders|FILE",
            help="auto keeps train and test directories; FILE has path and split columns",
        )
        parser.add_argument("--source", default="", metavar="NAME", help="the camera or radar")
        parser.add_argument("--timezone", default="", metavar="ZONE", help="its clock's zone (UTC)")
        parser.add_argument(
            "--time-pattern",
            metavar="PATTERN",
            help="how its paths spell the time, such as %%d%%m%%y_%%H%%M%%S",
        )
        parser.add_argument("--elevations", metavar="A,B", help="its sweeps to draw, in degrees")
        parser.add_argument("--in-place", action="store_true", help="don't copy the originals")
        parser.add_argument(
            "--every",
            default="",
            metavar="10m",
            help="keep one frame for each such stretch (of a video, 10s)",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        find_files(options["paths"])
        table = (
            given_file(options["labels"]) if options["labels"] not in (None, "folders") else None
        )
        # A mistake in any option leaves nothing behind.
        with transaction.atomic():
            project = _find_or_create(options)
            item = _start(project, options)
            if table:
                _check_labels(project, table, options)
            if options["dry_run"] or options["split"] not in (AUTO, SplitMethod.RANDOM):
                _preview, rule = images.preview_split(item)
            if options["dry_run"]:
                transaction.set_rollback(True)
        if options["dry_run"]:
            self._estimate(images.estimate_of(item))
            self.say(SplitReport.from_rule(rule).describe_method())
            return
        self.carry_out(item, options["report"])
        self.say(f"{project.slug}: {self.tally(item, ALWAYS)}")
        if (split := reports.get_split_report(item)) and (
            split.train + split.test + split.conflicts
        ):
            self.say("\n".join([split.describe(), *split.list_warnings()]))
        if options["labels"]:
            attached = control.start(
                project=project,
                kind=Import.Kind.LABELS,
                by=None,
                file=table,
                options=label_options(options) | {"among": item.pk},
                applies=True,
                attended=True,
            )
            self.carry_out(
                attached, options["report"] and options["report"].with_suffix(".labels.csv")
            )
            self.sum_up_labels(attached)
        self.complained |= Status.REFUSED in item.tally
        self.exit_if_complained()

    def watch(self, item: Import, outcomes: Sequence[Outcome]) -> None:
        if item.kind != Import.Kind.IMAGES:
            return
        if not item.done and item.preview["seconds"] is not None:
            self._estimate(
                Estimate(**{each.name: item.preview[each.name] for each in fields(Estimate)})
            )
        for outcome in outcomes:
            if outcome.reason and outcome.status != Status.DUPLICATE:
                self.tell(outcome)

    def _estimate(self, found: Estimate) -> None:
        disk, free = (
            "∞" if each is None else filesizeformat(each).replace("\xa0", " ")
            for each in (found.disk, found.free)
        )
        self.say(
            f"estimate: {found.images:,} images from {found.files:,} files, "
            f"{disk} of disk ({free} free), and {timedelta(seconds=found.seconds or 0)} of time"
        )


def _start(project: Project, options: dict[str, Any]) -> Import:
    split_table = None if options["split"] in SPLIT_CHOICES else given_file(options["split"])
    item = control.start(
        project=project,
        kind=Import.Kind.IMAGES,
        by=None,
        source=options["source"],
        options={name: options[name] for name in ("timezone", "every", "in_place")}
        | {"split": AUTO if split_table else options["split"]},
        split_table=split_table,
        applies=not options["dry_run"],
        attended=True,
    )
    item.places = options["paths"]
    item.options["places"] = [printable(each.absolute().as_posix()) for each in item.places]
    item.name = ", ".join(item.options["places"])[:1024]
    item.save()
    changes = {"time_pattern": options["time_pattern"], "elevations": options["elevations"]}
    if changes := {name: value for name, value in changes.items() if value is not None}:
        if item.source is None:
            raise RefusedError("--time-pattern and --elevations belong to a source. Add --source.")
        change_source(source=item.source, changes=changes)
    return item


def _check_labels(project: Project, table: Arrival, options: dict[str, Any]) -> None:
    chosen = LabelOptions(**label_options(options))
    classes = labels.Classes(ClassFinder(project), chosen.classes)
    with asking(), labels.label_file(table).open() as file:
        classes.require_decided(labels.read(file.read(), classes, chosen).claims)


def _find_or_create(options: dict[str, Any]) -> Project:
    name, scheme, share = options["project"], options["scheme"] or "", options["test_share"]
    classes = split_class_names(options["classes"] or "")
    project = Project.objects.filter(slug=slug_for(name)).first()
    if project is None:
        if not (scheme or classes):
            raise RefusedError(f"There is no project “{name}”. --scheme or --classes creates it.")
        share = DEFAULT_TEST_SHARE if share is None else share
        return create_project(name=name, scheme=scheme, classes=classes, test_share=share)
    # The same command may be run again, but it mustn't seem to change the project.
    finder = ClassFinder(project)
    if scheme not in ("", project.scheme) or not all(map(finder.get, classes)):
        raise RefusedError(f"“{project.slug}” exists already, with other classes.")
    if share not in (None, project.test_share):
        raise RefusedError(
            f"“{project.slug}” exists already, with test share {project.test_share}."
        )
    return project
