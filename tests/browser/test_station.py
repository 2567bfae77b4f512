import pytest
from playwright.sync_api import expect

from tests.pictures import jpeg
from tests.verdicts import labels

pytestmark = pytest.mark.once


@pytest.fixture
def source(project, add):
    source = project.sources.create(name="roof")
    add({f"20240115_{hour:02}0000.jpg": jpeg(hour) for hour in range(24)}, source=source)
    return source


def drag(page, selector, start, end):
    page.locator(selector).scroll_into_view_if_needed()
    box = page.locator(selector).bounding_box()
    for (across, down), press in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"])
        press()


def test_scrubbing_and_labelling_a_stretch(project, source, visit, reviewer):
    page = visit(reviewer, f"stations/{source.pk}/")
    expect(page.locator("#answer")).to_have_text("Unknown")
    page.locator("#scrub").press("ArrowRight")
    expect(page.locator("#frame-facts")).to_contain_text("13:00:00")
    drag(page, "#lane", (5.5 / 24, 0.5), (8.5 / 24, 0.5))
    page.locator("#stretch-classes [data-label=blue]").click()
    expect(page.locator("#frame-facts")).to_contain_text("blue, as its verdict")
    expect(page.locator("#table-hours td").nth(2)).to_have_text("3.0")
    assert labels(project) == {f"20240115_0{hour}0000.jpg": "blue" for hour in (6, 7, 8)}
    page.locator("#undo").click()
    expect(page.locator("#table-hours td").nth(2)).to_have_text("0.0")


def test_drawing_a_region(source, visit, admin):
    page = visit(admin, f"sources/{source.pk}/")
    drag(page, "#canvas", (0.75, 0.2), (0.25, 0.6))
    page.locator("#region-form .primary").click()
    expect(page.locator(".notice.success")).to_be_visible()
    source.refresh_from_db()
    assert source.region.pop("shape") == "rectangle"
    assert source.region == pytest.approx(
        {"left": 0.25, "top": 0.2, "right": 0.75, "bottom": 0.6}, abs=0.01
    )
