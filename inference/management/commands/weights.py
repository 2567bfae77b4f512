from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from inference import weights
from inference.backbone.parts import ACCURATE, BACKBONES, FAST
from labeling.errors import RefusedError
from labeling.management.base import SkysiteCommand


class Command(SkysiteCommand):
    help = "Gather the model's weights into a folder, to carry to a machine with no internet."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path)
        parser.add_argument(
            "--model",
            default=FAST,
            help=f"{FAST}, {ACCURATE}, or a backbone for a recipe, such as resnet18.a1_in1k",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        name, destination = options["model"], options["folder"]
        networks = [part.repository for part in BACKBONES.get(name, ()) if part.repository]
        for repository in networks or [weights.timm_repository(name)]:
            self._gather(repository, destination)
        self.say(
            f"The weights are in {destination}. On the other machine, copy what is in it into "
            "weights/ in Skysite's data folder, or set SKYSITE_WEIGHTS_DIR to it."
        )
        if name == FAST:
            self.say(f"For the larger backbone too (1.2 GB), add --model {ACCURATE}.")

    def _gather(self, repository: str, destination: Path) -> None:
        try:
            weights.gather(repository, settings.WEIGHTS_DIR, destination)
        except weights.WeightsUnavailableError as error:
            raise RefusedError(
                f"Can't fetch {repository} from {error.hub} ({error}). "
                "Use a connected machine, or set HF_ENDPOINT to a mirror of the model hub."
            ) from error
        except OSError as error:
            raise RefusedError(f"Can't write to {destination}: {error.strerror}.") from error
