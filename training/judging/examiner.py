"""The job that has every model answer the test images, and then lets the best take charge."""

import time

import numpy as np
from django.utils.translation import gettext_noop

from inference import loading, recall, registry, vectors
from inference.classifier import CHUNK, Reader
from inference.head import Floats
from inference.models import LOADED, ModelVersion, Outfit
from inference.packages import HASH_DIGITS
from labeling.jobs.run import JobError, Run
from labeling.models import Image
from training.examples import get_unit
from training.judging import promotion, scorecards
from training.judging.bench import held_out_of
from training.models import Scorecard
from training.scoring_sets import MOST_SCORED, load_held_out_set, load_test_set

TIMED_PICTURES = 8


def examine_all(run: Run) -> None:
    project = run.project
    models = list(registry.trained(project).exclude(scorecard__error__gt=""))
    if not models:
        return
    tests = load_test_set(project).sample(MOST_SCORED)
    for version in models:
        card, _ = Scorecard.objects.get_or_create(version=version)
        card.version = version
        if not version.works and not _try_out(card):
            continue
        if card.framing != (framing := Outfit.of(project).framing):
            scorecards.fill(card, [], np.empty(0, np.float32))
            Scorecard.objects.filter(pk=card.pk).update(framing=framing)
        source = held_out_of(version)
        wanted = {*tests.image_ids, *load_held_out_set(project, source).image_ids}
        wanted -= find_trained_images(version)
        _answer(run, card, sorted(wanted))
        scorecards.note_accuracy(card, tests)
    live = registry.live(project)
    if live and Scorecard.objects.filter(version=live, milliseconds=None).exists():
        scorecards.live_cards(live).update(**_speed(live))
    promotion.decide(project, tests)


def _try_out(card: Scorecard) -> bool:
    """A loaded model's file can hold anything, and its faults are its own."""
    version = card.version
    try:
        fields = _speed(version)
    except (JobError, OSError):
        raise
    except Exception as error:
        text = gettext_noop("The model doesn't work (%(cause)s). Download it again.")
        cause = f"{type(error).__name__}: {' '.join(str(error).split())}"[:200]
        Scorecard.objects.filter(pk=card.pk).update(**JobError(text, cause=cause).fields)
        return False
    Scorecard.objects.filter(pk=card.pk).update(**fields)
    ModelVersion.objects.filter(pk=version.pk).update(works=True)
    return True


def _speed(version: ModelVersion) -> dict[str, object]:
    from inference import devices

    model = loading.classifier(version)
    steps = model.preprocessing
    shape = (TIMED_PICTURES, steps.height, steps.width, 3)
    pictures = list(np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8))
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        chances = model.probabilities(pictures)
        seconds.append(time.perf_counter() - start)
    if chances.shape != (TIMED_PICTURES, len(version.classes)) or not np.isfinite(chances).all():
        raise ValueError("it doesn't give a probability for each class")
    device = devices.name_of(devices.best_device())
    return {"milliseconds": 1000 * min(seconds) / TIMED_PICTURES, "device": device}


def find_trained_images(version: ModelVersion) -> set[int]:
    """Return the images that the model learnt from, and the rest of their groups.

    A loaded model was split elsewhere, so the rest of their days count too. For a model that was
    trained here it is empty, unless a held-out source or a deletion can bring those into a score.
    """
    may_overlap = (
        version.recipe == LOADED or held_out_of(version) or version.project.tombstones.exists()
    )
    if version.is_live or not may_overlap:
        return set()
    seen, by_day = set(version.seen), version.recipe == LOADED
    columns = version.project.images.values_list("pk", "sha256", "group", "day")
    rows = [(pk, sha, get_unit(group, day) if by_day else group) for pk, sha, group, day in columns]
    units = {unit for _pk, sha256, unit in rows if sha256[:HASH_DIGITS] in seen}
    return {pk for pk, _sha256, unit in rows if unit in units}


def _answer(run: Run, card: Scorecard, wanted: list[int]) -> None:
    ids, chances = scorecards.contents(card)
    if not (kept := np.isin(ids, wanted)).all():
        ids, chances = ids[kept], chances[kept]
        scorecards.fill(card, ids, chances)
    missing = np.setdiff1d(np.array(wanted, dtype=int), ids).tolist()
    for start in range(0, len(missing), CHUNK):
        images = run.project.images.filter(pk__in=missing[start : start + CHUNK])
        if card.version.reads_vectors:
            images = images.filter(vectors.embedded("pk", card.version.backbone))
        answered, more = predict_images(card.version, list(images))
        if answered:
            ids, chances = np.concatenate([ids, answered]), np.concatenate([chances, more])
            scorecards.fill(card, ids, chances)
            run.progress(len(ids), len(wanted))


def predict_images(version: ModelVersion, images: list[Image]) -> tuple[list[int], Floats]:
    """Return the ids of the `images` that can be read, and their probabilities.

    The job that embeds new images reports those that can't.
    """
    ids, chances = [], [np.empty((0, len(version.classes)), np.float32)]
    if version.reads_vectors:
        embedded = vectors.among([each.pk for each in images], version.backbone)
        ids = list(embedded.values_list("image", flat=True))
        chances.append(recall.probabilities(registry.head_of(version), ids))
    if rest := [each for each in images if each.pk not in ids]:
        model = loading.classifier(version)
        if ready := Reader.of(version.project, model.preprocessing).prepare(rest):
            ids += ready
            chances.append(model.probabilities(list(ready.values())))
    return ids, np.concatenate(chances)
