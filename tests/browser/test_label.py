import re

import pytest
from playwright.sync_api import expect

from labeling.class_changes import edit_class
from labeling.models import Annotation
from labeling.regions import Region, set_region
from tests.browser.steps import KEYS, label_rightly, on_screen, press, right, saved
from tests.pictures import colour_of, jpeg
from tests.verdicts import labels

pytestmark = pytest.mark.once


def key_event(page, **event):
    devtools = page.context.new_cdp_session(page)
    for kind in ("rawKeyDown", "keyUp"):
        devtools.send("Input.dispatchKeyEvent", {"type": kind, **event})


def test_enter_accepts_and_the_suggested_classes_own_key_saves_it_too(
    untested, trained, visit, annotator
):
    page = visit(annotator)
    expect(page.locator(".suggested")).to_contain_text(
        re.compile(f"{colour_of(on_screen(page))}\\d+%")
    )
    expect(page.locator("#why")).not_to_be_empty()
    paths = [press(page, "Enter"), *label_rightly(page, 1)]
    saved(page)
    given = Annotation.objects.filter(user=annotator)
    assert dict(given.values_list("image__path", "label__key")) == right(paths)
    assert dict(given.values_list("image__path", "shown_label__key")) == right(paths)


def test_a_blind_image_shows_no_hint_and_enter_saves_nothing(project, trained, visit, annotator):
    project.slots.filter(side="train").delete()
    page = visit(annotator)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    path = on_screen(page)
    page.keyboard.press("Enter")
    page.wait_for_timeout(500)
    assert on_screen(page) == path and "%" not in page.locator("#classes").inner_text()
    assert not any("look-alikes" in url for url in asked)
    label_rightly(page, 1)
    saved(page)
    assert Annotation.objects.get(user=annotator).blind


def test_an_unfamiliar_image_says_so_and_enter_saves_nothing(untested, trained, visit, annotator):
    untested.suggestions.update(unfamiliar=True)
    page = visit(annotator)
    expect(page.locator("#unfamiliar")).to_be_visible()
    expect(page.locator("#accept")).to_be_disabled()
    assert "%" not in page.locator("#classes").inner_text()
    label_rightly(page, 1)
    saved(page)
    assert Annotation.objects.get(user=annotator).shown_label is None


def test_other_layouts_and_input_methods(untested, add_images, visit, annotator):
    add_images(5)
    edit_class(label=untested.classes.get(key="blue"), changes={"hotkey": "a"})
    page, expected = visit(annotator), {}
    for label, event in [
        ("red", {"key": "&", "code": "Digit1"}),  # French
        ("blue", {"key": "a", "code": "KeyQ"}),  # French
        ("blue", {"key": "Process", "code": "KeyA", "windowsVirtualKeyCode": 229}),  # Chinese
        ("green", {"key": "2", "code": "Numpad2"}),
    ]:
        expected[on_screen(page)] = label
        key_event(page, **event)
    saved(page)
    assert labels(untested) == expected


def test_a_held_key_labels_one_image(untested, add_images, visit, annotator):
    add_images(5)
    page = visit(annotator)
    path = on_screen(page)
    for _ in range(5):
        page.keyboard.down("1")
        page.wait_for_timeout(70)
    page.keyboard.up("1")
    saved(page)
    assert labels(untested) == {path: "red"}


def test_undo_goes_back_past_a_reload(untested, add_images, visit, annotator):
    add_images(20)
    page = visit(annotator)
    paths = label_rightly(page, 2)
    saved(page)
    page.reload()
    paths += label_rightly(page, 12)
    for number, path in enumerate(reversed(paths)):
        page.keyboard.press(("Backspace", "Control+z", "ArrowLeft")[number % 3])
        expect(page.locator("#stage img")).to_have_attribute("alt", path)
    saved(page)
    assert labels(untested) == {}
    page.keyboard.press("Backspace")
    expect(page.locator("#last")).to_have_text("There is nothing left to undo.")
    assert [press(page, "2") for _ in range(3)] == paths[:3]
    saved(page)
    assert labels(untested) == dict.fromkeys(paths[:3], "green")
    assert Annotation.objects.count() == 17


def test_skipped_images_are_listed_and_queued_again(untested, add_images, visit, annotator):
    add_images(5)
    page = visit(annotator)
    skipped = {press(page, "ArrowRight") for _ in range(3)}
    unusable, asked = press(page, "Delete"), on_screen(page)
    page.keyboard.press("?")
    page.keyboard.type("Is it 1 or 2?\n")
    expect(page.locator("#finished")).to_be_visible()
    saved(page)
    assert labels(untested) == {}
    assert untested.images.get(state="unusable").path == unusable
    assert Annotation.objects.get(image__path=asked).comment == "Is it 1 or 2?"
    page.get_by_role("link", name="See skipped images").click()
    expect(page.locator(".tile")).to_have_count(3)
    page.wait_for_load_state()
    page.get_by_role("button", name="Select all").click()
    page.get_by_role("button", name="Queue again").click()
    expect(page.locator(".tile")).to_have_count(0)
    page.get_by_role("link", name="Label", exact=True).click()
    assert set(label_rightly(page, 3)) == skipped


def test_two_tabs_and_two_people_get_different_images(untested, add_images, visit, member, browser):
    add_images(40)
    first, second = member("first"), member("second")
    with browser.new_context() as elsewhere:
        pages = [visit(first), visit(first), visit(second, context=elsewhere)]
        paths = [path for _ in range(4) for page in pages for path in label_rightly(page, 1)]
        for page in pages:
            saved(page)
    assert labels(untested) == right(paths) and Annotation.objects.count() == 12


def test_odd_names_show_their_own_pictures(untested, add, visit, annotator):
    names = ["nuage_été.jpg", "积云.jpg", "a+b.jpg", "a b.jpg", "a#1.jpg", 'a,"b".jpg', "<b>.JPG"]
    names += ["day1/001.jpg", "day2/001.jpg"]
    add({name: jpeg(n, size=(60 + n, 40)) for n, name in enumerate(names)})
    page, widths = visit(annotator), {}
    for _ in names:
        width = page.locator("#stage img").evaluate("img => img.naturalWidth")
        expect(page.locator("#path")).to_have_text(on_screen(page))
        widths[press(page, "1")] = width
    assert widths == {name: 60 + n for n, name in enumerate(names)}


def test_a_renamed_and_moved_class_still_means_the_same(untested, trained, visit, annotator):
    page = visit(annotator)
    on_screen(page)
    edit_class(label=untested.classes.get(key="red"), changes={"name": "Rose", "position": 2})
    paths = label_rightly(page, 1)
    page.get_by_role("link", name="Reload the page").click()
    expect(page.locator("#classes .name")).to_have_text(["green", "blue", "Rose"])
    paths += [press(page, "Enter") for _ in range(4)] + label_rightly(page, 4)
    saved(page)
    assert right(paths).items() <= labels(untested).items()


def test_zoom_tone_region_and_neighbours(untested, add, visit, annotator):
    source = untested.sources.create(name="roof")
    set_region(source=source, region=Region("circle", 0.25, 0, 0.75, 1))
    files = {f"20240115_12000{n}.jpg": jpeg(n, size=(2400, 1200)) for n in range(3)}
    middle = add(files, source=source)[1]
    untested.slots.exclude(image=middle.image_id).delete()
    page = visit(annotator)
    picture = page.locator("#stage img")
    frame, region = picture.bounding_box(), page.locator("#region").bounding_box()
    assert region["width"] == pytest.approx(frame["width"] / 2, abs=1)
    assert frame["height"] == pytest.approx(frame["width"] / 2, abs=1)
    assert region["x"] == pytest.approx(frame["x"] + frame["width"] / 4, abs=1)

    expect(picture).to_have_js_property("naturalWidth", 2048)
    picture.dblclick()
    expect(picture).to_have_js_property("naturalWidth", 2400)
    zoomed = picture.bounding_box()
    page.mouse.down()
    page.mouse.move(frame["x"] + frame["width"] / 2 + 50, frame["y"] + frame["height"] / 2)
    page.mouse.up()
    assert zoomed["width"] > 2 * frame["width"]
    assert picture.bounding_box()["x"] == pytest.approx(zoomed["x"] + 50, abs=2)
    page.keyboard.press("Escape")
    assert picture.bounding_box() == frame

    plain = picture.screenshot()
    page.get_by_label("Gamma").fill("1")
    assert picture.screenshot() != plain

    expect(page.locator("#frames button")).to_have_count(2)
    page.keyboard.press(".")
    assert on_screen(page) == "20240115_120002.jpg"
    page.keyboard.press("1")
    assert on_screen(page) == middle.path and not Annotation.objects.exists()


def test_the_guide_and_look_alikes(untested, trained, visit, reviewer):
    edit_class(label=untested.classes.get(key="red"), changes={"definition": "Like a sunset."})
    example = untested.images.filter(verdict__label__key="red").first()
    page = visit(reviewer, f"images/{example.pk}/")
    page.get_by_role("button", name="Pin in the guide").click()
    page.get_by_role("link", name="Label", exact=True).click()
    expect(page.locator("#look-alikes button").first).to_have_text(colour_of(on_screen(page)))
    expect(page.locator("#guide")).to_contain_text("Like a sunset.")
    page.get_by_alt_text("An example of red").click()
    assert on_screen(page) == example.path


def test_a_tablet_needs_no_keyboard(untested, add_images, visit, annotator, browser):
    add_images(3)
    with browser.new_context(
        viewport={"width": 810, "height": 1080}, has_touch=True, is_mobile=True
    ) as tablet:
        page = visit(annotator, context=tablet)
        path, width = on_screen(page), page.locator("#stage img").bounding_box()["width"]
        touch = tablet.new_cdp_session(page)
        for kind, gap in (("touchStart", 40), ("touchMove", 120), ("touchEnd", None)):
            points = [{"x": 400 + side * gap, "y": 350} for side in (-1, 1)] if gap else []
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        assert page.locator("#stage img").bounding_box()["width"] > 2 * width
        assert page.locator("#classes button").first.bounding_box()["height"] >= 44
        page.locator(f"#classes [data-key='{KEYS['blue']}']").tap()
        saved(page)
    assert labels(untested) == {path: "blue"}


def test_the_page_loads_under_100_kb_of_script(image, visit, annotator):
    page = visit(annotator)
    on_screen(page)
    sizes = page.evaluate(
        """performance.getEntriesByType('resource')
        .filter(each => each.name.endsWith('.js')).map(each => each.decodedBodySize)"""
    )
    assert 0 < sum(sizes) < 100_000


def test_a_double_click_labels_one_image(untested, add_images, visit, annotator):
    add_images(5)
    page = visit(annotator)
    path = on_screen(page)
    page.wait_for_load_state("networkidle")
    page.locator("#classes button").first.dblclick()
    saved(page)
    assert labels(untested) == {path: "red"}


def test_a_stray_key_on_an_images_page_is_undone_there(untested, trained, visit, admin):
    before = labels(untested)
    page = visit(admin, f"images/{untested.verdicts.filter(label__key='red').first().pk}/")
    for key, title in (("3", "blue"), ("Backspace", "red")):
        with page.expect_navigation():
            page.keyboard.press(key)
        expect(page.locator("h1")).to_have_text(title)
    assert labels(untested) == before
