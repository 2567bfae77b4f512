from playwright.sync_api import expect

from benchmarks.site import read_csv, wait_for
from tests.browser.steps import KEYS, on_screen, press, start_as_first_admin
from tests.pictures import COLOURS, colour_of, coloured, jpeg, write


def drop(page, folder):
    """A real drag from the desktop, which only the browser's own protocol can make."""
    devtools = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 500, "data": data})


def label_one(page):
    path = on_screen(page)
    blind = "independent" in page.locator("#why").inner_text()
    press(page, KEYS[colour_of(path)])
    return path, blind


def test_from_the_printed_link_to_the_downloaded_labels(site, page):
    start_as_first_admin(site, page)

    expect(page.get_by_role("button", name="Add the demo projects")).to_be_visible()
    page.get_by_role("link", name="New project").click()
    page.get_by_label("Name", exact=True).fill("Sky")
    page.get_by_label("My own classes").check()
    page.get_by_label("Your classes").fill("\n".join(COLOURS))
    page.get_by_role("button", name="Create project").click()

    files = coloured(150)
    extras = {"half.jpg": jpeg(999, size=(400, 300))[:900], "zz.jpg": files["red/0000.jpg"]}
    page.wait_for_load_state()
    drop(page, write(site.folder / "photos", files | extras | {".DS_Store": b"x"}))
    expect(page.locator("#upload-tally")).to_have_text(
        "153 of 153 files: 150 added, 1 already here, 1 skipped, 1 refused."
    )
    expect(page.locator("#upload-refused")).to_contain_text("half.jpg The file is damaged")
    expect(page.locator("#progress")).to_contain_text("0 of 150 images labelled")

    page.get_by_role("link", name="Start labelling").click()
    labelled = [label_one(page)]
    while len({colour_of(path) for path, _ in labelled}) < 3:
        labelled.append(label_one(page))
    client = site.client("onlooker", "sky")
    wait_for(lambda: all(row["suggestion"] == colour_of(row["path"]) for row in client.export()))
    page.reload()
    while not any(blind for _, blind in labelled) or labelled[-1][1]:
        labelled.append(label_one(page))
    while page.locator("#accept").is_disabled():
        labelled.append(label_one(page))
    path = page.locator("#stage img").get_attribute("alt")
    expect(page.locator(".suggested")).to_contain_text(colour_of(path))
    expect(page.locator(".suggested .chance")).to_contain_text("%")
    page.keyboard.press("Enter")
    expect(page.locator("#stage img")).not_to_have_attribute("alt", path)
    expect(page.locator("#saving")).to_have_text("All saved")
    paths = {path, *(path for path, _ in labelled)}

    page.get_by_role("link", name="Sky", exact=True).click()
    expect(page.locator("#progress")).to_contain_text(f"{len(paths)} of 150 images labelled")
    expect(page.locator("#model")).to_contain_text("too few blind test labels")
    expect(page.locator("#model")).to_contain_text("needed for a final score")
    page.locator("#choose-folder").set_input_files(write(site.folder / "more", coloured(3, 150)))
    expect(page.locator("#upload-tally")).to_contain_text("3 added")
    wait_for(lambda: all(row["suggestion"] for row in client.export()))

    with page.expect_download() as download:
        page.get_by_role("link", name="Download labels").click()
    rows = read_csv(download.value.path().read_text(encoding="utf-8-sig"))
    assert {row["path"] for row in rows} == set(coloured(153))
    assert {r["path"]: r["label"] for r in rows if r["label"]} == {p: colour_of(p) for p in paths}

    page.get_by_role("link", name="Try a picture").click()
    page.wait_for_load_state()
    drop(page, write(site.folder, {"new.jpg": jpeg(777, "green")}) / "new.jpg")
    expect(page.locator("#verdict")).to_have_text("green")
    expect(page.locator("#bars li")).to_have_count(3)
    expect(page.locator("#evidence")).to_contain_text("green", timeout=60_000)
    drop(page, site.folder / "photos" / "half.jpg")
    expect(page.locator("#try-error")).to_contain_text("half.jpg: The file is damaged")
    assert len(client.export()) == 153
    wait_for(lambda: not list(site.folder.glob("data/files/*/errands/*")))
