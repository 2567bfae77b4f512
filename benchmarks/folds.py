"""Projects in this process whose test side is one of a set's folds."""

import argparse
import io
import os
import tempfile
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import django
import numpy as np

from benchmarks.sets import ImageSet
from inference.backbone.parts import ACCURATE

if TYPE_CHECKING:
    from labeling.models import LabelClass, Project


@contextmanager
def site_in_process() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"SKYSITE_DATA_DIR": folder, "DATABASE_URL": "", "REDIS_URL": ""}
        os.environ["DJANGO_SETTINGS_MODULE"] = "skysite.settings"
        django.setup()
        from skysite.backups.upgrading import prepare_database

        prepare_database(print)
        yield


def run(*args: object) -> None:
    from django.core.management import call_command

    call_command(*map(str, args), stderr=io.StringIO())


def add_vectors_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--vectors",
        type=Path,
        default=Path(tempfile.gettempdir(), "skysite-vectors"),
        help="keeps each picture's vector between runs; empty it when a backbone changes",
    )


@dataclass(frozen=True)
class Fold:
    project: "Project"
    # Each image's class, by its id.
    training: "dict[int, LabelClass]"
    test: "dict[int, LabelClass]"


def open_fold(images: ImageSet, fold: int, kept: Path, only: Collection[str] = ()) -> Fold:
    """With both backbones' vectors and no labels. `only` names the paths to take, if not all."""
    from labeling.classes import ClassFinder
    from labeling.ingest.arrivals import Arrival
    from labeling.ingest.pipeline import ingest
    from labeling.models import Side
    from labeling.projects import create_project

    option, value = images.classes
    scheme, classes = (value, []) if option == "--scheme" else ("", value.split(","))
    project = create_project(name=uuid.uuid4().hex, scheme=scheme, classes=classes, test_share=0)
    paths = sorted(only or images.labels)
    list(ingest(project=project, arrivals=(Arrival(each, images.folder / each) for each in paths)))
    finder, ids = ClassFinder(project), dict(project.images.values_list("path", "pk"))
    truth = {pk: finder.find(images.labels[path]) for path, pk in ids.items()}
    test = {pk: truth.pop(pk) for path, pk in ids.items() if images.folds[path] == fold}
    project.images.filter(pk__in=test).update(side=Side.TEST)
    project.slots.filter(image__in=test).update(side=Side.TEST)
    _give_vectors(project, kept)
    return Fold(project, truth, test)


def _give_vectors(project: "Project", kept: Path) -> None:
    """Labels don't change a vector, so each picture is read only once for all folds."""
    from inference import loading, vectors
    from inference.backbone.parts import PREPROCESSING
    from inference.classifier import CHUNK, Reader

    kept.mkdir(parents=True, exist_ok=True)
    files = {image: kept / f"{image.sha256}.npy" for image in project.images.all()}
    missing = [image for image, file in files.items() if not file.exists()]
    for start in range(0, len(missing), CHUNK):
        chunk = missing[start : start + CHUNK]
        prepared = Reader.of(project, PREPROCESSING).prepare(chunk)
        rows = loading.embedder(ACCURATE).embed(list(prepared.values()))
        for image, row in zip(chunk, rows, strict=True):
            np.save(files[image], row)
    vectors.save(project, [each.pk for each in files], np.stack([*map(np.load, files.values())]))
