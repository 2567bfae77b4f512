"""A throwaway site on real processes, driven as a user would. The tests use it too."""

import csv
import io
import math
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psycopg
import requests


def wait_for[T](condition: Callable[[], T | None], seconds: float = 60, pause: float = 0.05) -> T:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {seconds} s")
        time.sleep(pause)
    return result


def percentile(values: list[float], rank: int) -> float:
    """By nearest rank."""
    return sorted(values)[math.ceil(len(values) * rank / 100) - 1]


def read_csv(text: str) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(text, newline="")))


class Client:
    """One person's connection to one project's API."""

    def __init__(self, site: "Site", project: str, token: str) -> None:
        self.site, self.project = site, project
        self.session = requests.Session()
        self.session.trust_env = False
        self.session.headers["Authorization"] = f"Bearer {token}"

    def send(self, method: str, path: str, **options: Any) -> requests.Response:
        address = f"{self.site.url}/api/v1/projects/{self.project}/{path}"
        response = self.session.request(method, address, timeout=600, **options)
        if not response.ok:
            raise RuntimeError(f"{method} {path}: {response.status_code} {response.text[:300]}")
        return response

    def get(self, path: str = "") -> Any:
        return self.send("GET", path).json()

    def post(self, path: str, body: object) -> Any:
        response = self.send("POST", path, json=body)
        return response.json() if response.content else None

    def next(self, count: int = 1) -> Any:
        return self.post("next/", {"count": count})["images"]

    def cycle(self, label: str, pause: float = 0) -> tuple[float, float]:
        """Lease an image and, after a pause, label it. Gives each request's milliseconds."""
        start = time.perf_counter()
        pk = self.next()[0]["id"]
        leased = time.perf_counter() - start
        time.sleep(pause)
        start = time.perf_counter()
        self.post("annotations/", {"image": pk, "label": label})
        return 1000 * leased, 1000 * (time.perf_counter() - start)

    def export(self) -> list[dict[str, str]]:
        return read_csv(self.send("GET", "export/").text)

    def jobs(self) -> dict[str, str]:
        """Each kind's state."""
        return {job["kind"]: job["state"] for job in self.get("jobs/")}

    def wait_until_idle(self, seconds: float = 600) -> None:
        def idle() -> bool:
            return set(self.jobs().values()) <= {"done"}

        # Asked twice, since one job's end may be just about to start another.
        for _ in range(2):
            wait_for(idle, seconds)
            time.sleep(0.1)


class Site:
    def __init__(self, folder: Path, env: dict[str, str]) -> None:
        self.folder = folder
        # A move to the larger backbone would begin in the middle of whatever is being timed.
        self.env = {
            "SKYSITE_START_PINNED": "true",
            **os.environ,
            **env,
            "SKYSITE_DATA_DIR": str(folder / "data"),
        }
        self.env |= {"SKYSITE_REDIS_PREFIX": f"{uuid.uuid4().hex}:"}
        self.env.pop("DJANGO_SETTINGS_MODULE", None)
        self.program = [sys.executable, "-m", "skysite"]
        self.log = folder / "serve.log"
        self.process: subprocess.Popen[bytes] | None = None
        self.url = ""

    def run(
        self, *args: object, expect: int = 0, stdin: str = ""
    ) -> subprocess.CompletedProcess[str]:
        result = subprocess.run(
            [*self.program, *map(str, args)],
            env=self.env,
            cwd=self.folder,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
        )
        if result.returncode != expect:
            raise RuntimeError(f"skysite {args[0]} exited {result.returncode}: {result.stderr}")
        return result

    def client(self, name: str, project: str, role: str = "admin") -> Client:
        made = self.run("adduser", name, "--project", project, "--role", role, "--token")
        return Client(self, project, made.stdout.strip())

    def api_client(self, project: str, **fields: Any) -> Client:
        """Start the site, and create a project as its admin."""
        client = Client(
            self, project, self.run("adduser", "owner", "--admin", "--token").stdout.strip()
        )
        self.start()
        address = f"{self.url}/api/v1/projects/"
        client.session.post(address, json={"name": project, **fields}).raise_for_status()
        return client

    def clients(self, count: int, project: str, role: str) -> list[Client]:
        """As `client`, in one process for all."""
        code = (
            "from django.core.management import call_command\n"
            f"for n in range({count}): call_command("
            f"'adduser', f'user{{n}}', project={project!r}, role={role!r}, token=True)"
        )
        tokens = self.run("shell", "--no-imports", "-c", code).stdout.split()
        return [Client(self, project, token) for token in tokens]

    def start(self, *args: str) -> None:
        """Serve on a free port or, after a stop, on the same one."""
        port = str(urlsplit(self.url).port or 0)
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                [*self.program, "serve", "--port", port, *args],
                env=self.env,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.url = self.printed(r"Skysite is at (\S+)/")

    def printed(self, pattern: str) -> str:
        def look() -> re.Match[str] | None:
            text = self.log.read_text(encoding="utf-8")
            if self.process is None or self.process.poll() is not None:
                raise RuntimeError(f"The site isn't running:\n{text}")
            return re.search(pattern, text)

        return wait_for(look)[1]

    def kill(self) -> None:
        """As a power cut would, but for the disk's cache."""
        assert self.process
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def stop(self) -> None:
        """As Ctrl-C does: a terminal signals the whole process group."""
        if self.process and self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGINT)
            self.process.wait(30)


@contextmanager
def temporary_site(**env: str) -> Iterator[Site]:
    """Where DATABASE_URL names a server, the site gets a database of its own there."""
    server = env.get("DATABASE_URL", os.environ.get("DATABASE_URL", ""))
    with tempfile.TemporaryDirectory(prefix="skysite-") as folder, _database_on(server) as url:
        site = Site(Path(folder), env | {"DATABASE_URL": url})
        try:
            yield site
        finally:
            site.stop()


@contextmanager
def _database_on(server: str) -> Iterator[str]:
    if not server:
        yield ""
        return
    name = f"skysite_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} ENCODING 'UTF8' TEMPLATE template0")
        try:
            yield urlsplit(server)._replace(path=f"/{name}").geturl()
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
