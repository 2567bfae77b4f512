from urllib.parse import urljoin, urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe


@pytest.fixture
def pages(project, furnished):
    paths = [
        *(
            "/accounts/me/",
            "/people/",
            "/operations/",
            "/operations/log/",
            "/accounts/password_reset/",
        ),
        *("stations/", "stations/{source_id}/", "alerts/"),
        *(
            "imports/",
            "export/?label=red",
            "publish/",
            *(f"imports/{each.pk}/" for each in project.imports.all()),
        ),
        *("/", "/projects/new/", "/accounts/login/", "/nothing/", "", "label/", "try/"),
        *("images/", "images/?suggestion=red&source=", "images/?split=test", "images/?sort=x"),
        *("images/{image_id}/", "sources/{source_id}/"),
        *("models/", "models/train/", "models/{model}/", "runs/{run_id}/"),
        *("models/{model}/images/", "classes/{class_id}/threshold/"),
        "images/{image_id}/explain/",
        *("classes/", "members/", "settings/", "delete/"),
        *(
            "review/",
            "quality/",
            "practice/",
            "feedback/",
            "withdrawals/",
            "auto-accept/",
            "images/?reason=any",
        ),
    ]
    return [each.format(**furnished) for each in paths]


SERIOUS = """options => axe.run({resultTypes: ["violations"], ...options}).then(found =>
    found.violations
        .filter(each => ["serious", "critical"].includes(each.impact))
        .map(each => [each.id, each.nodes[0].html]))"""


def each_of(pages, page):
    """Go to each in turn, and unfold it. One tab serves, since a new one is slow to open."""
    start = page.url
    for path in pages:
        page.goto(urljoin(start, path))
        if path in ("label/", "review/"):
            page.locator("#stage img").wait_for()
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert (
            page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
        ), path
        yield path


@pytest.mark.once
@pytest.mark.long
def test_axe_finds_nothing_serious_in_either_theme(pages, visit, site_admin, context):
    context.add_init_script(Axe().axe_script)
    page, problems = visit(site_admin, ""), []
    for path in each_of(pages, page):
        # The structure is the same in both, and only the colours need a second look.
        for theme, options in (("dark", {"runOnly": ["color-contrast"]}), ("light", {})):
            page.emulate_media(color_scheme=theme)
            problems += [(path, theme, *each) for each in page.evaluate(SERIOUS, options)]
    assert problems == []


@pytest.mark.once
@pytest.mark.long
def test_nothing_overflows_a_tablet_in_chinese(pages, visit, site_admin, browser):
    with browser.new_context(locale="zh-CN", viewport={"width": 810, "height": 900}) as context:
        page = visit(site_admin, "", context)
        for _ in each_of(pages, page):
            assert page.locator("html").get_attribute("lang") == "zh-hans"


def test_the_api_can_be_browsed_and_tried_with_no_other_host(
    visit, site_admin, context, live_server
):
    hosts = set()
    context.on("request", lambda request: hosts.add(urlsplit(request.url).netloc))
    page = visit(site_admin, "/api/v1/docs/")
    page.locator(".opblock-get", has_text="/api/v1/me/").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    page.get_by_text('"site-admin"').wait_for()
    assert hosts - {""} == {urlsplit(live_server.url).netloc}
