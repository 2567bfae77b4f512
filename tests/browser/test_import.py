import pytest
from playwright.sync_api import expect

from tests.labeling.test_gauge import LIMITS, storm  # noqa: F401
from tests.pictures import coloured, zipped
from tests.verdicts import labels

pytestmark = pytest.mark.once


def sent(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


@pytest.fixture
def settle(project, bring):
    """Do the worker's part, once the page has asked for it."""

    def run(page):
        while not (item := project.imports.filter(state="queued").first()):
            page.wait_for_timeout(50)
        bring.finish(f"imports/{item.pk}/")

    return run


def test_an_archive_and_then_its_labels(project, visit, admin, settle):
    page = visit(admin, "imports/")
    page.locator("#choose-files").set_input_files(
        sent("a.zip", zipped(coloured(3) | {"b.jpg": b""}))
    )
    settle(page)
    expect(page.locator("#upload-tally")).to_contain_text("4 of 4 files: 3 added")
    expect(page.locator("#upload-refused")).to_have_text("b.jpg The file is empty.")
    page.locator("#labels-form [type=file]").set_input_files(
        sent("t.csv", b"0000.jpg,red\n0001.jpg,vert")
    )
    page.locator("#labels-form button").click()
    settle(page)
    page.get_by_label("vert").select_option("green")
    assert not labels(project)
    page.locator("#apply").click()
    settle(page)
    expect(page.locator("#withdraw")).to_be_visible()
    assert labels(project) == {"red/0000.jpg": "red", "green/0001.jpg": "green"}


def test_the_offset_moves_the_rain_before_it_is_applied(project, storm, visit, admin, settle):  # noqa: F811
    for key, start in LIMITS.items():
        project.classes.filter(key=key).update(rain_from=start)
    page = visit(admin, "imports/")
    page.locator("#gauge-form [type=file]").set_input_files(sent("log.csv", storm))
    page.locator("#gauge-form button").click()
    settle(page)
    expect(page.locator("#chart .gallery")).to_contain_text("13:00 · blue")
    page.locator("#offset").fill("180")
    expect(page.locator("#chart .gallery")).not_to_contain_text("13:00 · blue")
    page.locator("#apply").click()
    settle(page)
    assert project.imports.values_list("state", "options__offset").get() == ("done", 180)
