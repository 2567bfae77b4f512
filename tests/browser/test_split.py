"""The split on the upload page, and what pages withhold about test images."""

import pytest
from playwright.sync_api import expect

from labeling.queue import suggestions
from labeling.splits.supplied import SplitRule
from tests.browser.steps import saved
from tests.frames import create_frames
from tests.pictures import jpeg, write

pytestmark = pytest.mark.once


@pytest.fixture
def source(project, add):
    """A camera with a training day and then a test day, and a suggestion for each frame."""
    source = project.sources.create(name="roof")
    files = create_frames(1, prefix="train/") | create_frames(1, first_day=1, prefix="test/")
    ids = [each.image_id for each in add(files, source=source, split_rule=SplitRule("folders"))]
    suggestions.store(project, 1, [suggestions.Prediction(pk, [("red", 0.9)]) for pk in ids])
    return source


def test_upload_in_several_requests_keeps_days_whole(project, visit, admin, tmp_path):
    files = create_frames(3, hours=range(7, 27)) | create_frames(3, first_day=3)
    write(tmp_path, {path.partition("/")[2]: content for path, content in files.items()})
    page = visit(admin, "imports/")

    page.locator("#choose-files").set_input_files(sorted(tmp_path.iterdir()))

    expect(page.locator("#upload-tally")).to_contain_text("69 of 69 files: 69 added")
    expect(page.locator("#upload-split-result")).to_contain_text("Split at random")
    assert project.images.values("group").distinct().count() == 6


def test_upload_keeps_split_table(project, visit, admin, tmp_path):
    write(
        tmp_path,
        {"a.jpg": jpeg(1), "b.jpg": jpeg(2), "t.csv": b"path,split\na.jpg,test\nb.jpg,val"},
    )
    page = visit(admin, "imports/")
    page.locator("#upload-split summary").click()
    page.locator("#upload-split [type=file]").set_input_files(tmp_path / "t.csv")

    page.locator("#choose-files").set_input_files(sorted(tmp_path.glob("*.jpg")))

    expect(page.locator("#upload-split-result")).to_contain_text("Your split was kept")
    assert dict(project.images.values_list("path", "side")) == {"a.jpg": "test", "b.jpg": "train"}


def test_review_links_to_blind_labelling_without_path_or_time(project, source, visit, reviewer):
    page = visit(reviewer, "review/?reason=prediction&suggestion=blue&since=2024-03-01T00:00")
    expect(page.locator("#finished h2")).to_have_text("Only test images are left")

    page.locator("#finished").get_by_text("Label these test images blind").click()

    first = project.images.filter(side="test").earliest("time")
    expect(page.locator("#path")).to_have_text("Blind image")
    expect(page.locator("#facts")).to_have_text("roof")
    expect(page.locator("#frames .thumb")).to_have_count(2)
    assert "test/" not in page.content()
    page.keyboard.press("1")
    expect(page.locator("#last")).to_contain_text("red")
    saved(page)
    assert project.verdicts.get(image=first).blind


def test_practice_shows_path_only_after_answer(project, source, visit, api, reviewer, annotator):
    image = project.images.first()
    api(reviewer).label(image, "red", review=True)
    page = visit(annotator, "practice/")
    expect(page.locator("#path")).to_have_text("Blind image")

    page.keyboard.press("1")

    expect(page.locator("#path")).to_have_text(image.path)


def test_frame_view_shows_test_predictions_only_on_request(project, source, visit, reviewer):
    page = visit(reviewer, f"stations/{source.pk}/?day=2024-03-02")
    expect(page.locator("#frame-facts")).to_contain_text("its prediction is hidden")
    assert not project.exposures.exists()

    page.locator("#show-test-predictions").click()

    expect(page.locator("#frame-facts")).to_contain_text("red, by the model")
    assert project.exposures.count() == 3
