"""The main job, by a copy that pip has installed outside the checkout."""

import subprocess
import sys
from pathlib import Path

import pytest
import requests

from benchmarks.site import read_csv, wait_for
from tests.pictures import colour_of, coloured, write

ROOT = Path(__file__).resolve().parents[2]
RAIN = {"red": "light", "green": "heavy", "blue": "none"}


def python(*arguments):
    subprocess.run([sys.executable, "-m", *arguments], check=True, capture_output=True)


def wheel(folder):
    python("build", "--wheel", "--no-isolation", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.long
@pytest.mark.once
@pytest.mark.parametrize("origin", [wheel, git])
def test_from_pictures_to_an_export(site, origin):
    target = site.folder / "installed"
    options = ("--no-deps", "--no-index", "--no-build-isolation", "--target", target)
    python("pip", "install", *options, origin(site.folder))
    site.env["PYTHONPATH"], site.program = str(target), [str(target / "bin" / "skysite")]
    code = "from django.conf import settings; print(settings.ASSETS)"
    assert str(target) in site.run("shell", "--no-imports", "-c", code).stdout

    photos = write(site.folder / "in", coloured(9))
    site.run("ingest", "sky", photos, "--scheme", "rain", "--test-share", 0)
    client = site.client("someone", "sky")
    site.start()
    assert "Sign in" in requests.get(site.url).text
    assert "没有账户" in requests.get(site.url, headers={"Accept-Language": "zh-CN"}).text
    for file in ("css/skysite.css", "js/label/main.js", "django_htmx/htmx-2.min.js"):
        assert requests.get(f"{site.url}/static/{file}").ok
    answers = [{"image": e["id"], "label": RAIN[colour_of(e["path"])]} for e in client.next(7)]
    client.post("annotations/", answers)
    wait_for(lambda: all(row["suggestion"] for row in client.export()), 120)
    rows = read_csv(site.run("export", "sky").stdout)
    assert [e["label"] == e["suggestion"] == RAIN[colour_of(e["path"])] for e in rows].count(
        True
    ) == 7
