from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from inference import registry
from inference.predict import predict
from labeling.exchange.cells import csv_text
from labeling.ingest.arrivals import Outcome, Status
from labeling.management.base import SkysiteCommand, find_files, find_project, progress_bar
from labeling.management.importing import asking


class Command(SkysiteCommand):
    help = (
        "Classify pictures with a project's model, as CSV. Adds nothing to the project. "
        "Exits 1 if any file was refused."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("paths", metavar="path", nargs="+", type=Path, help="file or folder")
        parser.add_argument(
            "--source",
            default="",
            metavar="NAME",
            help="use its region; “none” for the whole frame",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        version = registry.find(find_project(options["project"]), None)
        arrivals = list(find_files(options["paths"]))
        with asking():
            results = predict(version, arrivals, lambda _, reading: reading.path, options["source"])
        self.stdout.write(csv_text([("path", "label", "confidence")]), ending="")
        for result in progress_bar(results, total=len(arrivals)):
            if isinstance(result, Outcome):
                self.say(f"{result.status}: {result.path}: {result.reason}")
                self.complained |= result.status == Status.REFUSED
                continue
            path, opinion = result
            self.stdout.write(csv_text([(path, *opinion.top[0])]), ending="")
            if opinion.unfamiliar:
                self.say(f"unfamiliar: {path}: Unlike any labelled image, so a guess.")
        self.exit_if_complained()
