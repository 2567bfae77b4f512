"""What a person does on the labelling screens."""

import re
from urllib.parse import urljoin

from playwright.sync_api import expect

from tests.pictures import COLOURS, colour_of

KEYS = dict(zip(COLOURS, "123", strict=True))


def on_screen(page):
    """Return the path of the image on screen. The page withholds a blind one's; the API doesn't."""
    picture = page.locator("#stage img")
    if not re.fullmatch(r"Image \d+", title := picture.get_attribute("alt")):
        return title
    address = urljoin(page.url, picture.get_attribute("src").partition("view/")[0])
    return page.request.get(address).json()["image"]["path"]


def press(page, key):
    """Answer the image on screen, wait until it has gone, and return its path."""
    path, title = on_screen(page), page.locator("#stage img").get_attribute("alt")
    page.keyboard.press(key)
    expect(page.get_by_alt_text(title, exact=True)).to_have_count(0)
    return path


def label_rightly(page, count):
    return [press(page, KEYS[colour_of(on_screen(page))]) for _ in range(count)]


def right(paths):
    return {path: colour_of(path) for path in paths}


def saved(page):
    expect(page.locator("#saving")).to_have_text("All saved")


def start_as_first_admin(site, page):
    site.start()
    page.goto(site.printed(r"first admin.*(http\S+)"))
    page.get_by_label("Username").fill("first")
    for field in page.locator("input[type=password]").all():
        field.fill("clouds at dawn")
    page.get_by_role("button", name="Create account").click()
