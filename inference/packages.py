"""A model as one zip file for use elsewhere: JSON, safetensors and ONNX, and no pickle."""

import json
import shutil
import tempfile
import zipfile
from dataclasses import asdict
from datetime import timedelta
from typing import IO, Any

from django.core.files.base import ContentFile, File
from django.core.files.storage import default_storage

from inference import errands, lessons, loading, registry, vectors
from inference.apps import PACK
from inference.blueprint import Preprocessing
from inference.models import Errand, ModelVersion
from labeling.jobs.run import Run
from labeling.models import Project

FORMAT = 1
MANIFEST, WEIGHTS, ONNX = "model.json", "weights.safetensors", "model.onnx"
# Enough of a SHA-256 to tell a project's images apart.
HASH_DIGITS = 16
PATIENCE = timedelta(minutes=5)


def file_name(version: ModelVersion) -> str:
    return f"{version.project.slug}-model-{version.address}.zip"


def fetch(version: ModelVersion) -> IO[bytes]:
    """Have a worker make the package. The file that comes back goes when it is closed."""
    question = {"model": registry.name_for_later(version)}
    with errands.answered(version.project, PACK, question, patience=PATIENCE) as errand:
        copy = tempfile.TemporaryFile()  # noqa: SIM115
        with default_storage.open(errand.file) as made:
            shutil.copyfileobj(made, copy)
    copy.seek(0)
    return copy


def answer_all(run: Run) -> None:
    errands.answer_all(run, _pack)


def _pack(errand: Errand) -> dict[str, Any]:
    with tempfile.TemporaryFile() as file:
        write(registry.find(errand.project, errand.question["model"]), file)
        default_storage.save(errand.file, File(file))
    return {}


def write(version: ModelVersion, file: IO[bytes]) -> None:
    # A live version is soon pruned, so all that is needed of it is read before the long export.
    weights, model = registry.read(version.file), loading.classifier(version)
    manifest = json.dumps(_manifest(version, model.preprocessing), indent=1, ensure_ascii=False)
    if default_storage.exists(version.onnx_file):
        onnx = registry.read(version.onnx_file)
    else:
        from inference.onnx_export import to_onnx

        onnx = to_onnx(model)
        if not version.is_live:
            default_storage.save(version.onnx_file, ContentFile(onnx))
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(MANIFEST, manifest)
        archive.writestr(WEIGHTS, weights)
        archive.writestr(ONNX, onnx)


def hashes_of(project: Project, image_ids: list[int]) -> list[str]:
    hashes: set[str] = set()
    for start in range(0, len(image_ids), vectors.CHUNK):
        images = project.images.filter(pk__in=image_ids[start : start + vectors.CHUNK])
        hashes |= {each[:HASH_DIGITS] for each in images.values_list("sha256", flat=True)}
    return sorted(hashes)


def _manifest(version: ModelVersion, steps: Preprocessing) -> dict[str, Any]:
    project = version.project
    classes = {each.key: each for each in project.classes.all()}
    sources = project.sources.all()
    regions = {each.name: version.regions.get(str(each.pk), each.region) for each in sources}
    hashes = version.seen or hashes_of(project, list(lessons.unpack(version.trained_on)))
    return {
        "format": FORMAT,
        "name": version.name or f"{project.name} {version.number}",
        "recipe": version.made_by,
        "classes": [
            {field: getattr(classes[key], field) for field in ("key", "name", "name_zh")}
            for key in version.classes
        ],
        "regions": {name: region for name, region in regions.items() if region},
        "whole_frame_sources": [name for name, region in regions.items() if not region],
        "preprocessing": asdict(steps) | {"decode_side": steps.decode_side},
        "backbone": version.backbone,
        "network": version.blueprint
        and {part: version.blueprint[part] for part in ("architecture", "options", "crop")},
        "training_labels": version.label_count,
        "learnt_from": hashes,
    }
