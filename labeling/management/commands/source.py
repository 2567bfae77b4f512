from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.db import transaction

from labeling.api.sources import SourceSerializer
from labeling.fields import validated
from labeling.ingest.sources import source_and_zone
from labeling.management.base import SkysiteCommand, find_project
from labeling.names import clean_name
from labeling.stations.live.settings import configure, issue_token


class Command(SkysiteCommand):
    help = "Add or change a source: give it a position, a folder to watch, or a token to send with."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("name")
        parser.add_argument("--timezone", default="", metavar="ZONE", help="its clock's zone (UTC)")
        parser.add_argument("--latitude", type=float, metavar="NORTH")
        parser.add_argument("--longitude", type=float, metavar="EAST")
        parser.add_argument(
            "--watch", dest="folder", metavar="FOLDER", help="under SKYSITE_FOLDER_ROOTS; '' stops"
        )
        parser.add_argument(
            "--token", action="store_true", help="print a new token, in place of its last"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        given = {
            name: options[name]
            for name in ("latitude", "longitude", "folder")
            if options[name] is not None
        }
        if given.get("folder"):
            given["folder"] = str(Path(given["folder"]).absolute())
        with transaction.atomic():
            name = clean_name(options["name"], longest=100)
            source, _zone = source_and_zone(
                find_project(options["project"]), name=name, timezone=options["timezone"]
            )
            assert source
            configure(source=source, changes=validated(SourceSerializer, given))
            token = options["token"] and issue_token(source=source)
        self.say(f"“{source.name}” is source {source.pk}.")
        if token:
            self.stdout.write(token)
