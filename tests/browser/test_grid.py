import pytest
from playwright.sync_api import expect

from labeling.models import Annotation
from tests.browser.steps import saved
from tests.pictures import colour_of
from tests.verdicts import labels

pytestmark = pytest.mark.once


def paths_of(boxes):
    return [box.get_attribute("title") for box in boxes.all()]


def test_click_out_the_wrong_ones_confirm_the_rest_and_undo(project, trained, visit, annotator):
    before = labels(project)
    page = visit(annotator, "images/")
    page.get_by_role("navigation", name="Confirm a suggestion").get_by_text("red").click()
    expect(page.locator("#confirm")).to_be_enabled()
    boxes = page.locator(".tile input")
    shown = paths_of(boxes)
    assert set(shown) == {
        i.path for i in trained if i.side == "train" and colour_of(i.path) == "red"
    }
    boxes.nth(1).click()
    page.keyboard.press("Enter")
    saved(page)
    assert labels(project) == before | dict.fromkeys(shown[:1] + shown[2:], "red")
    page.keyboard.press("Control+z")
    saved(page)
    assert labels(project) == before
    expect(page.locator(".tile :checked")).to_have_count(len(shown) - 1)


def test_shift_selects_a_range_and_a_later_page_can_undo_it(untested, add_images, visit, annotator):
    add_images(12)
    page = visit(annotator, "images/?limit=8")
    boxes = page.locator(".tile input")
    shown = paths_of(boxes)
    boxes.nth(1).click()
    boxes.nth(4).click(modifiers=["Shift"])
    page.keyboard.press("Shift+ArrowRight")
    page.keyboard.press("3")
    saved(page)
    assert labels(untested) == dict.fromkeys(shown[1:6], "blue")
    page.keyboard.press("Enter")
    expect(boxes).to_have_count(4)
    page.wait_for_load_state()
    page.on("dialog", lambda dialog: dialog.accept())
    with page.expect_navigation():
        page.keyboard.press("Backspace")
    assert labels(untested) == {} and Annotation.objects.count() == 5


def test_filters_live_in_the_address(untested, trained, visit, annotator):
    page = visit(annotator, "images/")
    page.get_by_label("State").select_option("labelled")
    page.get_by_label("File name").fill("green/")
    page.keyboard.press("Enter")
    page.wait_for_url("**/images/?state=labelled&name=green%2F")
    expect(page.locator(".tile")).to_have_text(["green", "green"])
    expect(page.get_by_label("State")).to_have_value("labelled")


def test_deleting_says_what_goes_first(untested, trained, visit, admin):
    page = visit(admin, "images/?label=red")
    page.keyboard.press("Control+a")
    page.get_by_role("button", name="Delete…").click()
    expect(page.locator(".facts dd")).to_have_text(["2", "2", "2"])
    assert untested.images.count() == 30
    page.get_by_role("button", name="Delete for good").click()
    expect(page.get_by_text("Nothing matches these filters.")).to_be_visible()
    assert untested.images.count() == 28


def test_enter_never_overwrites_an_answer(untested, trained, api, visit, annotator, admin):
    wrong = next(image for image in trained if colour_of(image.path) != "red")
    api(annotator).label(wrong, "red")
    page = visit(admin, "images/")
    page.keyboard.press("Control+a")
    page.get_by_role("button", name="Confirm 23").click()
    saved(page)
    assert labels(untested)[wrong.path] == "red"
    assert not untested.verdicts.filter(basis="reviewed").exists()


def test_the_next_page_to_confirm_misses_none_when_confidences_move(
    untested, trained, visit, annotator
):
    page, confirmed = visit(annotator, "images/?state=open&suggestion=red&limit=3"), []
    boxes = page.locator(".tile input")
    left_out = paths_of(boxes)[0]
    boxes.first.click()
    while True:
        expect(page.locator("#confirm")).to_be_enabled()
        confirmed += paths_of(page.locator(".tile :checked"))
        page.keyboard.press("Enter")
        untested.suggestions.update(confidence=1)
        if not page.locator("#next").count():
            break
        with page.expect_navigation():
            page.keyboard.press("Enter")
    assert sorted([left_out, *confirmed]) == [i.path for i in trained if colour_of(i.path) == "red"]
