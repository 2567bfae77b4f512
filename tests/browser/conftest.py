from urllib.parse import urljoin

import pytest
from django.test import Client
from playwright.sync_api import expect, sync_playwright

from benchmarks.browser import find_chromium, launch

expect.set_options(timeout=15_000)


@pytest.fixture(scope="package")
def browser():
    if not find_chromium():
        pytest.skip("Chromium isn't installed")
    with sync_playwright() as playwright, pytest.MonkeyPatch.context() as patch:
        # Playwright's event loop makes Django take the test itself for async code.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
        yield launch(playwright)


@pytest.fixture
def context(browser):
    """Any script error, or anything that the Content-Security-Policy blocks, fails the test."""
    context = browser.new_context(viewport={"width": 1440, "height": 900})
    errors = []
    context.on("weberror", lambda failure: errors.append(failure.error))
    context.on("console", lambda line: "Security Policy" in line.text and errors.append(line.text))
    yield context
    context.close()
    assert not errors


@pytest.fixture
def page(context):
    return context.new_page()


@pytest.fixture
def visit(live_server, context, project):
    """Open a page of the `sky` project as this user, on a server in this process."""

    def run(user, path="label/", context=context):
        client = Client()
        client.force_login(user)
        cookie = {"name": "sessionid", "value": client.cookies["sessionid"].value}
        context.add_cookies([cookie | {"url": live_server.url}])
        page = context.new_page()
        page.goto(urljoin(f"{live_server.url}/projects/sky/", path))
        return page

    return run
