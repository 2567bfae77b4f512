"""Compiled queries against the ORM's own answers."""

from datetime import timedelta

import pytest
from django.utils import timezone

from labeling.models import Annotation, Image, Slot, Suggestion
from labeling.statements import COPY_FROM, delete, insert, selects, update, writes

pytestmark = pytest.mark.either


@selects
def images(ids, without, path, *, count):
    rows = Image.objects.filter(pk__in=ids).exclude(pk__in=without).exclude(path=path)
    return rows.order_by("pk")[:count]


def fields(row):
    written = (each for each in row._meta.concrete_fields if not each.generated)
    return {each.attname: getattr(row, each.attname) for each in written}


def test_rows_are_whole_whatever_the_lists_hold(add_images):
    every = add_images(5)
    assert list(map(fields, images(every, [], "", count=9))) == list(map(fields, every))
    assert images(every, {every[0].pk}, every[1].path, count=2) == every[2:4]
    assert images([], [], "", count=9) == []
    assert images(every, [], "'; /*given*/%s", count=9) == every


def test_writes_count_their_rows(add_images):
    every, later = add_images(3), timezone.now() + timedelta(hours=1)
    renew = writes(lambda ids, at: update(Slot.objects.filter(image__in=ids), expires_at=at))
    close = writes(lambda at: delete(Slot.objects.filter(expires_at=at)))
    assert renew(every[:2], later) == Slot.objects.filter(expires_at=later).count() == 2
    assert close(later) == 2 and Slot.objects.get().image == every[2]


@pytest.mark.parametrize("count", [1, COPY_FROM])
def test_inserted_rows_read_back_the_same(project, image, count):
    text = "tab\t, line\n, \\N and 云"
    rows = [
        Annotation(project=project, image=image, kind=Annotation.Kind.ASK, comment=text)
        for _ in range(count)
    ]
    insert(rows)
    stored = Annotation.objects.order_by("pk")
    assert [fields(each) | {"id": None} for each in stored] == list(map(fields, rows))


def test_a_taken_key_changes_only_the_named_fields(project, image):
    def save(confidence, **options):
        values = {"label": project.classes.first(), "top": [["red", confidence]], "model_number": 1}
        row = Suggestion(project=project, image=image, confidence=confidence, **values)
        insert([row], unique=("image",), **options)
        return Suggestion.objects.values_list("confidence", "top").get()

    assert save(0.5) == save(0.6) == (0.5, [["red", 0.5]])
    assert save(0.7, replacing=("top",)) == (0.5, [["red", 0.7]])
