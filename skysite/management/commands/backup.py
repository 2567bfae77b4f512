from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from labeling.errors import RefusedError
from labeling.management.base import SkysiteCommand, progress_bar
from skysite.backups.clearing import holds_data
from skysite.backups.inventory import describe_in_place_originals
from skysite.backups.writing import write_backup


class Command(SkysiteCommand):
    help = "Write the database and files to one file, as the site runs. Exits 1 if any is missing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--no-files", action="store_true", help="where the file store has a backup of its own"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if not holds_data():
            raise RefusedError(
                f"The site is empty. Check DATABASE_URL and SKYSITE_DATA_DIR ({settings.DATA_DIR})."
            )
        with progress_bar(unit=" rows and files") as bar:
            done = write_backup(
                options["file"],
                with_files=not options["no_files"],
                advance=bar.update,
                complain=self.complain,
            )
        self.say(f"Backed up {done.rows:,} rows and {done.files:,} files")
        for notice in describe_in_place_originals():
            self.say(notice)
        self.exit_if_complained()
