"""An admin's word on the live model's backbone."""

from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _
from rest_framework import serializers

from inference.backbone.parts import BACKBONES, FAST
from inference.models import AUTO, Outfit
from labeling.errors import RefusedError
from labeling.fields import StrictSerializer, validated
from labeling.jobs import revisions
from labeling.models import Project
from training.apps import OUTFIT

SETTINGS = (AUTO, *BACKBONES)


class Choice(StrictSerializer):
    backbone = serializers.CharField(default="", help_text=f"One of: {', '.join(SETTINGS)}.")


@transaction.atomic
def pin(*, project: Project, choice: Any) -> None:
    """`auto` lifts the pin, and has the backbones compared again."""
    backbone = validated(Choice, choice)["backbone"].lower()
    if backbone not in SETTINGS:
        message = _("There is no backbone “%(name)s”. Choose one of: %(keys)s.")
        raise RefusedError(message % {"name": backbone, "keys": ", ".join(SETTINGS)})
    project.lock()
    pinned, in_use = "" if backbone == AUTO else backbone, Outfit.of(project).in_use
    Outfit.change(project, pinned=pinned, better=in_use, compared_at=0, error="")
    if pinned == FAST != in_use:
        Outfit.move(project, FAST)
    revisions.announce(project, OUTFIT)
