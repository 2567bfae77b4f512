"""Noticing that the originals which were left in place have gone out of reach."""

import os
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from labeling.models import Project

FRESH_SECONDS = 5
PATIENCE_SECONDS = 0.2
# A share that takes longer than this to answer is as good as gone.
HUNG_SECONDS = 10


@dataclass
class _Probe:
    thread: threading.Thread
    started: float
    reached: bool


_probes: dict[Path, _Probe] = {}


def out_of_reach(project: Project) -> list[str]:
    """The names of the imports whose folders can't be read."""
    rows = project.imports.filter(witness__location__gt="").values_list("name", "witness__location")
    return sorted({name for name, location in rows if not reachable(Path(location).parent)})


def reachable(folder: Path) -> bool:
    """Looking at a dead share can hang for good, so a thread does it, and only one at a time."""
    last = _probes.get(folder)
    if last is None or (
        not last.thread.is_alive() and time.monotonic() > last.started + FRESH_SECONDS
    ):
        thread = threading.Thread(target=_look, args=(folder,), daemon=True)
        last = _probes[folder] = _Probe(thread, time.monotonic(), last is None or last.reached)
        thread.start()
        thread.join(PATIENCE_SECONDS)
    hung = last.thread.is_alive() and time.monotonic() > last.started + HUNG_SECONDS
    return last.reached and not hung


def _look(folder: Path) -> None:
    """An unmounted share leaves an empty folder behind."""
    reached = False
    with suppress(OSError), os.scandir(folder) as listing:
        reached = next(listing, None) is not None
    _probes[folder].reached = reached
