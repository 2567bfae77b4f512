import pytest
from django.utils import timezone

from labeling.jobs import pacing
from labeling.jobs.dispatch import enqueue
from labeling.jobs.runner import execute

pytestmark = pytest.mark.either


def test_jobs_write_in_small_pieces_while_someone_holds_an_image(
    transactional_db, image, api, annotator, monkeypatch
):
    monkeypatch.setattr(pacing, "MEMORY_SECONDS", 0.001)
    items = list(range(pacing.ALONE + 1))
    assert list(map(len, pacing.pieces(items))) == [pacing.ALONE, 1]
    api(annotator).next()
    pieces = list(pacing.pieces(items))
    assert max(map(len, pieces)) == pacing.AMONG_PEOPLE
    assert [each for piece in pieces for each in piece] == items


def test_the_refit_waits_for_an_import_that_is_alive_unless_someone_labels(
    project, image, api, annotator, tiny_backbone, monkeypatch
):
    def after_a_turn():
        execute((job := enqueue(project.pk, "refit")).pk)
        job.refresh_from_db()
        return job.state

    monkeypatch.setattr(pacing, "_people_seen_at", -1e9)
    project.imports.create(kind="labels", applies=True, state="running")
    assert after_a_turn() == "queued"
    project.imports.update(touched_at=timezone.now() - pacing.QUIET)
    assert after_a_turn() == "done"
    api(annotator).next()
    project.imports.update(touched_at=timezone.now())
    assert after_a_turn() == "done"
