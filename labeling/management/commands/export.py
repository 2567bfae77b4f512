from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User

from labeling.exchange.out.formats import FORMATS, select
from labeling.management.base import SkysiteCommand, find_project, name_and_value, progress_bar
from labeling.models import Role
from labeling.visibility import Viewer


class Command(SkysiteCommand):
    help = "Write a project's labels. Exits 1 if an image's file couldn't be read for a zip."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--format", choices=FORMATS, default="csv")
        parser.add_argument("--output", type=Path, metavar="FILE", help="instead of stdout")
        parser.add_argument(
            "--gps", action="store_true", help="in a zip, keep photos' metadata and positions"
        )
        parser.add_argument(
            "--filter",
            action="append",
            type=name_and_value,
            default=[],
            metavar="NAME=VALUE",
            help="one of the grid's filters, such as label=cumulus or source=roof",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        nobody = Viewer(find_project(options["project"]), User(pk=0), Role.ADMIN)
        selection = replace(select(nobody, dict(options["filter"])), keep_metadata=options["gps"])
        with progress_bar(total=selection.images.count()) as bar:
            selection = replace(selection, advance=bar.update, complain=self.complain)
            self.write_out(FORMATS[options["format"]].write(selection), options["output"])
        self.exit_if_complained()
