"""A project in which every page has something to show."""

from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from labeling.browse.guide import set_pinned
from labeling.exchange.attaching import import_labels
from tests.models import RUN, add_acceptance, add_poor_model
from tests.pictures import colour_of, coloured, jpeg, zipped
from training.fitting.task import Point


@pytest.fixture
def furnished(project, trained, api, site_admin, reviewer, work, add, bring, monkeypatch):
    for name in ("LEAST_LABELS", "LEAST_TESTS", "FEWEST"):
        monkeypatch.setattr(f"training.learning_curve.{name}", 3)
    for module in ("errands", "packages"):
        monkeypatch.setattr(f"inference.{module}.PATIENCE", timedelta(0))
    api(site_admin).label(trained[0], "red")
    api(reviewer).label(trained[0], "blue", review=True, comment="Look again.")
    add_acceptance(project, site_admin)
    model = add_poor_model(project)
    tests = project.images.filter(side="test")
    classes = {each.key: each for each in project.classes.all()}
    import_labels(project=project, labels=[(e.pk, classes[colour_of(e.path)]) for e in tests[:4]])
    work()
    api(site_admin).post(f"models/{model.number}/promote/")
    api(site_admin).post("schedules/", {"recipe": "pca-knn", "every_hours": 24})
    curve = [vars(Point(epoch, 1 / epoch, 0.5, 2 / epoch, 0.4)) for epoch in (1, 2)]
    run = project.runs.create(**RUN, curve=curve, state="failed", error="It failed.")
    labelled = project.images.filter(state="labelled").first()
    set_pinned(project=project, image_id=labelled.pk, pinned=True)
    source = project.sources.create(name="roof")
    add({"20240713_001000.jpg": jpeg(99)}, source=source)
    log = b"time,rain_mm\n2024-07-13 00:00,0\n2024-07-13 00:05,1\n2024-07-13 00:15,0"
    bring("labels", b"file,label\n0000,red\n0001,pink\n9,red", apply=False)
    values = {"slug": project.slug, "image_id": labelled.pk, "class_id": classes["red"].pk}
    values |= {"source_id": source.pk, "run_id": run.pk, "model": model.number}
    values |= {"import_id": bring("gauge", log, apply=False, source="roof")["id"]}
    archive = SimpleUploadedFile("new.zip", zipped(coloured(3, start=900)))
    evaluation = api(site_admin).post("models/live/evaluation/", {"files": archive}, "multipart")
    values |= {"evaluation_id": evaluation.json()["id"]}
    work()
    return values | {"table": "hours", "chart": "calendar", "rendition": "view"}
