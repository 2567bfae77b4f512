"""Changing a project's classes. No change touches an annotation, so none can lose a label."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef
from django.utils import timezone
from django.utils.translation import gettext as _
from rest_framework import serializers

from labeling.classes import COLOURS, HOTKEYS, MAX_CLASSES, ClassFinder, check_count, check_distinct
from labeling.errors import RefusedError
from labeling.fields import validated
from labeling.jobs import revisions
from labeling.models import Annotation, Image, LabelClass, Project, Suggestion, Verdict
from labeling.names import clean_name
from labeling.queue import suggestions
from labeling.review.verdicts import settle_soon

NAMES = {"name": 60, "name_zh": 60, "abbreviation": 10}


def _text_field() -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, max_length=2000)


class ClassChanges(serializers.Serializer):
    name = serializers.CharField()
    name_zh = _text_field()
    abbreviation = _text_field()
    definition = _text_field()
    definition_zh = _text_field()
    lookalikes = _text_field()
    lookalikes_zh = _text_field()
    hotkey = _text_field()
    colour = serializers.CharField(required=False)
    position = serializers.IntegerField(
        required=False, min_value=0, max_value=MAX_CLASSES, help_text="Among those in use, from 0."
    )


@contextmanager
def _changing(project: Project) -> Iterator[None]:
    with transaction.atomic():
        project.lock()
        yield
        finder = ClassFinder(project)
        check_distinct(finder.classes)
        check_count(len(finder.in_use()))
        Project.objects.filter(pk=project.pk).update(class_version=F("class_version") + 1)
        revisions.announce(project, revisions.CLASSES)


def add_class(*, project: Project, changes: Any) -> LabelClass:
    checked = validated(ClassChanges, changes)
    with _changing(project):
        others = list(project.classes.all())
        name = clean_name(checked["name"], longest=NAMES["name"])
        label = LabelClass(project=project, key=name, name=name, position=len(others))
        check_distinct([*others, label])
        used = [each.colour for each in others if each.in_use]
        label.colour, label.hotkey = min(COLOURS, key=used.count), _free_hotkey(project)
        label.save()
        _apply(label, checked)
    return label


def edit_class(*, label: LabelClass, changes: Any) -> None:
    checked = validated(ClassChanges, changes, partial=True)
    with _changing(label.project):
        label.refresh_from_db()
        _apply(label, checked)


def retire_class(*, label: LabelClass) -> None:
    with _changing(label.project):
        _put_away(label, retired_at=timezone.now())


def merge_class(*, label: LabelClass, into: LabelClass) -> None:
    with _changing(label.project):
        into.refresh_from_db()
        if into == label or not into.in_use:
            raise RefusedError(_("Merge it into another class, one that is in use."))
        _put_away(label, merged_into=into, retired_at=None)
        _follow_merges(label)


def restore_class(*, label: LabelClass) -> None:
    """Bring back a retired or merged class, with the labels that were given to it."""
    with _changing(label.project):
        label.refresh_from_db()
        label.retired_at = label.merged_into = None
        label.hotkey = label.hotkey or _free_hotkey(label.project)
        label.save()
        suggestions.outdate(label.project)
        _follow_merges(label)


def _apply(label: LabelClass, changes: dict[str, Any]) -> None:
    for field, value in changes.items():
        if field in NAMES and (value or field == "name"):
            value = clean_name(value, longest=NAMES[field])
        elif field == "colour" and not re.fullmatch("#[0-9a-f]{6}", value := value.lower()):
            raise RefusedError(_("Give the colour as # and six hex digits, such as #56b4e9."))
        elif field == "hotkey":
            _make_way(label, value := value.lower())
        setattr(label, field, value)
    label.save()
    if "position" in changes:
        order = list(label.project.classes.in_use().exclude(pk=label.pk))
        order.insert(label.position, label)
        for position, each in enumerate(order):
            each.position = position
        LabelClass.objects.bulk_update(order, ["position"])


def _make_way(label: LabelClass, hotkey: str) -> None:
    """A class that has this key already gets the old one of `label` in exchange."""
    if hotkey in ("", label.hotkey):
        return
    if len(hotkey) > 1 or hotkey not in HOTKEYS or not label.in_use:
        raise RefusedError(_("A key is one digit or one letter from A to Z, for a class in use."))
    LabelClass.objects.filter(pk=label.pk).update(hotkey="")
    label.project.classes.filter(hotkey=hotkey).update(hotkey=label.hotkey)


def _free_hotkey(project: Project) -> str:
    taken = set(project.classes.values_list("hotkey", flat=True))
    return next((key for key in HOTKEYS if key not in taken), "")


def _put_away(label: LabelClass, **how: Any) -> None:
    if not LabelClass.objects.filter(pk=label.pk, merged_into=None).update(hotkey="", **how):
        raise RefusedError(_("That class has been merged into another. Restore it first."))
    label.refresh_from_db()
    Suggestion.objects.filter(label=label).delete()
    label.project.flags.filter(label=label).delete()


def _follow_merges(label: LabelClass) -> None:
    """Settle the images that people gave this class, or one that was merged into it."""
    project, finder = label.project, ClassFinder(label.project)
    moved = {label.pk}
    while more := {each.pk for each in finder.classes if each.merged_into_id in moved} - moved:
        moved |= more
    given = Annotation.objects.standing().filter(label__in=moved)
    others = Annotation.objects.filter(image=OuterRef("image")).exclude(pk=OuterRef("pk"))
    # Most images have one answer. Their verdicts only change class, which one query can do.
    simple = given.filter(~Exists(others), image__verdict__isnull=False).values("image")
    Verdict.objects.filter(image__in=simple).update(label=finder.final(label))
    settle_soon(project, Image.objects.filter(pk__in=given.values("image")).exclude(pk__in=simple))
    revisions.announce(project, revisions.LABELS)
