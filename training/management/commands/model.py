from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from inference import charge, packages, registry, unpacking
from inference.apps import CLASSIFY, SUGGEST
from labeling.errors import RefusedError
from labeling.exchange.cells import csv_text
from labeling.management.base import find_project, output_file, run_with_bar
from labeling.models import Project
from training.apps import EXAMINE
from training.judging.bench import Bench
from training.judging.promotion import describe
from training.judging.scorecards import card_of
from training.management.base import ModelCommand, find_model

COLUMNS = (
    "model",
    "recipe",
    "in_charge",
    "accuracy",
    "macro_f1",
    "tested_on",
    "images_per_second",
    "provisional",
)


class Command(ModelCommand):
    help = "List a project's models, put one in charge, or carry one to another project."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        add = parser.add_subparsers(dest="action", required=True).add_parser
        which = "a model's number, or “live”"
        add("list", help="every model on the same test images, as CSV")
        add("promote", help="put a model in charge").add_argument("model", help=which)
        add("roll-back", help="give the charge back to the model that had it before")
        add("delete", help="free a model's disk space").add_argument("model", help=which)
        download = add("download", help="write a model as a zip file, with its ONNX")
        download.add_argument("model", help=which)
        download.add_argument("file", type=Path)
        add("load", help="add a downloaded model").add_argument("file", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        project = find_project(options["project"])
        before = registry.in_charge(project)
        match options["action"]:
            case "list":
                self._list(project)
            case "download":
                version = find_model(project, options["model"])
                with output_file(options["file"]) as file:
                    packages.write(version, file)
            case "promote":
                version = find_model(project, options["model"])
                charge.appoint(version=version, reason=charge.Reason.CHOSEN)
            case "roll-back":
                charge.roll_back(project=project, by=None)
            case "delete":
                charge.delete(version=find_model(project, options["model"]))
            case "load":
                self._load(project, options["file"])
        if (holder := registry.in_charge(project)) and holder.address != (
            before and before.address
        ):
            self.report_activation(project)
            for kind in (SUGGEST, CLASSIFY):
                run_with_bar(project, kind)

    def _list(self, project: Project) -> None:
        rows = [
            (
                *(each.version.address, each.version.recipe, "yes" if each.in_charge else "no"),
                *(score and round(score.value, 4) for score in (each.accuracy, each.macro_f1)),
                each.accuracy and each.accuracy.count,
                each.card.images_per_second and round(each.card.images_per_second, 1),
                each.assessment and ("yes" if each.assessment.provisional else "no"),
            )
            for each in Bench(project).standings()
        ]
        self.stdout.write(csv_text([COLUMNS, *rows]), ending="")

    def _load(self, project: Project, file: Path) -> None:
        if not file.is_file():
            raise RefusedError(f"There is no file {file}.")
        version = unpacking.load(project=project, file=file)
        self.catch_up(project)
        run_with_bar(project, EXAMINE)
        card = card_of(version)
        if card.error:
            raise RefusedError(card.message)
        self.say(f"It is model {version.number} of this project. {describe(card)}".strip())
