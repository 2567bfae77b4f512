"""Loading networks once a process, with errors that say what to do."""

import json
from functools import lru_cache
from typing import TYPE_CHECKING

from django.conf import settings
from django.utils.translation import gettext_noop

from inference import registry, weights
from inference.backbone.embedder import Embedder, HeadOnBackbone
from inference.backbone.modules import DamagedWeightsError
from inference.backbone.parts import BACKBONES, FAST
from inference.blueprint import Blueprint
from inference.models import ModelVersion, Outfit
from labeling.jobs.run import JobError

if TYPE_CHECKING:
    from inference.network import Network


def classifier(version: ModelVersion) -> "Network | HeadOnBackbone":
    if version.blueprint:
        return _network(version.file, json.dumps(version.blueprint), tuple(version.classes))
    below = embedder(version.backbone)
    return HeadOnBackbone(registry.head_of(version), below)


@lru_cache(maxsize=2)
def _network(name: str, blueprint: str, classes: tuple[str, ...]) -> "Network":
    from inference.network import Network

    content = registry.read(name)
    return Network.from_bytes(content, Blueprint.from_json(json.loads(blueprint)), classes)


def embedder(backbone: str) -> Embedder:
    try:
        return Embedder(weights.of_backbone(backbone, settings.WEIGHTS_DIR), settings.CACHE_DIR)
    except DamagedWeightsError as error:
        text = gettext_noop(
            "The model's weights in %(folder)s are damaged (%(cause)s). "
            "Delete that folder, or copy it again."
        )
        raise JobError(text, folder=error.folder, cause=error) from error
    except weights.WeightsUnavailableError as error:
        text = gettext_noop(
            "The model's weights couldn't be fetched from %(hub)s (%(cause)s). "
            "Either set HF_ENDPOINT to a mirror of the model hub and restart, or run "
            "“skysite weights FOLDER --model %(backbone)s” on a connected machine and copy what "
            "is in that folder into %(folder)s."
        )
        raise JobError(
            text, hub=error.hub, cause=error, backbone=backbone, folder=settings.WEIGHTS_DIR
        ) from error


def warm_up() -> None:
    """Load the backbones that are in use, where that needs no download."""
    for backbone in {FAST, *Outfit.objects.values_list("in_use", flat=True).distinct()}:
        repositories = [part.repository for part in BACKBONES[backbone] if part.repository]
        if all(weights.find_local(each, settings.WEIGHTS_DIR) for each in repositories):
            embedder(backbone)
