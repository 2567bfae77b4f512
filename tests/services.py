"""Throwaway servers. `python -m tests.services CMD...` runs CMD beside PostgreSQL and Redis."""

import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import boto3

from benchmarks.fleet import free_port, listens
from benchmarks.site import wait_for


class MissingProgramError(Exception):
    pass


def find(program):
    # Debian keeps PostgreSQL's server programs off the path.
    folders = [
        *map(str, Path("/usr/lib/postgresql").glob("*/bin")),
        str(Path(sys.prefix, "programs", "bin")),
        "/usr/sbin",
        os.environ["PATH"],
    ]
    if found := shutil.which(program, path=os.pathsep.join(folders)):
        return found
    raise MissingProgramError(f"{program} isn't installed")


class Postgres:
    def __init__(self, folder, *options):
        self.folder, self.port, self.options = folder, free_port(), options
        self.url = f"postgres://skysite@127.0.0.1:{self.port}/postgres"
        # PostgreSQL won't run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(folder, self.user)
        self._run("initdb", "-U", "skysite", "-A", "trust", "-E", "UTF8", "--locale=C", "-N")

    def _run(self, program, *arguments, check=True):
        command = [find(program), "-D", "db", *arguments]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return subprocess.run(command, user=self.user, cwd=self.folder, check=check, **quiet)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} {' '.join(self.options)}"
        if self._run("pg_ctl", "status", check=False).returncode:
            self._run("pg_ctl", "-l", "log", "-o", options, "--wait", "start")

    def stop(self):
        """Without a checkpoint, as in a crash."""
        self._run("pg_ctl", "-m", "immediate", "stop", check=False)


@contextmanager
def postgres_server(*options, within=None):
    with tempfile.TemporaryDirectory(prefix="skysite-postgres-", dir=within) as folder:
        (server := Postgres(folder, *options)).start()
        try:
            yield server
        finally:
            server.stop()


@contextmanager
def postgres():
    with postgres_server() as server:
        yield server.url


@contextmanager
def running(command, port, **options):
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, start_new_session=True, **options
    )
    try:
        wait_for(lambda: listens(port))
        yield
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def redis_command(port, *options):
    return [
        find("redis-server"),
        "--bind",
        "127.0.0.1",
        "--port",
        str(port),
        *(options or ("--save", "")),
    ]


@contextmanager
def redis_server(port=None):
    port = port or free_port()
    with running(redis_command(port), port):
        yield f"redis://127.0.0.1:{port}/0"


def create_certificate(directory, subject_name="IP:127.0.0.1"):
    """Write a self-signed `certificate` for `subject_name`, and its `key`, into `directory`."""
    command = [find("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes"]
    command += ["-subj", "/CN=skysite", "-addext", f"subjectAltName={subject_name}"]
    command += ["-keyout", "key", "-out", "certificate"]
    subprocess.run(command, cwd=directory, check=True, capture_output=True)


@contextmanager
def s3_server(folder, bucket):
    """SeaweedFS. Gives the environment with which to reach it."""
    keys = {"AWS_ACCESS_KEY_ID": "skysite", "AWS_SECRET_ACCESS_KEY": secrets.token_hex(16)}
    parts = [
        f"{part}.port{kind}"
        for part in ("s3", "master", "volume", "filer")
        for kind in ("", ".grpc")
    ]
    ports = {each: free_port() for each in parts}
    command = [
        find("weed"),
        "server",
        "-s3",
        f"-dir={folder}",
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
    ]
    command += [
        "-master.volumeSizeLimitMB=16",
        "-volume.max=20",
        "-master.raftHashicorp",
        "-master.telemetry=false",
        "-s3.port.iceberg=0",
    ]
    command += [f"-{name}={port}" for name, port in ports.items()]
    with running(
        command, ports["s3.port"], env=os.environ | keys, cwd=folder, stderr=subprocess.DEVNULL
    ):
        address = f"http://127.0.0.1:{ports['s3.port']}"
        boto3.client(
            "s3", endpoint_url=address, **{k.lower(): v for k, v in keys.items()}
        ).create_bucket(Bucket=bucket)
        yield keys | {"SKYSITE_S3_ENDPOINT": address, "SKYSITE_FILE_STORE": f"s3://{bucket}/site"}


if __name__ == "__main__":
    with postgres() as database_url, redis_server() as redis_url:
        env = os.environ | {"DATABASE_URL": database_url, "REDIS_URL": redis_url}
        code = subprocess.call(sys.argv[1:], env=env)
    sys.exit(code)
