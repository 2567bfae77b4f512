"""Loading a downloaded model into a project. A worker then shows that it works, and scores it."""

import hashlib
import json
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any

import safetensors
from django.utils.translation import gettext as _
from rest_framework import serializers

from inference import registry
from inference.apps import NEW_MODELS
from inference.backbone.parts import BACKBONES
from inference.models import LOADED, ModelVersion
from inference.packages import FORMAT, MANIFEST, WEIGHTS
from labeling.classes import MAX_CLASSES, ClassFinder
from labeling.errors import RefusedError
from labeling.fields import share_field, validated
from labeling.jobs import revisions
from labeling.models import Project

LIMITS = {MANIFEST: 64 * 1024**2, WEIGHTS: 2 * 1024**3}
MAX_SIDE = 2048
DAMAGE = (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError, RuntimeError)


def _side(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=MAX_SIDE, **options)


class _Class(serializers.Serializer):
    key = serializers.CharField()
    name = serializers.CharField(allow_blank=True, default="")
    name_zh = serializers.CharField(allow_blank=True, default="")


def _box() -> serializers.ListField:
    def keeps_enough(box: list[float]) -> None:
        if len(box) != 4 or not min(box[2] - box[0], box[3] - box[1]) > 0:
            raise serializers.ValidationError(_("It keeps too little of the picture."))

    return serializers.ListField(child=share_field(), validators=[keeps_enough])


class _Preprocessing(serializers.Serializer):
    width = _side()
    height = _side()
    box = _box()


class _Network(serializers.Serializer):
    architecture = serializers.CharField()
    options = serializers.JSONField()
    crop = _side(allow_null=True)


class _Manifest(serializers.Serializer):
    name = serializers.CharField(max_length=200)
    recipe = serializers.SlugField(max_length=40)
    classes = serializers.ListField(child=_Class(), min_length=2, max_length=MAX_CLASSES)
    preprocessing = _Preprocessing()
    backbone = serializers.CharField(allow_blank=True)
    network = _Network(allow_null=True)
    regions = serializers.DictField(default=dict)
    whole_frame_sources = serializers.ListField(child=serializers.CharField(), default=list)
    training_labels = serializers.IntegerField(min_value=0, max_value=2**31 - 1)
    learnt_from = serializers.ListField(child=serializers.CharField(max_length=64))


def load(*, project: Project, file: Path | IO[bytes]) -> ModelVersion:
    """Loading the same model again gives the version that it already is."""
    manifest, weights = _open(file)
    keys = _match(manifest["classes"], ClassFinder(project))
    blueprint = manifest["network"] and {
        **manifest["network"],
        "preprocessing": manifest["preprocessing"],
    }
    if not blueprint and manifest["backbone"] not in BACKBONES:
        message = _("The model needs the backbone “%(name)s”, which this site doesn't have.")
        raise RefusedError(message % {"name": manifest["backbone"]})
    fingerprint = hashlib.sha256(json.dumps([keys, blueprint]).encode() + weights).hexdigest()
    if same := registry.trained(project).filter(fingerprint=fingerprint).first():
        return same
    regions = dict.fromkeys(manifest["whole_frame_sources"]) | manifest["regions"]
    with registry.adding(
        project,
        weights,
        recipe=LOADED,
        name=manifest["name"],
        loaded_recipe=manifest["recipe"],
        backbone="" if blueprint else manifest["backbone"],
        blueprint=blueprint,
        classes=keys,
        seen=manifest["learnt_from"],
        regions={
            str(each.pk): regions.get(each.name, each.region) for each in project.sources.all()
        },
        fingerprint=fingerprint,
        label_count=manifest["training_labels"],
    ) as version:
        revisions.announce(project, NEW_MODELS)
    return version


def _open(file: Path | IO[bytes]) -> tuple[dict[str, Any], bytes]:
    try:
        with zipfile.ZipFile(file) as archive:
            facts = json.loads(_member(archive, MANIFEST))
            weights = _member(archive, WEIGHTS)
        safetensors.deserialize(weights)  # type: ignore[no-untyped-call]
    except (*DAMAGE, safetensors.SafetensorError) as error:
        message = _("This isn't a whole model as Skysite's download gives it (%(cause)s).")
        raise RefusedError(message % {"cause": str(error)[:200]}) from error
    if not isinstance(facts, dict) or facts.get("format") != FORMAT:
        raise RefusedError(_("The model is in a format that this version of Skysite can't read."))
    try:
        return validated(_Manifest, facts), weights
    except RefusedError as error:
        raise RefusedError(f"{MANIFEST}: {error}"[:500]) from error


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Someone who unpacked the download and packed its folder again has put it one level down."""
    found = [each for each in archive.infolist() if each.filename.rpartition("/")[2] == name]
    if len(found) != 1:
        raise ValueError(_("it needs just one %(name)s") % {"name": name})
    if found[0].file_size > LIMITS[name]:
        message = _("%(name)s is larger than the limit of %(n)s MB.")
        raise RefusedError(message % {"name": name, "n": LIMITS[name] // 1024**2})
    with archive.open(found[0]) as member:
        return member.read(found[0].file_size)


def _match(classes: list[dict[str, str]], finder: ClassFinder) -> list[str]:
    found = [next(filter(None, map(finder.get, each.values())), None) for each in classes]
    if unknown := [each["key"] for each, own in zip(classes, found, strict=True) if own is None]:
        message = _("The model has classes that this project lacks: %(keys)s. Add them first.")
        raise RefusedError(message % {"keys": ", ".join(unknown)})
    keys = [each.key for each in found if each]
    if len(set(keys)) < len(keys):
        raise RefusedError(_("Two of the model's classes match one class of this project."))
    return keys
