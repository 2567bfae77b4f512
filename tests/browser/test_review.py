import pytest
from playwright.sync_api import expect

from tests.browser.steps import on_screen, press, saved
from tests.verdicts import labels, verdict

pytestmark = pytest.mark.once


def test_a_disagreement_goes_through_review_and_back(
    project, image, api, visit, member, admin, reviewer, browser
):
    api(admin).set(opinions=2)
    first, second, judge = (
        visit(user, path, browser.new_context())
        for user, path in (
            (member("first"), "label/"),
            (member("second"), "label/"),
            (reviewer, ""),
        )
    )
    for page, key in ((first, "1"), (second, "3")):
        press(page, key)
        saved(page)
    judge.get_by_role("link", name="Review", exact=True).click()
    expect(judge.locator("#why")).to_have_text("Answers disagree")
    expect(judge.locator("#said li")).to_have_text(["red · first", "blue · second"])
    expect(judge.locator("#accept")).to_be_disabled()
    judge.keyboard.press("?")
    judge.keyboard.type("Look at the corners.\n")

    for page, key in ((first, "1"), (second, "2")):
        expect(page.locator("#returned")).to_have_text(
            "A reviewer sent it back: Look at the corners."
        )
        press(page, key)
        saved(page)
    expect(judge.locator("#said li")).to_have_count(5)
    judge.keyboard.press("/")
    judge.keyboard.type("It is 1, plainly.\n")
    press(judge, "1")
    saved(judge)
    assert verdict(image)[:2] == ("red", "reviewed")

    second.reload()
    second.get_by_role("link", name="Feedback 2").click()
    correction = second.locator(".feedback").first
    for text in ("Your answer: green", "reviewer: red", "It is 1, plainly."):
        expect(correction).to_contain_text(text)
    second.reload()
    expect(second.get_by_role("link", name="Feedback", exact=True)).to_be_visible()
    for page in (first, second, judge):
        page.context.close()


def test_the_later_of_two_reviewers_is_told(image, api, visit, annotator, reviewer, admin):
    api(annotator).answer(image, "ask")
    page = visit(reviewer, "review/")
    on_screen(page)
    api(admin).label(image, "blue", review=True)
    press(page, "1")
    expect(page.locator("#refused")).to_contain_text("admin answered “blue” after you were shown")
    assert verdict(image)[0] == "blue"


def test_predictions_are_confirmed_singly_and_in_the_grid(untested, trained, visit, reviewer):
    page = visit(reviewer, "review/?reason=prediction&suggestion=green")
    expect(page.locator("#standing")).to_have_text("Predicted: green")
    undone = press(page, "Enter")
    page.keyboard.press("Backspace")
    assert on_screen(page) == undone
    press(page, "Enter")
    saved(page)
    page.get_by_role("link", name="Review in the grid").click()
    page.get_by_role("button", name="Confirm 7").click()
    saved(page)
    reviewed = untested.verdicts.filter(basis="reviewed")
    assert list(reviewed.values_list("label__key", flat=True)) == ["green"] * 8


def test_practice_teaches_and_repeats_a_mistake(project, image, api, visit, annotator, reviewer):
    project.classes.filter(key="red").update(definition="Like a sunset.")
    api(reviewer).label(image, "red", review=True, comment="See the glow.")
    page = visit(annotator, "practice/")
    for key, lesson in (("2", "The reviewer chose red."), ("1", "Right: red.")):
        expect(page.locator("#classes button").first).to_be_enabled()
        page.keyboard.press(key)
        for text in (lesson, "See the glow.", "Like a sunset."):
            expect(page.locator("#lesson")).to_contain_text(text)
        page.keyboard.press("Enter")
    expect(page.locator("#finished")).to_be_visible()
    assert labels(project) == {image.path: "red"}


def test_disputes_are_sent_back_from_the_grid(image, api, visit, member, reviewer):
    for name, label in (("first", "red"), ("second", "blue")):
        api(member(name)).label(image, label)
    page = visit(reviewer, "images/?reason=any")
    expect(page.locator(".tile")).to_contain_text("red · blueAnswers disagree")
    page.wait_for_load_state("networkidle")
    page.locator(".tile input").click()
    page.keyboard.press("?")
    page.keyboard.type("Once more.\n")
    expect(page.locator(".given")).to_have_text("Sent back")
    saved(page)
    assert verdict(image) == "returned"
