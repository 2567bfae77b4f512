"""Large projects, whose images' rows and vectors are generated. They share a few picture files."""

import hashlib
import io
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from itertools import islice

import numpy as np
from PIL import Image as Pillow

from benchmarks.site import Client, Site, temporary_site
from inference.backbone.parts import FAST, width

SLUG, PASSWORD = "large", "clouds at dawn"
BATCH, SOURCES, PEOPLE, FILES = 2000, 40, 8, 100
# Each class has this many times the images of the one before.
SKEW = 0.7
WRONG = 0.05
START = datetime(2024, 1, 1, tzinfo=UTC)
FRAME_MINUTES = 10


def path_of(number: int) -> str:
    return f"camera-{number % SOURCES}/{number:08}.jpg"


def true_classes(count: int, classes: int) -> list[int]:
    shares = SKEW ** np.arange(classes)
    return list(np.random.default_rng(1).choice(classes, count, p=shares / shares.sum()).tolist())


def picture(seed: int) -> bytes:
    pixels = np.random.default_rng(seed).integers(256, size=(8, 8, 3), dtype=np.uint8)
    Pillow.fromarray(pixels).resize((256, 256)).save(content := io.BytesIO(), "JPEG")
    return content.getvalue()


def add_images(count: int, backbone: str = FAST) -> None:
    """Frames of many sources. Every fifth day is a test day."""
    from django.core.files.base import ContentFile
    from django.core.files.storage import default_storage
    from django.db import transaction

    from inference import vectors
    from labeling import files
    from labeling.models import Group, Image, Project
    from labeling.queue import slots
    from labeling.splits import days
    from labeling.statements import insert
    from labeling.stations import changes

    project, rng = Project.objects.get(slug=SLUG), np.random.default_rng(0)
    stored = [(hashlib.sha256(each).hexdigest(), each) for each in map(picture, range(FILES))]
    for sha256, content in stored:
        name = files.stored_name(project, sha256, files.Rendition.ORIGINAL)
        default_storage.save(name, ContentFile(content))
    sources = [
        project.sources.create(name=f"camera-{n}", latitude=50, longitude=n) for n in range(SOURCES)
    ]
    centres = rng.standard_normal((project.classes.count(), width(backbone)), dtype=np.float32)
    truth = true_classes(count, len(centres))
    groups: dict[date, Group] = {}

    def frame(number: int) -> Image:
        taken = START + timedelta(minutes=number // SOURCES * FRAME_MINUTES)
        if (block := days.get_day(taken, None)) not in groups:
            side = "test" if len(groups) % 5 == 1 else "train"
            groups[block] = Group.objects.create(project=project, side=side, day=block)
        sha256, content = stored[number % FILES]
        return Image(
            project_id=project.pk,
            source_id=sources[number % SOURCES].pk,
            path=path_of(number),
            sha256=sha256,
            perceptual_hash=random.getrandbits(63),
            browser_type="image/jpeg",
            width=256,
            height=256,
            size=len(content),
            captured_at=taken,
            day=block,
            group_id=groups[block].pk,
            side=groups[block].side,
            lot=random.random(),
        )

    for start in range(0, count, BATCH):
        numbers = range(start, min(start + BATCH, count))
        with transaction.atomic():
            insert(images := list(map(frame, numbers)))
            newest = Image.objects.order_by("-pk").values_list("pk", flat=True)[: len(images)]
            for image, pk in zip(images, reversed(newest), strict=True):
                image.pk = pk
            slots.open_for(project, images)
            changes.note_images(images)
            days.extend_day_spans(project, images)
            noise = rng.random((len(images), width(backbone)), dtype=np.float32) * 20 - 10
            insert(
                vectors.rows_for(
                    project, [e.pk for e in images], centres[truth[start : start + BATCH]] + noise
                )
            )


def add_labels(share: float) -> None:
    """Several people label at random, some wrongly, until about this share has a label."""
    from django.contrib.auth.models import User

    from labeling.models import Project
    from labeling.queue.answers import Answer, record

    random.seed(2)
    project = Project.objects.get(slug=SLUG)
    people = [User.objects.get_or_create(username=f"user{n}")[0] for n in range(PEOPLE)]
    classes, frames = list(project.classes.all()), project.images.filter(source__isnull=False)
    rows = list(frames.order_by("pk").values_list("pk", "state"))
    truth = true_classes(len(rows), len(classes))
    draws = np.random.default_rng(2).random(len(rows))
    answers = (
        Answer(
            pk,
            random.choice(classes) if random.random() < WRONG else classes[column],
            seconds=random.expovariate(0.5),
        )
        for (pk, state), column, draw in zip(rows, truth, draws, strict=True)
        if state == "open" and draw < share
    )
    while batch := list(islice(answers, BATCH // 4)):
        record(project=project, user=random.choice(people), answers=batch)


def catch_up() -> None:
    """Do the jobs whose results pages show. Each training label gets a made-up doubt."""
    from django.db import transaction

    from labeling.jobs.control import run_now
    from labeling.models import Flag, Project
    from labeling.review.flags import priority
    from labeling.statements import insert

    project, doubt = Project.objects.get(slug=SLUG), Flag.Reason.DOUBT
    unflagged = project.verdicts.filter(image__side="train", image__flags=None)
    with transaction.atomic():
        insert(
            Flag(
                project_id=project.pk,
                image_id=pk,
                reason=doubt,
                priority=priority(doubt, random.random()),
            )
            for pk in unflagged.values_list("image", flat=True)
        )
    for kind in ("refit", "agreement", "days", "tally", "sketch"):
        run_now(project, kind)


def generate(site: Site, function: str, *arguments: object) -> None:
    """Call one of this module's functions in a process that has the site's settings."""
    code = f"import django, {__name__} as m; django.setup(); m.{function}(*{arguments!r})"
    env = site.env | {"DJANGO_SETTINGS_MODULE": "skysite.settings"}
    subprocess.run([sys.executable, "-c", code], env=env, check=True)


def empty_project(site: Site) -> Client:
    """Its site admin's client. The site isn't running."""
    site.run("adduser", "owner", "--admin", "--password-stdin", stdin=PASSWORD)
    client = site.api_client(SLUG, scheme="wmo-genera")
    site.stop()
    return client


def settle(client: Client) -> None:
    """Wait for the jobs that only the sweep starts, too."""
    for _ in range(2):
        time.sleep(6)
        client.wait_until_idle(3600)


@contextmanager
def large_site(images: int, labelled: float, backbone: str = FAST) -> Iterator[Client]:
    with temporary_site() as site:
        client = empty_project(site)
        generate(site, "add_images", images, backbone)
        generate(site, "add_labels", labelled)
        site.run("train", SLUG, "--set", f"backbone={backbone}")
        site.start()
        settle(client)
        yield client
