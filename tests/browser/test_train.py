import pytest
from playwright.sync_api import expect

from tests.browser.steps import start_as_first_admin
from tests.pictures import coloured, jpeg, write

pytestmark = pytest.mark.once
PATIENT = {"timeout": 120_000}


@pytest.mark.long
def test_an_admin_trains_judges_promotes_and_carries_a_model(site, page):
    # One red picture in four is filed as green, so that any good model seems to make mistakes.
    files = {
        path.replace("red/", "green/") if n % 12 == 0 else path: content
        for n, (path, content) in enumerate(coloured(120).items())
    }
    folder = write(site.folder / "in", files)
    site.run(
        *("ingest", "sky", folder, "--classes", "red,green,blue"),
        *("--labels", "folders", "--test-share", 0.6),
    )
    start_as_first_admin(site, page)
    page.get_by_role("link", name="sky", exact=True).click()
    page.get_by_role("link", name="Models").click()
    page.get_by_role("link", name="Train a model").click()

    form = page.locator("#all-sky-cnn")
    form.get_by_text("Settings and schedule").click()
    for name, value in {
        "epochs": 6,
        "channels": 4,
        "batch_size": 8,
        "learning_rate": 0.002,
    }.items():
        form.locator(f"[name={name}]").fill(str(value))
    form.get_by_role("button", name="Train").click()
    expect(page.locator("#see-model")).to_be_visible(**PATIENT)
    expect(page.get_by_role("img", name="Loss").locator("circle")).to_have_count(12)
    page.locator("#see-model").click()

    page.get_by_title("green → red").click()
    expect(page.locator("h1")).to_have_text("Labelled green, and taken for red")
    page.locator(".gallery a").first.click()
    expect(page.locator("#evidence")).to_have_text("Where it found evidence for red", **PATIENT)
    expect(page.locator("#map-strip img")).to_have_count(8)
    page.locator("#bars").get_by_role("button", name="blue").click()
    expect(page.locator("#evidence")).to_have_text("Where it found evidence for blue")
    page.locator("#which-model").select_option("live")
    expect(page.locator("#method")).to_contain_text("covered")
    expect(page.locator("#maps")).to_be_hidden()

    page.get_by_role("link", name="Models").click()
    page.get_by_role("button", name="Put in charge").click()
    expect(page.locator("tr.chosen")).to_contain_text("All-sky network")
    page.get_by_role("link", name="Try a picture").click()
    page.wait_for_load_state()
    page.locator("#picture").set_input_files(write(site.folder, {"new": jpeg(777, "blue")}) / "new")
    expect(page.locator("#verdict")).to_have_text("blue", **PATIENT)
    expect(page.locator("#map-strip img")).to_have_count(8)

    page.get_by_role("link", name="Models").click()
    page.locator("tr.chosen a").click()
    with page.expect_download(**PATIENT) as download:
        page.get_by_role("link", name="Download").click()
    page.get_by_role("link", name="Models").click()
    page.get_by_role("button", name="Roll back to Live model").click()
    expect(page.locator("tr.chosen")).to_contain_text("Live model")
    page.locator("#package").set_input_files(download.value.path())
    page.get_by_role("button", name="Load", exact=True).click()
    expect(page.get_by_role("button", name="Put in charge")).to_have_count(2, **PATIENT)

    page.get_by_role("link", name="blue").click()
    page.locator("button[value='20']").click()
    expect(page.locator("main")).to_contain_text("when its probability is at least 20%")
    assert not list(site.folder.glob("data/files/*/errands/*"))
    assert "Traceback" not in site.log.read_text()
