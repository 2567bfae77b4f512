"""A site on real processes, in either way of running, and the faults that can be done to it."""

import errno
import hashlib
import resource
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import psutil
from celery import Celery

from benchmarks.fleet import Fleet
from benchmarks.site import Site, wait_for
from labeling.jobs.dispatch import TASK
from labeling.jobs.kinds import KINDS, Queue
from tests import services
from tests.pictures import jpeg

POISON = {"red/poison.jpg": jpeg(10**6)}
# Python runs this as it starts. It stands for a decoder that crashes on one file.
CRASH = f"""
import os, signal, sys

def crash(event, arguments):
    if event == "open" and "{hashlib.sha256(*POISON.values()).hexdigest()}" in str(arguments[0]):
        os.kill(os.getpid(), signal.SIGSEGV)

if "worker" in sys.orig_argv:
    sys.addaudithook(crash)
"""


@contextmanager
def small_disk():
    """Only root may mount one. For anyone else it is a plain folder."""
    with tempfile.TemporaryDirectory(prefix="skysite-disk-") as folder:
        mount = ["mount", "-t", "tmpfs", "-o", "size=4g,mode=755", "tmpfs", folder]
        mounted = not subprocess.run(mount, capture_output=True).returncode
        Path(folder).chmod(0o755)
        try:
            yield Path(folder)
        finally:
            if mounted:
                subprocess.run(["umount", "--lazy", folder], check=True)


class Rig(ExitStack):
    """Each fault is a method, and takes a random generator."""

    def __init__(self, way, logs, env):
        super().__init__()
        self.way, self.logs, self.env = way, logs, env

    def __enter__(self):
        self.disk, self.postgres = self.enter_context(small_disk()), None
        (self.logs / "sitecustomize.py").write_text(CRASH)
        env = self.env | {"DATABASE_URL": "", "REDIS_URL": "", "PYTHONPATH": str(self.logs)}
        self.faults = [self.kill_web, self.kill_worker, self.kill_training, self.deliver_twice]
        self.faults += [self.fill_disk, self.take_store_away]
        if self.way == "servers":
            self.postgres = self.enter_context(services.postgres_server(within=self.disk))
            redis_port = services.free_port()
            env |= {
                "DATABASE_URL": self.postgres.url,
                "REDIS_URL": f"redis://127.0.0.1:{redis_port}/0",
            }
            self.faults += [self.restart_redis, self.restart_postgres]
        self.fleet = self.enter_context(closing(Fleet(self.logs)))
        if self.postgres:
            self.fleet.add("redis", services.redis_command(redis_port))
        self.site = Site(self.disk, env | {"SKYSITE_CHECKPOINT_SECONDS": "1"})
        return self

    def start(self):
        self.port = services.free_port()
        self.site.url, commands = (
            f"http://127.0.0.1:{self.port}",
            {"web": f"serve --port {self.port}"},
        )
        if self.postgres:
            commands = {queue: f"worker --queue {queue}" for queue in Queue}
            commands |= {
                "scheduler": "scheduler",
                "web": f"web --bind 127.0.0.1:{self.port} --processes 2",
            }
        for name, command in commands.items():
            self.fleet.add(name, [*self.site.program, *command.split()], self.site.env)
        self.wait_for(lambda: services.listens(self.port))

    def wait_for(self, condition, seconds=120):
        return wait_for(lambda: self.fleet.revive() or condition(), seconds, pause=0.2)

    def _running(self, word=""):
        found = []
        for name, process in self.fleet.processes.items():
            with suppress(psutil.Error):
                family = [top := psutil.Process(process.pid), *top.children(recursive=True)]
                found += [
                    e for e in family if name != "redis" and (not word or word in e.cmdline())
                ]
        return found

    def _kill_one(self, word, random):
        victim = random.choice(self.wait_for(lambda: self._running(word), 300))
        with suppress(psutil.NoSuchProcess):
            victim.kill()

    def kill_web(self, random):
        self.fleet.kill("web")

    def kill_worker(self, random):
        self._kill_one("worker", random)

    def kill_training(self, random):
        self._kill_one("training.runs.trainer", random)

    def restart_redis(self, random):
        self.fleet.kill("redis")
        time.sleep(random.uniform(0, 2))

    def restart_postgres(self, random):
        self.postgres.stop()
        time.sleep(random.uniform(0, 2))
        self.postgres.start()

    def deliver_twice(self, random):
        """Two more messages for every job, whatever its state."""
        env, app = self.site.env, Celery(set_as_current=False)
        if self.postgres:
            options = {"global_keyprefix": env["SKYSITE_REDIS_PREFIX"]}
            app.conf.update(broker_url=env["REDIS_URL"], broker_transport_options=options)
        else:
            address = f"sqlite:///{env['SKYSITE_DATA_DIR']}/broker.sqlite3"
            app.conf.update(broker_url=address, broker_transport="skysite.broker:Transport")
        with app:
            for job in 2 * self.jobs():
                app.send_task(
                    TASK, [job["id"]], queue=KINDS[job["kind"]].queue.value, ignore_result=True
                )

    def fill_disk(self, random):
        """Where no disk could be mounted, the kernel is told to refuse the site's writes."""
        with self._filled() if self.disk.is_mount() else self._writes_refused():
            time.sleep(random.uniform(1, 3))
        if self.postgres:
            self.postgres.start()

    @contextmanager
    def _filled(self):
        def resize(size):
            subprocess.run(["mount", "-o", f"remount,size={size}", self.disk], check=True)

        resize(shutil.disk_usage(self.disk).used + 2**26)
        with tempfile.TemporaryFile(dir=self.disk, buffering=0) as filler:
            try:
                while True:
                    filler.write(bytes(2**22))
            except OSError as error:
                assert error.errno == errno.ENOSPC
            yield
        resize("4g")

    @contextmanager
    def _writes_refused(self):
        def limit(size):
            for process in self._running():
                with suppress(psutil.Error):
                    process.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

        limit(0)
        yield
        limit(resource.RLIM_INFINITY)

    def take_store_away(self, random):
        """An unmounted share leaves an empty folder, which would take any file."""
        store = Path(self.site.env["SKYSITE_DATA_DIR"], "files")
        away = store.rename(store.with_name("away"))
        store.mkdir(exist_ok=True)
        time.sleep(random.uniform(1, 3))
        assert not list(store.rglob("*")), "something was written where the store should be"
        away.replace(store)
