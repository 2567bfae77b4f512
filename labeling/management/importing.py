"""What the commands that import share: doing the work here, and saying what happened."""

from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from labeling.errors import RefusedError, UndecidedError
from labeling.imports import control, reports
from labeling.imports.work import attend
from labeling.ingest.arrivals import Arrival, Outcome, Status
from labeling.management.base import SkysiteCommand, name_and_value, output_file, progress_bar
from labeling.models import Import

LISTED = 20
LABEL_OPTIONS = ("path_column", "label_column", "as_labels")


def given_file(name: str | Path) -> Arrival:
    file = Arrival(Path(name).name, Path(name))
    try:
        with file.open():
            return file
    except OSError as error:
        raise RefusedError(f"Can't read {name}: {error.strerror}.") from error


def add_label_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--map",
        action="append",
        type=name_and_value,
        default=[],
        metavar="NAME=CLASS",
        help="what an unknown name means: a class, the name itself to add it, or nothing",
    )
    parser.add_argument("--path-column", default="", metavar="HEADING", help="of the file names")
    parser.add_argument("--label-column", default="", metavar="HEADING", help="of the classes")
    parser.add_argument(
        "--as-labels", action="store_true", help="take predictions that a person has checked"
    )


def label_options(options: dict[str, Any]) -> dict[str, Any]:
    return {"classes": dict(options["map"])} | {name: options[name] for name in LABEL_OPTIONS}


@contextmanager
def asking() -> Iterator[None]:
    """Name the option that answers a question."""
    try:
        yield
    except UndecidedError as error:
        option = "map NAME=CLASS" if error.option == "classes" else error.option.replace("_", "-")
        short = "|".join(error.choices) if len("".join(error.choices)) < 20 else ""
        raise RefusedError(f"{error} Use --{option} {short}".strip() + ".") from error


class ImportCommand(SkysiteCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--dry-run", action="store_true", help="say what it would do")
        parser.add_argument("--report", type=Path, metavar="FILE", help="write each outcome as CSV")

    def carry_out(self, item: Import, report: Path | None = None) -> None:
        with progress_bar(unit="") as bar, asking():

            def watch(item: Import, outcomes: Sequence[Outcome]) -> None:
                bar.total = max(item.total, item.done)
                bar.update(len(outcomes))
                self.watch(item, outcomes)

            try:
                attend(item, watch)
                if report:
                    with output_file(report) as file:
                        file.writelines(line.encode() for line in reports.as_csv(item))
                if item.kind == Import.Kind.LABELS:
                    self._list_troubles(item)
            finally:
                if not (item.applies and item.done):
                    control.delete(item=item)

    def watch(self, item: Import, outcomes: Sequence[Outcome]) -> None:
        """Called after each batch."""

    def tell(self, outcome: Outcome) -> None:
        self.say(f"{outcome.status}: {outcome.path}: {outcome.reason}")

    def tally(self, item: Import, always: Sequence[Status]) -> str:
        shown = [each for each in Status if each in always or item.tally.get(each)]
        return ", ".join(f"{item.tally.get(each, 0)} {each}" for each in shown)

    def sum_up_labels(self, item: Import) -> None:
        verb = "labels" if item.applies else "labels, if applied"
        self.say(f"{verb}: {self.tally(item, (Status.ADDED, Status.DUPLICATE))}")
        if unknown := [
            name for name, _n in item.preview["unknown"] if name not in item.options["classes"]
        ]:
            self.say(f"No classes, unless --map says so: {', '.join(unknown[:LISTED])}")
        if item.done == sum(item.tally.get(e, 0) for e in (Status.UNMATCHED, Status.AMBIGUOUS)):
            self.complain("No label could be matched with an image.")

    def _list_troubles(self, item: Import) -> None:
        for number, outcome in enumerate(reports.lines(item, reports.TROUBLES)):
            if number == LISTED:
                self.say("There are more. --report FILE lists them all.")
                break
            self.tell(outcome)
