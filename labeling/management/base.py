"""What all of Skysite's commands share."""

import sys
from argparse import ArgumentTypeError
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import OperationalError
from django.utils.module_loading import import_string
from tqdm import tqdm

from labeling.errors import RefusedError
from labeling.ingest.arrivals import Arrival, walk
from labeling.jobs.control import run_now
from labeling.jobs.kinds import KINDS
from labeling.jobs.run import JobError
from labeling.models import Job, Project
from labeling.projects import slug_for


class SkysiteCommand(BaseCommand):
    """Works with or without a running site. Data goes to stdout, and messages to stderr."""

    requires_system_checks = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }
    needs_database = True
    complained = False

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            if self.needs_database:
                import_string(settings.PREPARE_DATABASE)(self.say)
            return super().execute(*args, **options)
        except (RefusedError, JobError) as error:
            raise CommandError(str(error)) from error
        except OperationalError as error:
            remedy = (
                "Check DATABASE_URL, and that its server is running."
                if settings.DATABASE_URL
                else "Check the data folder's disk."
            )
            raise CommandError(f"The database failed: {str(error).strip()}\n{remedy}") from error
        except OSError as error:
            if isinstance(error, BrokenPipeError):
                raise
            raise CommandError(f"A file or the file store failed: {error}") from error

    def say(self, message: str) -> None:
        with tqdm.external_write_mode():
            self.stderr.write(message, style_func=str)

    def complain(self, message: str) -> None:
        self.complained = True
        self.say(message)

    def exit_if_complained(self) -> None:
        if self.complained:
            sys.exit(1)

    def write_out(self, stream: Iterable[bytes], output: Path | None) -> None:
        if output:
            with output_file(output) as file:
                file.writelines(stream)
        elif not hasattr(self.stdout, "buffer"):
            self.stdout.write(b"".join(stream).decode(), ending="")
        else:
            for chunk in stream:
                if chunk.startswith(b"PK\3\4") and self.stdout.isatty():
                    raise RefusedError("A zip can't be shown. Name a file with --output.")
                self.stdout.buffer.write(chunk)


def find_project(name: str) -> Project:
    if project := Project.objects.filter(slug=slug_for(name)).first():
        return project
    known = ", ".join(Project.objects.values_list("slug", flat=True)) or "none yet"
    raise RefusedError(f"There is no project “{name}”. The projects are: {known}.")


def find_files(places: list[Path]) -> Iterator[Arrival]:
    if missing := [place for place in places if not place.exists()]:
        raise RefusedError(f"There is no file or folder {missing[0]}.")
    if next(walk(places), None):
        return walk(places)
    raise RefusedError(f"There are no files in {', '.join(map(str, places))}.")


def name_and_value(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"write “{text}” as NAME=VALUE")
    return name.strip(), value.strip()


def progress_bar(items: Iterable[Any] | None = None, **options: Any) -> Any:
    """Shown only on a terminal."""
    return tqdm(items, disable=None, leave=False, **{"unit": " images"} | options)


def run_with_bar(project: Project, kind: str) -> None:
    with progress_bar(desc=str(KINDS[kind].title)) as bar:

        def report(job: Job) -> None:
            bar.total = job.total or None
            bar.update(job.done - bar.n)

        run_now(project, kind, report)


@contextmanager
def output_file(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("wb") as file:
            yield file
    except OSError as error:
        raise RefusedError(f"Can't write {path}: {error.strerror}.") from error
