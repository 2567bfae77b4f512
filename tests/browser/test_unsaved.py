"""No label is lost, whatever happens between the key and the database."""

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from labeling.deletion import delete_images
from labeling.models import Annotation
from tests.browser.steps import label_rightly, on_screen, right, saved
from tests.verdicts import labels

pytestmark = pytest.mark.once


@pytest.fixture
def page(untested, add_images, visit, annotator):
    add_images(20)
    page = visit(annotator)
    on_screen(page)
    page.wait_for_load_state("networkidle")
    return page


def sign_in(page, name):
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill("correct horse")
    page.get_by_role("button", name="Sign in").click()


def test_offline_labels_and_undos_are_sent_in_order(project, page):
    page.context.set_offline(True)
    paths = label_rightly(page, 5)
    expect(page.locator("#saving")).to_have_text("Unsaved: 5")
    expect(page.locator("#unsent")).to_contain_text(paths[0])
    page.keyboard.press("Backspace")
    assert on_screen(page) == paths[-1] and labels(project) == {}
    page.context.set_offline(False)
    saved(page)
    assert labels(project) == right(paths[:4])
    paths = paths[:4] + label_rightly(page, 16)
    saved(page)
    assert labels(project) == right(paths) and len(set(paths)) == 20


def test_labels_outlive_a_closed_tab_and_any_page_sends_them(project, page, visit, annotator):
    context = page.context
    context.route("**/annotations/", lambda route: route.abort())
    paths = label_rightly(page, 3)
    page.evaluate("() => { window.fetch = () => Promise.reject(new Error('offline')); }")
    page.close()
    assert labels(project) == {}
    context.unroute("**/annotations/")
    expect(visit(annotator, "").locator("#progress")).to_contain_text("3 of 20")
    assert labels(project) == right(paths)


def test_an_expired_session_keeps_labels_for_their_owner(project, page, member):
    member("other")
    Session.objects.all().delete()
    paths = label_rightly(page, 3)
    page.get_by_role("link", name="Sign in again").click()
    sign_in(page, "other")
    saved(page)
    assert labels(project) == {}
    page.get_by_role("button", name="Sign out").click()
    sign_in(page, "annotator")
    page.get_by_role("link", name="Sky", exact=True).click()
    expect(page.locator("#progress")).to_contain_text("3 of 20")
    assert labels(project) == right(paths)
    assert set(Annotation.objects.values_list("user__username", flat=True)) == {"annotator"}


@pytest.mark.parametrize("fault", ["lost reply", "captive portal", "server error"])
def test_only_the_servers_own_word_counts_as_saved(project, page, fault):
    def spoil(route):
        if fault == "lost reply":
            route.fetch()
            route.abort()
        else:
            route.fulfill(status=502 if fault == "server error" else 200, body="<p>Hello")

    page.route("**/annotations/", spoil, times=1)
    paths = label_rightly(page, 1)
    expect(page.locator("#unsent")).to_be_visible()
    saved(page)
    assert labels(project) == right(paths) and Annotation.objects.count() == 1


def test_a_refused_answer_is_shown_and_holds_back_no_other(project, page):
    page.context.set_offline(True)
    paths = label_rightly(page, 3)
    delete_images(project=project, image_ids=[project.images.get(path=paths[1]).pk])
    page.context.set_offline(False)
    expect(page.locator("#refused")).to_contain_text("may have been deleted")
    expect(page.locator("#refused")).to_contain_text(paths[1])
    page.get_by_role("button", name="Discard them").click()
    saved(page)
    assert labels(project) == right([paths[0], paths[2]])


def test_labelling_works_where_the_browser_stores_nothing(project, page):
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full'); }; }")
    paths = label_rightly(page, 2)
    saved(page)
    assert labels(project) == right(paths)
