from argparse import ArgumentParser
from typing import Any

from labeling.exchange.gauge.meanings import READINGS, UNITS
from labeling.exchange.gauge.stamps import ORDERS
from labeling.fields import field_names
from labeling.imports import control
from labeling.imports.options import GaugeOptionsSerializer
from labeling.ingest.arrivals import Status
from labeling.management.base import find_project, name_and_value
from labeling.management.importing import ImportCommand, given_file
from labeling.models import Import


class Command(ImportCommand):
    help = "Label a source's frames from a rain gauge's log, and print the log's total."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("log", help="TOA5, HOBO, Davis or a plain table")
        parser.add_argument("--source", required=True, metavar="NAME", help="the camera")
        parser.add_argument(
            "--timezone",
            metavar="ZONE",
            help="the logger's zone or offset, if the file names none (the source's)",
        )
        parser.add_argument("--tip-mm", type=float, metavar="N", help="for a log that counts tips")
        parser.add_argument(
            "--offset", type=float, metavar="MINUTES", help="add to the logger's clock"
        )
        parser.add_argument(
            "--limits",
            type=lambda text: dict(map(name_and_value, text.split(","))),
            metavar="CLASS=RATE,...",
            help="the mm/h at which each class starts, with 0 for dry; the project keeps them",
        )
        parser.add_argument("--column", metavar="HEADING", help="the rain column")
        parser.add_argument("--reading", choices=READINGS, help="what each line's number is")
        parser.add_argument("--unit", choices=UNITS)
        parser.add_argument("--date-order", choices=ORDERS)

    def handle(self, *args: Any, **options: Any) -> None:
        project = find_project(options["project"])
        sources = list(project.sources.values_list("pk", flat=True))
        item = control.start(
            project=project,
            kind=Import.Kind.GAUGE,
            by=None,
            file=given_file(options["log"]),
            source=options["source"],
            options={
                name: options[name]
                for name in field_names(GaugeOptionsSerializer)
                if options[name] is not None
            },
            applies=not options["dry_run"],
            attended=True,
        )
        try:
            self.carry_out(item, options["report"])
        finally:
            if not item.applies:
                project.sources.filter(pk=item.source_id or 0).exclude(pk__in=sources).delete()
        found = item.preview
        self.stdout.write(f"total {found['total']:.10g} mm")
        self.say(
            f"Read “{found['column']}” as {found['reading']} in {found['unit']}, with the clock at "
            f"{found['zone']}: {found['first']} to {found['last']}."
        )
        if found["unread"]:
            self.say(f"{found['unread']} lines have no time that can be read, and were left out.")
        classes = ", ".join(f"{count} {key}" for key, count in found.get("classes", ()))
        verb = "frames" if item.applies else "frames, if applied"
        self.say(
            f"{verb}: {self.tally(item, (Status.ADDED, Status.SKIPPED))}"
            + (classes and f" ({classes})")
        )
        if not item.total:
            self.say(f"The source “{options['source']}” has no frames with a known time.")
