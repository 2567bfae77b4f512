from datetime import UTC, timedelta

import pytest
from django.utils.timezone import now

from labeling.classes import ClassFinder
from labeling.models import Image
from labeling.queue import suggestions
from labeling.splits.groups import assign_groups
from labeling.stations import changes
from labeling.stations.alerts.episodes import Sentry
from tests.services import free_port


@pytest.fixture
def source(project):
    return project.sources.create(name="roof")


@pytest.fixture
def film(project):
    """Give a source frames from (time, class, confidence), as if a model had seen them."""

    def run(source, frames, unfamiliar=False):
        facts = {
            "project": source.project,
            "source": source,
            "perceptual_hash": 0,
            "width": 1,
            "height": 1,
            "size": 1,
        }
        images = [
            Image(path=str(each[0]), sha256="0" * 64, captured_at=each[0], **facts)
            for each in frames
        ]
        assign_groups(source.project, images, UTC)
        changes.note_images(Image.objects.bulk_create(images))
        finder = ClassFinder(source.project)
        said = [
            suggestions.Prediction(image.pk, [(finder.find(key).key, *(rest or [0.9]))], unfamiliar)
            for image, (_time, key, *rest) in zip(images, frames, strict=True)
            if key
        ]
        suggestions.store(source.project, 1, said)
        return images

    return run


@pytest.fixture
def rule(api, site_admin, project, settings):
    settings.EMAIL_URL = "smtp://127.0.0.1"

    def add(**fields):
        response = api(site_admin).post(
            "alert-rules/", {"kind": "class", "classes": ["blue", "green"]} | fields
        )
        assert response.status_code == 201, response.json()
        return response.json()

    return add


@pytest.fixture
def mail_port(settings):
    """A free port on 127.0.0.1, to which the site sends its mail."""
    port = free_port()
    settings.MAILERS = {"default": {"OPTIONS": {"host": "127.0.0.1", "port": port}}}
    return port


@pytest.fixture
def queue_alert(source, film, rule):
    """Return a function that queues the start and the end of one alert for some recipients."""

    def queue(**recipients):
        rule(frames=1, **recipients)
        film(source, [(now() - timedelta(minutes=1), "blue"), (now(), "red")])
        Sentry().look()

    return queue
