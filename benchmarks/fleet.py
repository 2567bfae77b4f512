"""Processes that are started again when they die, as Docker does it. The tests use it too."""

import os
import signal
import socket
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Fleet:
    def __init__(self, logs: Path) -> None:
        self.logs = logs
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self._recipes: dict[str, tuple[list[str], dict[str, str] | None]] = {}

    def add(self, name: str, command: Sequence[object], env: dict[str, str] | None = None) -> None:
        self._recipes[name] = list(map(str, command)), env
        self._start(name)

    def _start(self, name: str) -> None:
        command, env = self._recipes[name]
        with (self.logs / f"{name}.log").open("ab") as log:
            self.processes[name] = subprocess.Popen(
                command, env=env, cwd=self.logs, stdout=log, stderr=log, start_new_session=True
            )

    def kill(self, name: str) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.processes[name].pid, signal.SIGKILL)
        self.processes[name].wait()

    def revive(self) -> None:
        for name, process in list(self.processes.items()):
            if process.poll() is not None:
                self.kill(name)
                self._start(name)

    def logged(self) -> str:
        return "\n".join(each.read_text(errors="replace") for each in self.logs.glob("*.log"))

    def close(self) -> None:
        for name in self.processes:
            self.kill(name)
