from argparse import ArgumentParser
from typing import Any

from labeling.imports import control
from labeling.management.base import find_project
from labeling.management.importing import (
    ImportCommand,
    add_label_arguments,
    given_file,
    label_options,
)
from labeling.models import Import


class Command(ImportCommand):
    help = "Attach labels to a project's images. Exits 1 if none of them names an image."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "labels",
            metavar="folders|FILE",
            help="a table, or an export of Skysite or Label Studio",
        )
        parser.add_argument("--source", default="", metavar="NAME", help="match only its images")
        add_label_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        item = control.start(
            project=find_project(options["project"]),
            kind=Import.Kind.LABELS,
            by=None,
            file=None if options["labels"] == "folders" else given_file(options["labels"]),
            source=options["source"],
            options=label_options(options),
            applies=not options["dry_run"],
            attended=True,
        )
        self.carry_out(item, options["report"])
        self.sum_up_labels(item)
        self.exit_if_complained()
