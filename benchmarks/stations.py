"""A live frame's time to the page, a year's page, and a scan of many known files."""

import io
import statistics
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from benchmarks import sets
from benchmarks.browser import launch
from benchmarks.sets import ImageSet
from benchmarks.site import Client, Site, temporary_site, wait_for

FRAMES, YEAR, KNOWN = 20, 365 * 24 * 60, 100_000
PASSWORD = "only for this benchmark"


def seed_year() -> None:
    """Runs in the site's shell. The classes are drawn, and change about twice an hour."""
    import random

    from django.db import transaction

    from labeling.jobs.control import run_now
    from labeling.models import Image as Row
    from labeling.models import Suggestion
    from labeling.projects import create_project
    from labeling.splits.groups import assign_groups
    from labeling.stations import changes

    project = create_project(name="year", scheme="night-sky")
    source = project.sources.create(
        name="roof", timezone="Europe/Berlin", latitude=52.5, longitude=13.4
    )
    classes, chance = list(project.classes.all()), random.Random(0)
    start, label = datetime.now(UTC) - timedelta(minutes=YEAR), classes[0]
    facts = {"sha256": "0" * 64, "perceptual_hash": 0, "width": 1, "height": 1, "size": 1}
    for first in range(0, YEAR, 14_400):
        times = (start + timedelta(minutes=n) for n in range(first, min(first + 14_400, YEAR)))
        rows = [Row(project=project, source=source, captured_at=each, **facts) for each in times]
        with transaction.atomic():
            assign_groups(project, rows, UTC)
            changes.note_images(Row.objects.bulk_create(rows))
            said = []
            for row in rows:
                label = chance.choice(classes) if chance.random() < 1 / 24 else label
                sure = round(chance.uniform(0.55, 1), 4)
                said.append(
                    Suggestion(
                        image=row,
                        project=project,
                        label=label,
                        confidence=sure,
                        top=[[label.key, sure]],
                        model_number=1,
                    )
                )
            Suggestion.objects.bulk_create(said)
    run_now(project, "days")


def seed_known(folder: str) -> None:
    """Runs in the site's shell. Files that were ingested before a restart."""
    from labeling.models import SeenFile, Source
    from labeling.stations.live.scanning import mark_of

    source, rows = Source.objects.get(name="live"), []
    for number in range(KNOWN):
        (day := Path(folder, f"{number // 1440:04}")).mkdir(exist_ok=True)
        (file := day / f"{number}.jpg").write_bytes(b"Reading this would refuse it.")
        rows.append(
            SeenFile(
                source=source, folder=f"{day.name}/", name=file.name, **mark_of(file)._asdict()
            )
        )
    SeenFile.objects.bulk_create(rows)


def in_shell(site: Site, call: str) -> None:
    site.env["PYTHONPATH"] = str(Path(__file__).resolve().parents[1])
    site.run("shell", "--no-imports", "-c", f"from benchmarks import stations; stations.{call}")


def to_the_page(page: Page, camera: Path, files: list[Path]) -> list[float]:
    """From each file's landing until the open page shows that frame with an answer."""
    seconds = []
    for number, file in enumerate(files):
        Image.open(file).convert("RGB").resize((1920, 1080)).save(frame := io.BytesIO(), "JPEG")
        before = page.evaluate("document.querySelector('#live a.preview')?.id")
        time.sleep(1 + number % 7 / 7)
        start = time.perf_counter()
        (camera / "image.jpg").write_bytes(frame.getvalue())
        page.wait_for_function(
            """before => document.querySelector('#live a.preview')?.id !== (before ?? undefined)
                && document.querySelector('#why').dataset.doubt !== 'pending'""",
            arg=before,
            timeout=120_000,
        )
        seconds.append(time.perf_counter() - start)
    return seconds


def report(measure: str, seconds: list[float]) -> None:
    print(f"| {measure} | {statistics.median(seconds):.2f} | {max(seconds):.2f} |", flush=True)


def timed(page: Page, address: str) -> list[float]:
    seconds = []
    for _ in range(10):
        start = time.perf_counter()
        page.goto(address, wait_until="domcontentloaded")
        page.evaluate("new Promise(requestAnimationFrame)")
        seconds.append(time.perf_counter() - start)
    return seconds


def measure(site: Site, page: Page, images: ImageSet, archive: Path) -> None:
    (camera := site.folder / "camera").mkdir()
    site.env["SKYSITE_FOLDER_ROOTS"] = f"{camera},{archive}"
    files = [images.folder / path for path in sorted(images.labels)]
    site.run("adduser", "owner", "--admin", "--password-stdin", stdin=PASSWORD)
    site.run("ingest", "sky", images.folder, *images.classes)
    site.run("source", "sky", "live", "--watch", camera)
    in_shell(site, "seed_year()")
    in_shell(site, f"seed_known({str(camera)!r})")
    client = Client(site, "sky", site.run("adduser", "owner", "--token").stdout.strip())
    site.start()
    keys = sets.class_keys(client.get()["classes"])
    rows = [row for row in client.export() if row["path"] in images.labels]
    client.post(
        "annotations/",
        [{"image": row["id"], "label": keys[images.labels[row["path"]]]} for row in rows],
    )
    wait_for(lambda: all(row["suggestion"] for row in client.export()), 600, pause=1)
    client.wait_until_idle()
    page.goto(f"{site.url}/accounts/login/")
    page.fill("[name=username]", "owner")
    page.fill("[name=password]", PASSWORD)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    [year] = Client(site, "year", client.session.headers["Authorization"][7:]).get("sources/")
    since = (datetime.now(UTC) - timedelta(minutes=YEAR)).date()
    print("| Seconds | Median | Longest |\n|---|---|---|")
    report(
        "A year's page",
        timed(page, f"{site.url}/projects/year/stations/{year['id']}/?since={since}"),
    )
    page.goto(f"{site.url}/projects/sky/stations/{client.get('sources/')[0]['id']}/")
    report("A frame to the page", to_the_page(page, camera, files[:FRAMES]))
    client.post("imports/", {"kind": "images", "apply": True, "options": {"folder": str(archive)}})
    report(
        "The same while an archive is read", to_the_page(page, camera, files[FRAMES : 2 * FRAMES])
    )
    if "help wraps" in page.content():
        raise SystemExit("A known file was read again.")


def main() -> None:
    args = sets.parser(__doc__, usual=["wsiseg"]).parse_args()
    for images in sets.chosen(args).values():
        with temporary_site() as site, sync_playwright() as playwright:
            page = launch(playwright).new_page(bypass_csp=True)
            measure(site, page, images, sets.clouds(args.data.resolve()).folder)


if __name__ == "__main__":
    main()
