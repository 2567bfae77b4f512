from argparse import ArgumentParser
from typing import Any

from labeling.management.base import SkysiteCommand, progress_bar
from labeling.models import Image, Project
from skysite.backups import audit
from skysite.operations import actions


class Command(SkysiteCommand):
    help = "Check files against hashes and verdicts against annotations. Exits 1 on any fault."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--repair", action="store_true", help="derive wrong verdicts again")

    def handle(self, *args: Any, **options: Any) -> None:
        faults, total = 0, Image.objects.filter(project__deleted=False).count()
        with progress_bar(total=2 * total, unit=" checks") as bar:
            for project in Project.objects.all():
                for fault in audit.faults_of(project, repair=options["repair"], advance=bar.update):
                    faults += 1
                    self.stdout.write(f"{project.slug}: {fault}")
        if options["repair"]:
            actions.note("audit --repair", details={"faults": faults})
        (self.complain if faults else self.say)(f"{total:,} images checked: {faults:,} faults")
        self.exit_if_complained()
