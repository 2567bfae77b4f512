"""Explaining what a model makes of one picture, in the project or not."""

import io
from base64 import b64encode
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _
from PIL import Image

from inference import errands, framing, registry
from inference.apps import EXPLAIN
from inference.models import Errand, ModelVersion
from inference.opinions import PictureClassifier
from inference.trials import about, read_or_refuse, region_in
from labeling import files
from labeling.browse.cards import Card, card_or_404
from labeling.classes import ClassFinder
from labeling.errors import RefusedError
from labeling.exposures import record_exposures, record_file_exposure
from labeling.files import Rendition
from labeling.formats import pictures
from labeling.ingest.arrivals import Arrival
from labeling.ingest.reasons import reason_for
from labeling.jobs.run import Run
from labeling.models import Verdict
from labeling.regions import Region, region_for
from labeling.visibility import Viewer


@dataclass(frozen=True)
class Explanation:
    model: int
    top: list[tuple[str, float]]
    # The class whose evidence is shown.
    label: str
    method: str
    # Pictures, as data URLs.
    heat_map: str
    feature_maps: list[str]
    channels: int


def data_url(content: bytes, kind: str = "jpeg") -> str:
    return f"data:image/{kind};base64,{b64encode(content).decode()}"


def may_be_explained(viewer: Viewer, card: Card) -> bool:
    """An explanation is a hint. For a test image, a reviewer gets one once its label is settled."""
    confirmed = card.basis == Verdict.Basis.REVIEWED or not viewer.project.confirm_tests
    settled = card.label is not None and confirmed and not card.wanted
    return not card.blind or (viewer.reviews and settled)


def card_to_explain(viewer: Viewer, image_id: int) -> Card:
    card = card_or_404(viewer, image_id)
    if not may_be_explained(viewer, card):
        raise RefusedError(_("That image is labelled blind, so the model's view isn't shown."))
    return card


def explain_image(viewer: Viewer, image_id: int, version: ModelVersion, label: str) -> Explanation:
    card = card_to_explain(viewer, image_id)
    if card.blind:
        record_exposures(viewer.project, viewer.user, [image_id])
    try:
        with files.open_picture(viewer.project, viewer.project.images.get(pk=image_id)) as file:
            content = file.read()
    except OSError as error:
        raise RefusedError(reason_for(error)) from error
    return _ask(version, label, about(Region(**card.region) if card.region else None), content)


def explain_picture(
    viewer: Viewer, arrival: Arrival, version: ModelVersion, label: str, source: str = ""
) -> Explanation:
    region, content = region_for(version.project, source), read_or_refuse(arrival).content
    explanation = _ask(version, label, about(region), content)
    record_file_exposure(viewer.project, viewer.user, content)
    return explanation


def _ask(version: ModelVersion, label: str, image: dict[str, Any], content: bytes) -> Explanation:
    """With no label, it explains the class that the model suggests."""
    project = version.project
    registry.usable(project, version)
    finder = ClassFinder(project)
    key = finder.final(finder.find(label)).key if label else None
    if key and key not in (finder.final(finder.find(each)).key for each in version.classes):
        raise RefusedError(_("That model doesn't know the class “%(name)s”.") % {"name": label})
    question = {"model": registry.name_for_later(version), "label": key, **image}
    with errands.answered(project, EXPLAIN, question, content) as errand:
        return Explanation(**errand.answer)


def answer_all(run: Run) -> None:
    errands.answer_all(run, _explain)


def _explain(errand: Errand) -> dict[str, Any]:
    from inference import insight

    version = registry.find(errand.project, errand.question["model"])
    content, region = registry.read(errand.file), region_in(errand)
    classifier = PictureClassifier(version, region)
    model, finder = classifier.model, classifier.finder
    steps = framing.steps_for(model.preprocessing, region)
    prepared = classifier.prepare(content)
    (opinion,) = classifier.classify([prepared])
    top, own = opinion.top, opinion.own
    label = errand.question["label"] or top[0][0]
    # Of classes that have been merged since, the likeliest stands for all.
    key = next(key for key, _chance in own if finder.final(finder.find(key)).key == label)
    found = insight.look(model, steps, prepared.pixels, model.classes.index(key))
    shown = framing.cut(
        pictures.decode(io.BytesIO(content), at_least=insight.LONGEST_SIDE).pixels, region
    )
    heat_map = data_url(files.encode(insight.heat_map(shown, found), Rendition.VIEW))
    maps = list(map(_png, found.maps))
    return vars(
        Explanation(version.number, top, label, found.method, heat_map, maps, found.channels)
    )


def _png(pixels: Image.Image) -> str:
    encoded = io.BytesIO()
    pixels.save(encoded, "PNG")
    return data_url(encoded.getvalue(), "png")
