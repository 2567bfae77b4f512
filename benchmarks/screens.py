"""The labelling page and the grid beside Label Studio's, in Chromium, one after the other.

Label Studio is measured by the peer script, and Skysite by that script's own probes.
"""

import argparse
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks import peers
from benchmarks.browser import find_chromium, launch
from benchmarks.sets import ImageSet, class_keys, clouds
from benchmarks.site import Client, Site, temporary_site

PASSWORD = "clouds at dawn"
SEED_LABELS = 100
PEER_TASKS = 1000
THUMBNAILS_JS = """async () => {
  await Promise.all([...document.querySelectorAll('#tiles img')].map(img => img.decode()));
  return performance.now();
}"""


@dataclass(frozen=True)
class Pace:
    labels: int
    seconds_apart: float
    delay_ms: int


UNHURRIED = Pace(labels=30, seconds_apart=1.2, delay_ms=0)
HURRIED = Pace(labels=200, seconds_apart=0.2, delay_ms=100)


class Annotator:
    def __init__(self, client: Client, images: ImageSet) -> None:
        keys = class_keys(client.get()["classes"])
        self.truth = {path: keys[label] for path, label in images.labels.items()}
        self.client = client

    def answer(self, leased: list[Any]) -> None:
        answers = [
            {"image": image["id"], "shown": image["suggestion"]}
            | ({"label": key} if (key := self.truth.get(image["path"])) else {"kind": "unusable"})
            for image in leased
        ]
        self.client.post("annotations/", answers)


def measure_peer(peer: dict[str, Any], executable: Path, images: ImageSet) -> dict[str, float]:
    files = sorted(images.folder.rglob("*.jpg"))[:500]
    with peer["server"](str(executable.absolute())) as (port, _):
        owner = peer["Client"](port).sign_up("owner@example.com")
        project = peer["create_project"](owner)
        peer["load_tasks"](owner, project, files, PEER_TASKS)
        results: dict[str, float] = peer["label_in_browser"](owner, project, find_chromium())
        page = f"/api/tasks/?project={project}&page=1&page_size=100"
        return results | {"page": owner.median_ms(page, 5)}


def signed_in(browser: Browser, site: Site) -> Page:
    page = browser.new_context(viewport={"width": 1440, "height": 900}).new_page()
    page.request.get(f"{site.url}/accounts/login/")
    form = {"username": "annotator", "password": PASSWORD}
    form["csrfmiddlewaretoken"] = page.context.cookies()[0]["value"]
    page.request.post(f"{site.url}/accounts/login/", form=dict(form))
    return page


def label(peer: dict[str, Any], page: Page, annotator: Annotator, pace: Pace) -> list[float]:
    """Milliseconds from each class key to the next visible image, after one warm-up."""
    client = annotator.client
    before = client.get()["states"]["labelled"]
    hotkeys = {each["key"]: each["hotkey"] for each in client.get()["classes"]}
    devtools = page.context.new_cdp_session(page)
    devtools.send("Network.enable")
    speeds = {"downloadThroughput": -1, "uploadThroughput": -1}
    devtools.send(
        "Network.emulateNetworkConditions", {"offline": False, "latency": pace.delay_ms, **speeds}
    )
    page.goto(f"{client.site.url}/projects/{client.project}/label/")
    picture, times = page.locator("#stage img"), []
    picture.wait_for()
    start = time.perf_counter()
    for number in range(1, pace.labels + 2):
        key = hotkeys[annotator.truth[picture.get_attribute("alt") or ""]]
        watch = peer["WATCH_JS"].replace('img[alt="image"]', "#stage img")
        page.evaluate(watch.replace("'Enter'", repr(key)))
        time.sleep(max(0, start + number * pace.seconds_apart - time.perf_counter()))
        page.keyboard.press(key)
        times.append(page.evaluate("window.swap"))
    rate = len(times) / (time.perf_counter() - start)
    page.get_by_text("All saved").wait_for()
    if (saved := client.get()["states"]["labelled"] - before) != len(times):
        raise SystemExit(f"{len(times)} keys were pressed, but {saved} labels were saved.")
    print(f"Labelled {rate:.2f} images a second with {pace.delay_ms} ms of added delay.")
    return times[1:]


def page_ms(peer: dict[str, Any], page: Page, client: Client, path: str) -> float:
    probe = peer["Client"](int(client.site.url.rpartition(":")[2]))
    for cookie in page.context.cookies():
        probe.cookies[cookie["name"]] = cookie["value"]
    if probe.send(path).count(b"/thumbnail/") != 100:
        raise SystemExit(f"{path} doesn't hold 100 images.")
    return float(probe.median_ms(path, 5))


def compare(peer: dict[str, Any], theirs: dict[str, float], images: ImageSet) -> None:
    with temporary_site() as site, sync_playwright() as playwright:
        site.run("ingest", "clouds", images.folder, *images.classes)
        site.run("adduser", "annotator", "--password-stdin", stdin=PASSWORD)
        client = site.client("annotator", "clouds", "annotator")
        site.start()
        client.wait_until_idle()
        annotator = Annotator(client, images)
        annotator.answer(client.next(SEED_LABELS))
        client.wait_until_idle()
        browser, rows = launch(playwright), []
        for name, pace in (("", UNHURRIED), (", 5 a second with 100 ms delay", HURRIED)):
            page = signed_in(browser, site)
            times = label(peer, page, annotator, pace)
            for rank in (50, 95):
                their_time = theirs[f"browser_next_image_p{rank}_ms"]
                measure = f"Key to next image, p{rank}{name} (ms)"
                rows.append((measure, their_time, peer["percentile"](times, rank)))
            script = page.evaluate(peer["SCRIPTS_JS"])
            page.goto("about:blank")
            client.wait_until_idle()
        rows.append(("Script loaded (KB)", theirs["browser_js_bytes"] / 1000, script / 1000))
        for measure, path in {
            "A page of 100 by API (ms)": "/api/v1/projects/clouds/images/",
            "The grid's HTML page of 100 (ms)": "/projects/clouds/images/",
        }.items():
            rows.append((measure, theirs["page"], page_ms(peer, page, client, path)))
        print("\n| Measure | Label Studio | Skysite | Ratio |\n|---|---|---|---|")
        for measure, their_figure, ours in rows:
            print(f"| {measure} | {their_figure:.0f} | {ours:.1f} | {their_figure / ours:.1f} |")
        page = signed_in(browser, site)
        for cache in ("an empty", "a full"):
            page.goto(f"{site.url}/projects/clouds/images/")
            shown = page.evaluate(THUMBNAILS_JS)
            print(f"\nThe grid with all its thumbnails, from {cache} cache: {shown:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the sets")
    peers.add_arguments(parser)
    args = parser.parse_args()
    peer, images = peers.load(args.peer), clouds(args.data.resolve())
    compare(peer, measure_peer(peer, args.label_studio, images), images)


if __name__ == "__main__":
    main()
