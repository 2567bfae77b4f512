from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from inference.models import ModelVersion
from labeling.classes import ClassFinder
from labeling.errors import RefusedError
from labeling.imports.options import LabelOptions
from labeling.ingest.arrivals import Outcome, Status
from labeling.ingest.sources import find_source
from labeling.management.base import SkysiteCommand, find_files, find_project, progress_bar
from labeling.management.importing import add_label_arguments, asking, given_file, label_options
from training.evaluation.files import evaluate_files
from training.evaluation.results import RESULT_FORMATS, EvaluationResult
from training.evaluation.stored_images import evaluate_held_out, evaluate_test_images
from training.management.base import find_model


class Command(SkysiteCommand):
    help = (
        "Score a model on the project's test images, or on labelled files, as JSON. "
        "Adds nothing to the project. Exits 1 if any file was refused."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument(
            "paths", metavar="path", nargs="*", type=Path, help="a picture, archive or directory"
        )
        parser.add_argument(
            "--labels", metavar="folders|FILE", help="their classes: directories' names, or a table"
        )
        add_label_arguments(parser)
        parser.add_argument("--source", default="", metavar="NAME", help="use its region and clock")
        parser.add_argument("--model", metavar="M", help="a number, or live (the active model)")
        parser.add_argument(
            "--hold-out", metavar="SOURCE", help="score on it, without having learnt from it"
        )
        parser.add_argument(
            "--format",
            choices=list(RESULT_FORMATS),
            default="json",
            help="csv and svg give the confusion matrix",
        )
        parser.add_argument("--output", type=Path, metavar="FILE", help="instead of stdout")

    def handle(self, *args: Any, **options: Any) -> None:
        if bool(options["paths"]) != bool(options["labels"]):
            raise RefusedError("Give paths and --labels together, or neither for the test images.")
        if options["paths"] and options["hold_out"]:
            raise RefusedError("--hold-out scores the project's own images, so it takes no paths.")
        if options["source"] and not options["paths"]:
            raise RefusedError("--source is for paths. To score on a source, use --hold-out.")
        project = find_project(options["project"])
        result = self._evaluate(find_model(project, options["model"]), options)
        text = RESULT_FORMATS[options["format"]].render(result, ClassFinder(project))
        self.write_out([text.encode()], options["output"])
        if result.provisional:
            self.say("The score is provisional.")
        for note in result.notes:
            self.say(note)
        self.exit_if_complained()

    def _evaluate(self, version: ModelVersion, options: dict[str, Any]) -> EvaluationResult:
        with progress_bar() as bar, asking():
            if options["hold_out"]:
                source = find_source(version.project, options["hold_out"])
                return evaluate_held_out(version, source, bar.update)
            if not options["paths"]:
                return evaluate_test_images(version, bar.update)

            def report_file(outcome: Outcome | None) -> None:
                bar.update()
                if outcome and outcome.status == Status.REFUSED:
                    self.complain(f"{outcome.status}: {outcome.path}: {outcome.reason}")

            return evaluate_files(
                version,
                list(find_files(options["paths"])),
                table=None if options["labels"] == "folders" else given_file(options["labels"]),
                options=LabelOptions(**label_options(options)),
                source_name=options["source"],
                report=report_file,
            )
