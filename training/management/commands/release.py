from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from labeling.fields import field_names, validated
from labeling.management.base import SkysiteCommand, find_project, progress_bar
from training import release


class Command(SkysiteCommand):
    help = "Write a zip to publish: images, labels, splits, hashes and votes under pseudonyms."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--output", type=Path, metavar="FILE", required=True)
        parser.add_argument(
            "--licence",
            "--license",
            required=True,
            help=f"{', '.join(release.LICENCES)}, or your own words",
        )
        parser.add_argument("--credit", default="", help="whom to credit")
        parser.add_argument(
            "--run",
            type=int,
            metavar="N",
            help="what this training run froze, instead of today's labels",
        )
        parser.add_argument("--auto", action="store_true", help="add model-labelled images, apart")
        parser.add_argument(
            "--gps", action="store_true", help="keep photos' metadata and positions"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        given = {
            name: options[name]
            for name in field_names(release.ReleaseSerializer)
            if options[name] is not None
        }
        chosen = release.prepare(
            project=find_project(options["project"]), **validated(release.ReleaseSerializer, given)
        )
        with progress_bar(total=len(chosen.labels)) as bar:
            self.write_out(release.write(chosen, bar.update, self.complain), options["output"])
        self.exit_if_complained()
