import socket
from typing import Any

from labeling.errors import RefusedError
from labeling.management.base import SkysiteCommand
from labeling.models import Worker


class Command(SkysiteCommand):
    help = "Exit 1 unless a worker or a scheduler of this machine has lately given a sign of life."
    needs_database = False

    def handle(self, *args: Any, **options: Any) -> None:
        if not Worker.objects.alive().filter(name__startswith=f"{socket.gethostname()}:").exists():
            raise RefusedError("No worker or scheduler of this machine is alive.")
