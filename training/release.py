"""A release for publishing: images, labels, groups and splits, frozen, with a licence."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _
from rest_framework import serializers

from labeling.classes import ClassFinder
from labeling.errors import RefusedError
from labeling.exchange.out.folders import CHUNK, Entry, Folders
from labeling.exchange.out.zips import Zip
from labeling.fields import StrictSerializer, id_field
from labeling.models import Annotation, Project, Side, Verdict
from labeling.review.findings import derive
from training.examples import examples_of, training_verdicts
from training.models import TrainingRun
from training.scoring_sets import load_test_set

Origin = Annotation.Origin
# SPDX identifiers. Any other licence can be named in words.
LICENCES = {
    "CC-BY-4.0": "https://creativecommons.org/licenses/by/4.0/",
    "CC-BY-SA-4.0": "https://creativecommons.org/licenses/by-sa/4.0/",
    "CC-BY-NC-4.0": "https://creativecommons.org/licenses/by-nc/4.0/",
    "CC0-1.0": "https://creativecommons.org/publicdomain/zero/1.0/",
}
VOTES = (Origin.PERSON, Origin.REVIEW, Origin.IMPORT, Origin.GAUGE)


class ReleaseSerializer(StrictSerializer):
    licence = serializers.CharField(
        max_length=2000, help_text=f"{', '.join(LICENCES)}, or your own words."
    )
    credit = serializers.CharField(
        max_length=2000, default="", allow_blank=True, help_text="Whom to credit."
    )
    run = id_field(required=False, help_text="The training run. Without one, the labels of today.")
    auto = serializers.BooleanField(default=False, help_text="Add model-labelled images, apart.")
    gps = serializers.BooleanField(default=False, help_text="Keep photos' metadata and positions.")


@dataclass(frozen=True)
class Release:
    project: Project
    licence: str
    credit: str
    run: TrainingRun | None
    # (image id, class key, split)
    labels: list[tuple[int, str, str]]
    as_of: datetime
    gps: bool


def prepare(
    *, project: Project, licence: str, credit: str, auto: bool, gps: bool, run: int | None = None
) -> Release:
    frozen = project.runs.filter(pk=run).first() if run else None
    if run and not frozen:
        raise RefusedError(_("This project has no training run %(id)s.") % {"id": run})
    if frozen:
        labels = [
            (pk, key, "validation" if aside else "train") for pk, key, aside in frozen.examples
        ]
        labels += [(pk, key, "test") for pk, key in frozen.tests]
    else:
        sides = {
            Side.TRAIN: examples_of(training_verdicts(project)),
            Side.TEST: load_test_set(project),
        }
        labels = [
            (pk, key, side.value)
            for side, examples in sides.items()
            for pk, key in zip(examples.image_ids, examples.labels, strict=True)
        ]
    if auto:
        taken, given = {row[0] for row in labels}, project.verdicts.filter(basis=Verdict.Basis.AUTO)
        labels += [
            (pk, key, "auto")
            for pk, key in given.values_list("image", "label__key")
            if pk not in taken
        ]
    if not labels:
        raise RefusedError(_("There are no labels to release yet."))
    return Release(
        project,
        licence,
        credit,
        frozen,
        labels,
        frozen.created_at if frozen else timezone.now(),
        gps,
    )


def write(
    release: Release,
    advance: Callable[[int], object] = lambda count: None,
    complain: Callable[[str], object] = lambda problem: None,
) -> Iterator[bytes]:
    project, finder = release.project, ClassFinder(release.project)
    pseudonyms: dict[tuple[int | None, str], str] = {}
    deleted = 0
    with Zip() as archive:
        folders, votes = Folders(archive, project, described=release.gps), archive.spool()
        for start in range(0, len(release.labels), CHUNK):
            chunk = release.labels[start : start + CHUNK]
            images = project.images.in_bulk([row[0] for row in chunk])
            histories = _histories(list(images), release.as_of)
            deleted += len(chunk) - len(images)
            entries = [
                Entry(images[pk], key, _basis(histories[pk], finder, split), split)
                for pk, key, split in chunk
                if pk in images
            ]
            for entry in entries:
                given = [
                    _vote(each, finder, pseudonyms)
                    for each in histories[entry.image.pk]
                    if each.origin in VOTES
                ]
                line = {
                    "path": entry.image.path,
                    "sha256": entry.image.sha256,
                    "votes": given,
                }
                votes.write(json.dumps(line).encode() + b"\n")
            yield from folders.pictures(entries, advance, complain)
        yield from archive.add("votes.jsonl", votes)
        yield from archive.add("LICENCE.txt", "\n\n".join([*_terms(release), ""]).encode())
        yield from folders.papers(_notes(release, deleted))
        yield from archive.end()


def _histories(ids: list[int], as_of: datetime) -> dict[int, list[Annotation]]:
    """The answers that stood at that time."""
    gone = Q(undo__created_at__lte=as_of) | Q(withdrawal__created_at__lte=as_of)
    found = defaultdict(list)
    for each in (
        Annotation.objects.filter(image__in=ids, created_at__lte=as_of).exclude(gone).order_by("pk")
    ):
        found[each.image_id].append(each)
    return found


def _basis(history: list[Annotation], finder: ClassFinder, split: str) -> str:
    if split == "auto":
        return Verdict.Basis.AUTO
    # A test image keeps its blind label where a reviewer saw the model's answer before deciding.
    return derive(history, finder, opinions=1).basis or Verdict.Basis.SINGLE


def _vote(
    answer: Annotation, finder: ClassFinder, pseudonyms: dict[tuple[int | None, str], str]
) -> dict[str, object]:
    """No comment and no time, since either could tell who it was."""
    who = answer.user_id, answer.author.partition(" <")[0]
    return {
        "by": pseudonyms.setdefault(who, f"person-{len(pseudonyms) + 1}") if any(who) else None,
        "origin": answer.origin,
        "kind": answer.kind,
        "label": answer.label_id and finder.with_id(answer.label_id).key,
        "saw_suggestion": not answer.blind,
    }


def _terms(release: Release) -> list[str]:
    licence = " ".join(filter(None, (release.licence, LICENCES.get(release.licence))))
    credit = [_("Credit: %(credit)s") % {"credit": release.credit}] if release.credit else []
    return [_("Licence: %(licence)s") % {"licence": licence}, *credit]


def _notes(release: Release, deleted: int) -> list[str]:
    notes = _terms(release)
    if run := release.run:
        message = _(
            "The labels and splits are those that training run %(id)s (%(recipe)s) froze on "
            "%(day)s. Its fingerprint is %(hash)s."
        )
        notes.append(
            message
            % {
                "id": run.pk,
                "recipe": run.recipe,
                "day": run.created_at.date(),
                "hash": run.fingerprint,
            }
        )
    listed = sum(split == Side.TEST for _pk, _key, split in release.labels)
    labelled = (
        release.project.verdicts.filter(image__side=Side.TEST)
        .exclude(basis=Verdict.Basis.AUTO)
        .count()
    )
    if not release.run and labelled > listed:
        notes.append(
            _(
                "Test labels that were left out, since they weren't given blind "
                "or training images share their day: %(n)s."
            )
            % {"n": labelled - listed}
        )
    if deleted:
        notes.append(
            _("Images that have been deleted since, and are missing: %(n)s.") % {"n": deleted}
        )
    notes.append(
        _(
            "The test split has only labels that were given with no suggestion in view. "
            "votes.jsonl has each image's answers, with people under pseudonyms."
        )
    )
    if not release.gps:
        notes.append(_("The pictures' metadata, and with it any GPS position, has been removed."))
    return notes
