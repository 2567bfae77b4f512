from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from labeling.management.base import SkysiteCommand, progress_bar
from skysite.backups.inventory import describe_in_place_originals
from skysite.backups.restoring import restore
from skysite.operations import actions


class Command(SkysiteCommand):
    help = "Load a backup into the database and the file store that the settings name."
    # The data that is there may be from a newer version, or damaged.
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--overwrite", action="store_true", help="replace the data that is there"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        with progress_bar(unit=" rows and files") as bar:
            done = restore(
                options["file"], overwrite=options["overwrite"], advance=bar.update, say=self.say
            )
        actions.note("restore", details={"file": options["file"].name})
        self.say(f"Restored {done.rows:,} rows and {done.files:,} files.")
        if done.faults:
            self.complain(f"{done.faults:,} files were missing or damaged when it was made.")
        if done.faults or not done.files:
            self.say("Run `skysite audit` to see whether the file store has every file.")
        for notice in describe_in_place_originals():
            self.say(notice)
        self.exit_if_complained()
