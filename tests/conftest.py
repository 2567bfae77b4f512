"""Fixtures for every test. The only stand-in is the backbone: a tiny one, in a local folder."""

import io
import json
import os
import random
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlencode

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from filelock import FileLock
from hypothesis import settings as hypothesis_settings
from rest_framework.test import APIClient

from benchmarks.random_weights import write_random_weights
from benchmarks.site import temporary_site
from labeling.classes import ClassFinder
from labeling.exchange.attaching import import_labels
from labeling.ingest.arrivals import Arrival
from labeling.ingest.pipeline import ingest
from labeling.jobs.runner import execute
from labeling.jobs.sweep import sweep
from labeling.models import Job, Role
from labeling.projects import create_project
from labeling.roles import set_role
from tests import pictures, services

pytest_plugins = ["tests.furnished"]
hypothesis_settings.register_profile(
    "seeded", derandomize=True, max_examples=60, deadline=None, database=None
)
hypothesis_settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--faults", type=int, default=0, help="how many for each way of running")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """The longest tests go first, so that no core is left idle at the end."""
    long = {"site", "furnished", "weights_dir", "way", "shared_data"}
    items.sort(key=lambda item: long.isdisjoint(item.fixturenames))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except services.MissingProgramError as error:
        pytest.skip(str(error))


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter.stats.get("skipped"):
        reporter.write_line("\nIn CI a skipped test is a failure.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(autouse=True)
def _seeded():
    random.seed(0)


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public image sets aren't at ../shared/data")
    return folder


@pytest.fixture(scope="session")
def tiny_weights(tmp_path_factory):
    """Shared by the processes of a parallel run, so that each network is converted only once."""
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "weights"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            write_random_weights(folder)
    return folder


@pytest.fixture(scope="session")
def compiled(tiny_weights):
    return tiny_weights.with_name("compiled")


@pytest.fixture(scope="session")
def tiny_env(tiny_weights, compiled):
    return {"SKYSITE_WEIGHTS_DIR": str(tiny_weights), "SKYSITE_CACHE_DIR": str(compiled)}


@pytest.fixture
def tiny_backbone(settings, tiny_weights, compiled):
    settings.WEIGHTS_DIR, settings.CACHE_DIR = tiny_weights, compiled


@pytest.fixture
def project(db):
    return create_project(name="Sky", classes=list(pictures.COLOURS))


@pytest.fixture
def untested(project):
    """The project, with no test side."""
    project.test_share = 0
    project.save()
    return project


@pytest.fixture
def member(project):
    def make(name, role=Role.ANNOTATOR):
        user = User.objects.create_user(name, password="correct horse")
        if role:
            set_role(project=project, user=user, role=role)
        return user

    return make


@pytest.fixture
def annotator(member):
    return member("annotator")


@pytest.fixture
def reviewer(member):
    return member("reviewer", Role.REVIEWER)


@pytest.fixture
def admin(member):
    return member("admin", Role.ADMIN)


@pytest.fixture
def site_admin(db):
    return User.objects.create_superuser("site-admin")


class Api(APIClient):
    """Takes addresses relative to the `sky` project, and sends JSON."""

    default_format = "json"

    def __init__(self, user):
        super().__init__()
        self.force_login(user)

    def generic(self, method, path, *args, **kwargs):
        path = path if path.startswith("/") else f"/api/v1/projects/sky/{path}"
        return super().generic(method, path, *args, **kwargs)

    def next(self, count=1, **more):
        return self.post("next/", {"count": count, **more}).json()["images"]

    def listed(self, **filters):
        response = self.get("images/", filters)
        assert response.status_code == 200, response.json()
        return response.json()["images"]

    def ids(self, **filters):
        return [image["id"] for image in self.listed(**filters)]

    def set(self, **settings):
        response = self.patch("/api/v1/projects/sky/", settings)
        assert response.status_code == 200, response.json()

    def to_review(self, count=20, **filters):
        return self.post(f"review/next/?{urlencode(filters)}", {"count": count}).json()["images"]

    def label(self, image, label, **more):
        response = self.post("annotations/", {"image": image.pk, "label": label, **more})
        assert response.status_code == 201, response.json()
        return response.json()

    def send(self, kind, content=None, name="file", apply=True, source="", **options):
        """Start an import, and return its address."""
        form = {"kind": kind, "apply": apply, "source": source, "options": json.dumps(options)}
        file = {} if content is None else {"files": SimpleUploadedFile(name, content)}
        response = self.post("imports/", form | file, format="multipart")
        assert response.status_code == 202, response.json()
        return f"imports/{response.json()['id']}/"

    def download(self, address):
        response = self.get(address)
        assert response.status_code == 200, response.json()
        return b"".join(response.streaming_content)

    def answer(self, image, kind, **more):
        response = self.post("annotations/", {"image": image.pk, "kind": kind, **more})
        assert response.status_code == 201, response.json()
        return response.json()


@pytest.fixture
def api():
    return Api


@pytest.fixture
def add(project):
    """Ingest {path: bytes}, and return the outcomes."""

    def run(files, **options):
        arrivals = [Arrival(path, content) for path, content in files.items()]
        return list(ingest(project=project, arrivals=arrivals, **options))

    return run


@pytest.fixture
def add_images(project, add):
    def run(count, start=0):
        ids = [outcome.image_id for outcome in add(pictures.coloured(count, start))]
        return list(project.images.filter(pk__in=ids).order_by("pk"))

    return run


@pytest.fixture
def image(untested, add_images):
    return add_images(1)[0]


@pytest.fixture
def work(db, tiny_backbone):
    """Do here what the sweep and the workers would, until nothing is waiting."""

    def waiting():
        return Job.objects.filter(state=Job.State.QUEUED).order_by("touched_at").first()

    def after_a_sweep():
        Job.objects.update(rests_until=None)
        sweep()
        return waiting()

    def run():
        while job := waiting() or after_a_sweep():
            execute(job.pk)

    return run


@pytest.fixture
def bring(project, api, admin):
    """Import through the API, do the worker's part, and return the import with its report."""
    client = api(admin)

    def finish(address):
        execute(project.jobs.get(kind="import").pk)
        lines = client.get(f"{address}report/").json()
        return client.get(address).json() | {"address": address, "lines": lines}

    def run(kind, *arguments, **options):
        return finish(client.send(kind, *arguments, **options))

    def decide(item, apply=True, **options):
        response = client.patch(item["address"], {"apply": apply, "options": options})
        assert response.status_code == 202, response.json()
        return finish(item["address"])

    run.decide, run.finish = decide, finish
    return run


@pytest.fixture
def trained(project, add_images, work):
    """Thirty images with suggestions, from six imported labels. Gives the unlabelled ones."""
    images, finder = add_images(30), ClassFinder(project)
    training = [image for image in images if image.side == "train"]
    seeds = [
        (image.pk, finder.find(colour))
        for colour in pictures.COLOURS
        for image in [each for each in training if pictures.colour_of(each.path) == colour][:2]
    ]
    import_labels(project=project, labels=seeds)
    work()
    return list(project.images.filter(state="open").order_by("pk"))


@pytest.fixture
def labelled(project, add_images, work):
    """Sixty images that are all labelled, a third of them for testing, and a live model."""
    project.test_share = 1 / 3
    project.save()
    images, finder = add_images(60), ClassFinder(project)
    labels = [(image.pk, finder.find(pictures.colour_of(image.path))) for image in images]
    import_labels(project=project, labels=labels)
    work()
    return images


@pytest.fixture
def command(db):
    """Run a command in this process, and return its stdout, stderr and exit code."""

    def run(*args):
        out, err, code = io.StringIO(), io.StringIO(), 0
        try:
            call_command(*map(str, args), stdout=out, stderr=err)
        except SystemExit as stop:
            code = stop.code
        return out.getvalue(), err.getvalue(), code

    return run


@pytest.fixture
def site(tiny_env):
    """Real processes, on the database and broker that the environment names, or embedded."""
    with temporary_site(**tiny_env) as made:
        yield made


@pytest.fixture(scope="session")
def servers():
    """PostgreSQL and Redis: the environment's, or else started here."""
    with ExitStack() as stack:
        starters = {"DATABASE_URL": services.postgres, "REDIS_URL": services.redis_server}
        try:
            yield {
                name: os.environ.get(name) or stack.enter_context(start())
                for name, start in starters.items()
            }
        except services.MissingProgramError as error:
            pytest.skip(str(error))
